import { posix } from 'node:path';
import type { RunLog } from '../log/run-log.ts';
import type { TaskRecord } from '../log/state.ts';
import type { Workspace } from '../task/ports.ts';
import { pathsOf } from '../verify/changes.ts';
import { isAmong } from '../verify/globs.ts';
import { overwriteWorktree } from './overwrite.ts';

// A waiting task's lane is the one place that is both free and faithful, so other trees are tried there. The task's own
// work is in a snapshot meanwhile, and comes back after a crash too.

/** Has the task's lane hold `tree` while `use` runs. Null if that cannot be done. */
export async function withLaneHolding<T>(
  log: RunLog,
  workspace: Workspace,
  task: TaskRecord,
  tree: string,
  use: () => Promise<T>,
): Promise<T | null> {
  const { snapshots } = workspace;
  const held = await snapshots.take();
  // Under other rules, files that are ignored now would be taken for work.
  if (pathsOf(await snapshots.changes(held, tree)).some((path) => posix.basename(path) === '.gitignore')) return null;
  log.record({ type: 'lane.borrowed', task: task.key, held, tree });
  await snapshots.checkOut(held, tree);
  const result = await use();
  await returnLane(log, workspace, task);
  return result;
}

/** Whatever has been written in the lane meanwhile stays, or is saved. It does nothing unless the lane is borrowed. */
export async function returnLane(log: RunLog, workspace: Workspace, task: TaskRecord): Promise<void> {
  if (!task.borrowed) return;
  const { checkOutput, rewrittenByChecks } = log.state;
  const from = await workspace.snapshots.take();
  const { tree: to, conflicts } = await workspace.snapshots.mergeTrees(task.borrowed.tree, task.borrowed.held, from);
  const edited = conflicts.filter((path) => !isAmong(path, checkOutput) && !rewrittenByChecks.has(path));
  await overwriteWorktree(log, workspace, { from, to }, edited);
  log.record({ type: 'lane.returned', task: task.key });
}
