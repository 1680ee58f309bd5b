import { ancestorsOf, isFinished } from '../checklist/model.ts';
import { UserError } from '../errors.ts';
import { renderReport } from '../report/markdown.ts';
import type { Run } from './context.ts';
import { REPORT_FILE } from './file-names.ts';
import { type TaskRecord, unfinishedTasks } from './state.ts';
import { reviewEdits } from './steps/checklist-edits.ts';
import { collectWork } from './steps/collect.ts';
import { readChecklist } from './steps/select.ts';
import { sessionChanges, touchedPaths } from './work.ts';

export interface Rollback {
  task: TaskRecord;
  paths: string[];
  /** Returns where the patch is saved, and the files left alone because the user's edits to them conflict. */
  apply(): Promise<{ patch: string; conflicts: string[] }>;
}

/** Undoes what the unfinished task's sessions changed, newest first, so that edits made between them stay. */
export async function planRollback(run: Run): Promise<Rollback> {
  const { state, ports } = run;
  const task = state.current ?? unfinishedTasks(state).at(-1);
  if (!task)
    throw new UserError(`Run ${run.options.runId} has no unfinished or failed task, so there is nothing to roll back.`);
  await collectWork(run, task, run.crashed ? ports.files.lastBreath()?.at : undefined);
  const touched = await touchedPaths(ports.snapshots, task);

  const apply: Rollback['apply'] = async () => {
    ports.checklist.assertWritable();
    reviewEdits(run);
    readChecklist(run);
    run.touch();
    const tree = await run.currentTree();
    const changes = await ports.snapshots.changes(task.baseline.tree, tree);
    const name = `${task.folder}/rollback-${Date.now()}.patch`;
    const own = changes.filter(({ path, from }) => touched.has(path) || touched.has(from ?? path));
    await ports.snapshots.savePatch(task.baseline.tree, tree, own, ports.files.locate(name));
    const conflicts = new Set<string>();
    for (const span of (await sessionChanges(ports.snapshots, task)).reverse()) {
      for (const path of await ports.snapshots.undo(span.filter((change) => !conflicts.has(change.path))))
        conflicts.add(path);
    }
    run.checklist.mark(({ byKey }) => {
      const box = byKey.get(task.key) ?? byKey.get(task.successor ?? '');
      // A box that the user has closed stays closed.
      if (box && isFinished(box) && task.state !== 'verified') return [];
      const groups = box && task.state === 'verified' ? ancestorsOf(box).filter(({ status }) => status === 'done') : [];
      return box ? [box, ...groups].map((each) => ({ box: each, mark: ' ' })) : [];
    });
    run.record({ type: 'task.rolledBack', task: task.key, patch: name });
    ports.files.write(REPORT_FILE, renderReport(state));
    return { patch: ports.files.locate(name), conflicts: [...conflicts] };
  };
  return { task, paths: [...touched].sort(), apply };
}
