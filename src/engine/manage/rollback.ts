import { reviewEdits } from '../checklist/edit-review.ts';
import { readAndLogChecklist } from '../checklist/listing.ts';
import { ancestorsOf, type Checklist, type MarkChange } from '../checklist/model.ts';
import { UserError } from '../errors.ts';
import { takeOffHead } from '../land/complete.ts';
import { moveHead } from '../land/update.ts';
import { activeTasks, haltedTask, isFinished, sessionsOf, unfinishedTasks } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { RestoredFiles, Undone, Workspace } from '../task/ports.ts';
import { stepsOfTask, touchedPaths } from '../task/task-changes.ts';
import { restoreUserFiles } from '../task/user-files.ts';
import { listSome } from '../text/format.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { collectInterrupted } from './interrupted.ts';
import { type ManagePorts, workspaceOf } from './ports.ts';

export interface Rollback {
  task: TaskRecord;
  paths: string[];
  apply(): Promise<RolledBack>;
}

interface RolledBack extends Undone {
  /** Where the task's changes are saved. */
  patch: string;
  /** Not in the patch, but among the saved copies. */
  tooLarge: string[];
  ignored: RestoredFiles;
  /** Files that git ignored, that a session wrote to, and of which no copy was kept. They stay as they are. */
  unrestorable: string[];
}

/** Works out what the unfinished task's sessions changed. Nothing of that is undone until `apply` is called. */
export async function planRollback(ports: ManagePorts, chosen?: TaskRecord): Promise<Rollback> {
  const { log } = ports;
  const task = chosen ?? taskToRollBack(log.state);
  if (!task) {
    const runId = log.state.started?.runId;
    throw new UserError(
      `Run ${runId} has no unfinished or failed task, so there is nothing to roll back. --task undoes a finished task, and --tasks chooses another checklist's run.`,
    );
  }
  await collectInterrupted(ports);
  const workspace = workspaceOf(ports.lanes, task);
  const touched = await touchedPaths(workspace.snapshots, task);
  return { task, paths: [...touched].sort(), apply: () => rollBack(ports, workspace, task, touched) };
}

/** With several in their lanes, it is the one that halted the run. */
function taskToRollBack(state: RunState): TaskRecord | undefined {
  const active = activeTasks(state);
  if (active.length <= 1) return active[0] ?? unfinishedTasks(state).at(-1);
  const halted = active.find((task) => task === haltedTask(state));
  if (halted) return halted;
  const ids = active.map(({ id }) => id);
  throw new UserError(`The tasks ${listSome(ids, ids.length)} are unfinished, so name one with --task.`);
}

async function rollBack(
  ports: Pick<ManagePorts, 'log' | 'files' | 'clock' | 'checklist' | 'head'>,
  workspace: Workspace,
  task: TaskRecord,
  touched: Set<string>,
): Promise<RolledBack> {
  const { log, files, checklist, clock } = ports;
  const { snapshots } = workspace;
  checklist.file.assertWritable();
  reviewEdits(ports);
  readAndLogChecklist(ports);
  const logRollback = (patch: string): void => {
    checklist.mark((current) => reopenMarks(current, task));
    log.record({ type: 'task.rolledBack', task: task.key, patch });
  };
  if (task.setAside) {
    const ignored = restoreUserFiles(workspace, task);
    logRollback(task.setAside.patch);
    return {
      conflicts: [],
      savedAt: null,
      patch: files.locate(task.setAside.patch),
      tooLarge: [],
      ignored,
      unrestorable: [],
    };
  }
  await takeOffHead(ports, task);
  const formerlyIgnored = sessionsOf(task).flatMap(({ seen }) => seen?.formerlyIgnored ?? []);
  const unrestorable = new Set(formerlyIgnored.filter(({ changed }) => changed).map(({ path }) => path));
  const isToUndo = (change: Change): boolean =>
    pathsOf([change]).some((path) => touched.has(path)) && !unrestorable.has(change.path);

  const patch = `${task.folder}/rollback-${clock.now()}.patch`;
  const changes = await snapshots.changes(task.baseline.tree, await snapshots.take());
  const tooLarge = await snapshots.savePatch(changes.filter(isToUndo), files.locate(patch));
  // Step by step, so that edits made between the steps stay.
  const rounds = (await stepsOfTask(snapshots, task)).map(({ by, session, changes }) => ({
    changes: changes.filter(isToUndo),
    listing: session.listing,
    moved: by === 'session' ? session.seen?.formerlyIgnored.filter(({ path, from }) => path !== from) : [],
  }));
  const undone = await snapshots.undo(rounds.reverse(), 'rollback');
  if (task.update) await moveHead(log, workspace, task.update.marked, task.update.work);
  const ignored = restoreUserFiles(workspace, task);
  logRollback(patch);
  const oldNames = formerlyIgnored
    .filter(({ changed, from }) => changed && !ignored.restored.includes(from))
    .map(({ from }) => from);
  return { ...undone, patch: files.locate(patch), tooLarge, ignored, unrestorable: [...new Set(oldNames)] };
}

function reopenMarks({ byKey }: Checklist, task: TaskRecord): MarkChange[] {
  const item = byKey.get(task.key) ?? byKey.get(task.successor ?? '');
  const wasTickedByRunner = task.state === 'verified';
  // A box that the user has closed stays closed.
  if (!item || (isFinished(item) && !wasTickedByRunner)) return [];
  const groups = wasTickedByRunner ? ancestorsOf(item).filter(({ status }) => status === 'done') : [];
  return [item, ...groups].map((each) => ({ item: each, mark: ' ' }));
}
