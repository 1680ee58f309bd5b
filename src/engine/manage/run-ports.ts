import { dialectOf } from '../checklist/dialect.ts';
import { ChecklistKeeper } from '../checklist/keeper.ts';
import { wordingOf } from '../checklist/model.ts';
import type { ChecklistFile } from '../checklist/ports.ts';
import type { Settings } from '../config/schema.ts';
import type { Repository } from '../land/ports.ts';
import type { Clock, Journal, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState } from '../log/state.ts';
import type { Rules, Workspace } from '../task/ports.ts';
import type { Secrets } from '../verify/ports.ts';
import { protectionFor } from '../verify/protected.ts';

/** What it takes to change a run's work, whether or not a runner is at work on it. */
export interface ManagePorts {
  log: RunLog;
  files: RunFiles;
  clock: Clock;
  settings: Settings;
  checklist: ChecklistKeeper;
  rules: Rules;
  head: Workspace;
  lanes: Workspace[];
  repository: Repository | null;
}

/** A run's folders, as `src/cli` opens them. */
export interface RunFolders {
  clock: Clock;
  journal: Journal;
  files: RunFiles;
  checklist: ChecklistFile;
  secrets: Secrets;
  /** The workspace that holds the work of all finished tasks. */
  head: Workspace;
  /** The workspaces that tasks are worked in, by lane: the head, and then any side lanes. */
  lanes: Workspace[];
  /** Null unless tasks are committed. */
  repository: Repository | null;
  writeReport(state: RunState): void;
}

export type GivenRules = Omit<Rules, 'isForbidden'>;

export function managePorts(folders: RunFolders, settings: Settings, given: GivenRules, log: RunLog): ManagePorts {
  const { clock, files, secrets, head, lanes, repository } = folders;
  for (const { snapshots } of lanes) {
    snapshots.onPassedOver(({ path, reason }) => {
      const remedy = 'To hear no more of it, list it in .gitignore or workspace.excludePatterns.';
      log.notice('warning', `Passed over ${path}, because ${reason}. ${remedy}`);
    });
  }
  const checklist = new ChecklistKeeper(folders.checklist, files, dialectOf(settings, log.state), (read) =>
    secrets.spare(wordingOf(read)),
  );
  const protection = protectionFor(settings.gates, given.settingsFile);
  // A task must not lower the bar that its result is audited against.
  const isForbidden = (path: string): boolean => given.planDocuments.includes(path) || protection.isForbidden(path);
  return { log, files, clock, settings, checklist, rules: { ...given, isForbidden }, head, lanes, repository };
}

export function workspaceOf(lanes: Workspace[], { lane }: { lane: number }): Workspace {
  const workspace = lanes[lane];
  if (!workspace) throw new Error(`the run has no lane ${lane}`);
  return workspace;
}
