import { ChecklistKeeper } from '../checklist/keeper.ts';
import { wordingOf } from '../checklist/model.ts';
import type { ChecklistFile } from '../checklist/ports.ts';
import { dialectOf, type Project } from '../checklist/project.ts';
import type { Settings } from '../config/schema.ts';
import type { Repository } from '../land/ports.ts';
import type { RunPaths, WorktreeRun } from '../land/run-paths.ts';
import type { Worktree } from '../log/events.ts';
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
  secrets: Secrets;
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
  const { head, lanes, repository } = folders;
  for (const { snapshots } of lanes) {
    snapshots.onPassedOver(({ path, reason }) => {
      const remedy = 'To hear no more of it, list it in .gitignore or workspace.excludePatterns.';
      log.notice('warning', `Passed over ${path}, because ${reason}. ${remedy}`);
    });
  }
  return { ...judgingPorts(folders, settings, given, log), head, lanes, repository };
}

/** The part of those that needs no workspace. */
export function judgingPorts(
  folders: Pick<RunFolders, 'clock' | 'files' | 'secrets' | 'checklist'>,
  settings: Settings,
  given: GivenRules,
  log: RunLog,
): Omit<ManagePorts, 'head' | 'lanes' | 'repository'> {
  const { clock, files, secrets } = folders;
  const checklist = new ChecklistKeeper(folders.checklist, files, dialectOf(settings.checklist, log.state), (read) =>
    secrets.spare(wordingOf(read)),
  );
  const protection = protectionFor(settings.gates, given.settingsFile);
  // A task must not lower the bar that its result is audited against.
  const isForbidden = (path: string): boolean => given.planDocuments.includes(path) || protection.isForbidden(path);
  return { log, files, clock, settings, checklist, secrets, rules: { ...given, isForbidden } };
}

export function workspaceOf(lanes: Workspace[], { lane }: { lane: number }): Workspace {
  const workspace = lanes[lane];
  if (!workspace) throw new Error(`the run has no lane ${lane}`);
  return workspace;
}

/** The right to change what was claimed of a project. */
export interface RunLock {
  /** The right to change the user's own files and branch. */
  claimCheckout(): Promise<void>;
  /** Says which run the lock is for, and sets the watchdog over it. */
  watchOver(paths: RunPaths): Promise<void>;
  /** Opens the run's log for writing, until the lock is released. */
  openJournal(runFolder: string): Journal;
  /** Windows cannot delete a run's folder while its log is open. */
  closeJournal(): void;
  secrets: Pick<Secrets, 'mask'>;
}

/** The worktrees in which runs work. */
export interface Worktrees {
  /** Throws the remedy if git has no name and address to commit with. */
  assertIdentity(repository: string): Promise<void>;
  pathFor(repository: string, runId: string): string;
  /** All that git knows of, the user's own among them. */
  list(repository: string): Promise<{ path: string; branch: string | null; isLocked: boolean }[]>;
  /**
   * Makes the worktree unless all of it is there. It gets `documents`, from the user's checkout, unless it has them. Returns
   * where the files of a half-made one were saved, if any were.
   */
  ensure(run: WorktreeRun, documents: string[]): Promise<string | null>;
  /** Gives the worktree the user's version of these files of the workspace. */
  replaceFiles(run: WorktreeRun, names: string[]): void;
  /** The user's checklist is as the run last saw it. */
  isChecklistAsCopied(run: WorktreeRun): boolean;
  /** Gives the worktree's copy of the checklist what `checklistForWorktree` says. */
  copyChecklistIn(run: WorktreeRun): Promise<CopiedIn>;
  /** Removes the worktree, its lanes and the run's branches, whatever they hold. */
  remove(worktree: Worktree): Promise<void>;
}

export interface CopiedIn {
  /** There was a copy already, and the user had edited their own file. */
  wasEdit: boolean;
  /** Where the copy was saved, if it lost lines. */
  savedAt: string | null;
}

/** What would be lost with a run, and what is kept of it. Each `save` returns where the copies are, if it made any. */
export interface Leftovers {
  /** Throws if git fails, or a folder cannot be read. */
  findOnlyCopies(run: WorktreeRun): Promise<OnlyCopies>;
  saveFiles(stateFolder: string, worktree: Worktree, files: string[]): string | null;
  /** Saves what `replacedContents` names, unless git has it. */
  saveReplacedWork(project: Project, state: RunState): Promise<string | null>;
  /** The folders of saved copies, oldest first. `savedAt` is in milliseconds since 1970. */
  savedFolders(stateFolder: string): { path: string; savedAt: number }[];
  removeSavedFolder(path: string): void;
  /** Drops the snapshots that no run names. */
  pruneSnapshots(stateFolder: string): Promise<void>;
}

/** What can be had nowhere but in a run's worktrees or on its branch. */
export interface OnlyCopies {
  files: string[];
  /** Files that a build or the checks would write again. */
  output: string[];
  /** Where such commits are, as in "on a branch" or "in a folder". */
  commits: string[];
}
