import { reviewEdits } from '../checklist/edit-review.ts';
import { toListedTask } from '../checklist/listing.ts';
import { checklistName, type Disk, type Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import { isMergedOrDropped, type MergeStatePorts, verifiedCommits } from '../land/merge-state.ts';
import type { History } from '../land/ports.ts';
import type { Reopening } from '../log/commands.ts';
import type { RunStore } from '../log/ports.ts';
import { allRecords, hasWorkLeft, unfinishedTasks } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import { assertAcceptable } from './commands.ts';
import { collectInterrupted } from './interrupted.ts';
import type { ManagePorts } from './ports.ts';
import { planUndo, reopenTasks } from './undo.ts';

// Redo and undo while no runner is at work.

interface StoppedRunPorts {
  disk: Disk;
  runs: RunStore;
  history: History;
  /** Gives `action` the run's lock and its ports. */
  open<T>(run: RunState, needs: OpenAs, action: (ports: ManagePorts) => Promise<T>): Promise<T>;
}

export interface OpenAs {
  /** The run's work is in the user's checkout now, even if it was done in a worktree. */
  isInCheckout: boolean;
  /** The project's checks and hooks may be run, and commits made. */
  commits: boolean;
}

/** `confirm` is told the files that an undo would change, and throws to leave all as it is. Returns the run that was changed. */
export async function reopenInStoppedRun(
  stopped: StoppedRunPorts,
  project: Project,
  latest: RunState,
  command: Reopening,
  confirm: (paths: string[]) => Promise<void> = async () => {},
): Promise<RunState> {
  const isUndo = command.type === 'undo';
  const [run = latest, ...laterRuns] = isUndo ? runsSinceDone(stopped.runs, project, latest, command.task) : [];
  if (run !== latest) await assertAllInCheckout(stopped, project, [run, ...laterRuns]);
  const isForNextRun = run !== latest || (await isMergedForGood(stopped, project, run));
  const state = await stopped.open(
    run,
    { isInCheckout: isForNextRun, commits: isUndo && verifiedCommits(run).length > 0 },
    async (ports) => {
      const { log, files, checklist } = ports;
      assertAcceptable(command, { ...log.state, listing: checklist.read().tasks.map(toListedTask) });
      checklist.file.assertWritable();
      // Otherwise what is changed now would be taken for the work of a session that was cut off.
      await collectInterrupted(ports);
      if (reviewEdits(ports, files.crashNote(log.state.launch?.id ?? null)?.checklist ?? null))
        throw new UserError('An edit of the checklist waits for your decision, so resume the run first.');
      if (isUndo) await confirm((await planUndo(ports, command.task, laterRuns.flatMap(allRecords))).paths);
      log.record({ type: 'command.accepted', command, source: 'offline' });
      const refusal = (await reopenTasks(ports, new AbortController().signal, isForNextRun)).get(command.task);
      if (refusal !== undefined) throw new UserError(refusal);
      return log.state;
    },
  );
  if (run === latest) return state;
  // It is the latest run that the next launch resumes or inherits from.
  const reopened = [...state.reopened.values()].filter(({ task }) => task === command.task);
  await stopped.open(latest, { isInCheckout: true, commits: false }, async ({ log }) =>
    log.record({ type: 'run.inherited', notes: [], hints: [], reopened }),
  );
  return state;
}

/** The newest run that did the task, and those after it. Empty if none did. */
function runsSinceDone(runs: RunStore, project: Project, latest: RunState, key: string): RunState[] {
  const didTask = (run: RunState): boolean => allRecords(run).some((task) => task.key === key && task.state === 'done');
  const since = [latest];
  if (didTask(latest)) return since;
  for (const runId of runs.runsOfChecklist(project.stateFolder, checklistName(project)).reverse()) {
    if (runId === latest.started?.runId) continue;
    const run = runs.readRun(project.stateFolder, runId);
    since.unshift(run);
    if (didTask(run)) return since;
  }
  return [];
}

/** Such a run is never resumed. */
export const isMergedForGood = async (ports: MergeStatePorts, project: Project, run: RunState): Promise<boolean> =>
  Boolean(run.started?.worktree) && !hasWorkLeft(run) && (run.merged || (await isMergedOrDropped(ports, project, run)));

async function assertAllInCheckout(ports: MergeStatePorts, project: Project, since: RunState[]): Promise<void> {
  for (const run of since) {
    const runId = run.started?.runId;
    if (unfinishedTasks(run).length > 0)
      throw new UserError(
        `An earlier run did that task, so first finish or roll back the task that run ${runId} is on.`,
      );
    if (run.started?.worktree && !(await isMergedForGood(ports, project, run)))
      throw new UserError(`An earlier run did that task, so first finish and merge run ${runId}.`);
  }
}
