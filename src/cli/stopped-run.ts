import { CHECKOUT } from '../adapters/store/lock.ts';
import { LiveOutputs } from '../adapters/store/output-feed.ts';
import { readRun } from '../adapters/store/run-store.ts';
import { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import { quote } from '../engine/checklist/edits.ts';
import type { ChecklistItem } from '../engine/checklist/model.ts';
import type { Project } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import { runPaths } from '../engine/land/run-paths.ts';
import type { Reopening } from '../engine/log/commands.ts';
import { resumeCommandOf } from '../engine/log/queries.ts';
import { RunLog } from '../engine/log/run-log.ts';
import type { RunState } from '../engine/log/state.ts';
import { type ManagePorts, managePorts } from '../engine/manage/ports.ts';
import { type OpenAs, reopenInStoppedRun } from '../engine/manage/stopped-run.ts';
import { adapters } from './adapters.ts';
import { complain } from './exit.ts';
import { claimsOfRun } from './saved-run.ts';
import { type ChosenRun, itemCalled } from './tell-run.ts';
import type { Wiring } from './wire.ts';
import { givenRules, wireFolders, withSandbox } from './wire.ts';

// What redo, undo and rollback need of a run that no runner is at work on.

export function reopenTask(
  { project, runId, state }: ChosenRun,
  command: Reopening,
  confirm?: (paths: string[]) => Promise<void>,
): Promise<RunState> {
  const open = <T>(run: RunState, needs: OpenAs, action: (ports: ManagePorts) => Promise<T>): Promise<T> =>
    withStoppedRun(project, run.started?.runId ?? runId, needs, action);
  return reopenInStoppedRun({ ...adapters, open }, project, state, command, confirm);
}

/** Gives `action` the run's lock and its ports. Then the report is written again. */
export function withStoppedRun<T>(
  project: Project,
  runId: string,
  { isInCheckout, commits }: OpenAs,
  action: (ports: ManagePorts) => Promise<T>,
): Promise<T> {
  const claims = claimsOfRun(project, runId);
  return WorkspaceLock.during(project, claims && isInCheckout ? [...claims, CHECKOUT] : claims, async (lock) => {
    const state = readRun(project.stateFolder, runId);
    const wiring = await wireStoppedRun(project, lock, state, { isInCheckout, commits });
    const folders = await wireFolders(wiring, state, commits);
    const log = new RunLog(state, folders.journal, folders.clock, (event) => {
      if (event.type === 'notice') complain(event.message);
    });
    const result = await action(managePorts(folders, project.settings, givenRules(wiring, false), log));
    folders.writeReport(state);
    return result;
  });
}

/** The sandbox is as the run last had it, and is needed only where the project's own programs are started. */
export async function wireStoppedRun(
  project: Project,
  lock: WorkspaceLock,
  state: RunState,
  { isInCheckout, commits }: OpenAs,
): Promise<Wiring> {
  const { sandbox } = project.settings;
  const { runId = '', worktree = null, prefix = '' } = state.started ?? {};
  sandbox.enabled = commits && (state.launch?.kept.sandbox ?? sandbox.enabled);
  if (sandbox.enabled === 'auto' && !state.sandbox?.isOn) sandbox.enabled = false;
  const paths = runPaths(adapters.disk, project, runId, isInCheckout ? null : worktree);
  if (commits && lock.supervisor.watchdogPid === null) await lock.supervisor.startWatchdog();
  return withSandbox({ project, paths, prefix, lock, monitor: new LiveOutputs(), isWatched: () => false }, null);
}

export function taskCalled(run: ChosenRun, id: string): ChecklistItem {
  const item = itemCalled(run, id);
  if (item.isGroup) throw new UserError(`${quote(item)} is a group, so name one of its tasks.`);
  return item;
}

export const howToGoOn = ({ state }: ChosenRun): string =>
  `To have the agent work on it, type: ${resumeCommandOf(state)}`;
