import { quote } from '../checklist/edits.ts';
import { HEAD_LANE, sessionsOf } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { listSome } from '../text/format.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { LOCK_FILE } from '../verify/file-kinds.ts';
import type { Snapshots, TaskPorts, Workspace } from './ports.ts';
import { changesAmong, stepsOfTask, withoutCheckOutput } from './task-changes.ts';
import { describeRestored, restoreUserFiles } from './user-files.ts';

type SetAsidePorts = Pick<TaskPorts, 'log' | 'files'>;
// An unfinished task's changes leave the workspace so that other tasks can be verified without them, and come back when
// it goes on. Each move is logged before and after, and can be made again after a crash.

export async function setAside({ log, files }: SetAsidePorts, workspace: Workspace, task: TaskRecord): Promise<void> {
  const { snapshots, side } = workspace;
  const paths = await pathsToMove(snapshots, task);
  const sinceBase = async (): Promise<Change[]> => snapshots.changes(task.baseline.tree, await snapshots.take());
  // A side lane is the task's alone, so what the user has written there is for the task too.
  if (side) for (const path of pathsOf(withoutCheckOutput(await sinceBase(), log.state))) paths.add(path);
  if (!task.setAside) {
    const patch = `${task.folder}/set-aside-${sessionsOf(task).length}.patch`;
    await snapshots.savePatch(changesAmong(await sinceBase(), paths), files.locate(patch));
    log.record({ type: 'task.settingAside', task: task.key, tree: await snapshots.take(), patch });
  }
  const steps = (await stepsOfTask(snapshots, task)).reverse();
  const rounds = steps.map(({ session, changes }) => ({
    changes: changesAmong(changes, paths),
    listing: session.listing,
  }));
  const { conflicts } = await snapshots.undo(rounds, 'set-aside');
  if (side || conflicts.length > 0) {
    // Whoever has edited the task's own lines was mending it, so those edits go with it and come back with it.
    const changes = changesAmong(await sinceBase(), side ? paths : new Set(conflicts));
    await snapshots.undo([{ changes, listing: null }], 'set-aside');
  }
  for (const message of describeRestored(restoreUserFiles(workspace, task))) log.notice('info', message);
  log.record({ type: 'task.setAside', task: task.key, tree: await snapshots.take() });
}

/** Call it once `task.returning` has given the task its new base. */
export async function bringBack(
  { log, files }: SetAsidePorts,
  { snapshots }: Workspace,
  task: TaskRecord,
): Promise<void> {
  if (!task.setAside?.treeWithout) throw new Error('a task was to be brought back that is not set aside');
  const { treeWith, treeWithout, patch, lane } = task.setAside;
  const all = await snapshots.changes(treeWith, treeWithout);
  const changes = lane === HEAD_LANE ? changesAmong(all, await pathsToMove(snapshots, task)) : all;
  const { conflicts } = await snapshots.undo([{ changes, listing: null }], 'set-aside');
  log.record({ type: 'task.returned', task: task.key, tree: await snapshots.take(), conflicts });
  if (conflicts.length === 0) return;
  log.notice(
    'warning',
    `Other work has changed the same lines of ${listSome(conflicts)}, so ${quote(task)} has to make its changes there again. They are saved in ${files.locate(patch)}.`,
  );
}

/** What its sessions changed, and the lock files that an install then wrote. */
async function pathsToMove(snapshots: Snapshots, task: TaskRecord): Promise<Set<string>> {
  const steps = await stepsOfTask(snapshots, task);
  const paths = new Set(
    steps.flatMap(({ by, changes }) => pathsOf(changes).filter((path) => by === 'session' || LOCK_FILE.test(path))),
  );
  // These are the user's own files, and no snapshot has what they held before.
  for (const { seen } of sessionsOf(task)) for (const { path } of seen?.formerlyIgnored ?? []) paths.delete(path);
  return paths;
}
