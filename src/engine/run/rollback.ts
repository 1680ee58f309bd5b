import { reviewEdits } from '../checklist/edit-review.ts';
import { readAndLogChecklist } from '../checklist/listing.ts';
import type { MarkChange } from '../checklist/marks.ts';
import { ancestorsOf, type Checklist } from '../checklist/model.ts';
import { UserError } from '../errors.ts';
import { activeTasks, isFinished, unfinishedTasks, wasKilled } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { type CollectServices, collectWork, hasUnseenSession } from '../task/collect.ts';
import type { Workspace } from '../task/ports.ts';
import { changesBySession, touchedPaths } from '../task/task-changes.ts';
import { pathsOf } from '../verify/changes.ts';
import { type RunServices, workspaceOf } from './options.ts';

export interface Rollback {
  task: TaskRecord;
  paths: string[];
  /** Returns where the patch is saved, and the files left alone because the user's edits to them conflict. */
  apply(): Promise<{ patch: string; conflicts: string[] }>;
}

type RollbackServices = CollectServices & Pick<RunServices, 'lanes' | 'clock'>;

/** Works out what the unfinished task's sessions changed. Nothing of that is undone until `apply` is called. */
export async function planRollback(services: RollbackServices): Promise<Rollback> {
  const { log, files } = services;
  const task = activeTasks(log.state)[0] ?? unfinishedTasks(log.state).at(-1);
  if (!task) {
    const runId = log.state.started?.runId;
    throw new UserError(`Run ${runId} has no unfinished or failed task, so there is nothing to roll back.`);
  }
  const workspace = workspaceOf(services, task);
  if (hasUnseenSession(task)) {
    await collectWork(services, workspace, task, wasKilled(log.state) ? { at: files.crashNote()?.at } : null);
  }
  const touched = await touchedPaths(workspace.snapshots, task);
  return { task, paths: [...touched].sort(), apply: () => rollBack(services, workspace, task, touched) };
}

async function rollBack(
  services: RollbackServices,
  { snapshots }: Workspace,
  task: TaskRecord,
  touched: Set<string>,
): ReturnType<Rollback['apply']> {
  const { log, files, checklist, clock } = services;
  checklist.file.assertWritable();
  reviewEdits(services);
  readAndLogChecklist(services);
  const tree = await snapshots.take();
  const changes = await snapshots.changes(task.baseline.tree, tree);
  const patch = `${task.folder}/rollback-${clock.now()}.patch`;
  const own = changes.filter((change) => pathsOf([change]).some((path) => touched.has(path)));
  await snapshots.savePatch(task.baseline.tree, tree, own, files.locate(patch));

  // Newest first, so that edits made between the sessions stay.
  const conflicts = new Set<string>();
  for (const ofSession of (await changesBySession(snapshots, task)).reverse()) {
    const left = await snapshots.undo(ofSession.filter(({ path }) => !conflicts.has(path)));
    for (const path of left) conflicts.add(path);
  }
  checklist.mark((current) => reopenMarks(current, task));
  log.record({ type: 'task.rolledBack', task: task.key, patch });
  return { patch: files.locate(patch), conflicts: [...conflicts] };
}

function reopenMarks({ byKey }: Checklist, task: TaskRecord): MarkChange[] {
  const item = byKey.get(task.key) ?? byKey.get(task.successor ?? '');
  const wasTickedByRunner = task.state === 'verified';
  // A box that the user has closed stays closed.
  if (!item || (isFinished(item) && !wasTickedByRunner)) return [];
  const groups = wasTickedByRunner ? ancestorsOf(item).filter(({ status }) => status === 'done') : [];
  return [item, ...groups].map((each) => ({ item: each, mark: ' ' }));
}
