// A side lane's verified work goes onto the head for its commit, and off it again if there is none.
// Each move may be made again after a crash.

import { quote } from '../checklist/edits.ts';
import { UserError } from '../errors.ts';
import type { TaskRecord } from '../log/state.ts';
import { listSome } from '../text/format.ts';
import { isAmong } from '../verify/globs.ts';
import { applyDifference, moveTo, overwrite } from './move-work.ts';
import type { IntegratorServices } from './ports.ts';

type HeadServices = Pick<IntegratorServices, 'log' | 'head'>;

export async function advanceHead({ log, head }: HeadServices, task: TaskRecord): Promise<void> {
  if (task.treeForHead === null) return;
  if (await head.snapshots.fastForward(task.baseline.tree, task.treeForHead)) return;
  const conflicts = await applyDifference(head.snapshots, task.baseline.tree, task.treeForHead);
  const stamps = task.attempts.at(-1)?.stamps ?? [];
  const inSource = conflicts.filter((path) => !isAmong(path, log.state.checkOutput) && !stamps.includes(path));
  if (inSource.length > 0) {
    const remedy = `Take that edit back, or drop the task's work with "agy-runner rollback --task ${task.id}".`;
    throw new UserError(
      `${listSome(inSource)} changed in ${head.path} while ${quote(task)} was being checked. ${remedy}`,
    );
  }
  await overwrite(head.snapshots, task.treeForHead, conflicts);
}

export async function takeOffHead({ log, head }: HeadServices, task: TaskRecord): Promise<void> {
  if (task.treeForHead === null) return;
  // A task that was accepted as it stood has a base that the head may have left behind.
  const wasPlacedOnHead = task.attempts.at(-1)?.failure?.kind === 'CommitFailed' || !task.attempts.at(-1)?.failure;
  if (wasPlacedOnHead) await moveTo(head.snapshots, task.baseline.tree);
  else await applyDifference(head.snapshots, task.treeForHead, task.baseline.tree);
  log.record({ type: 'task.withdrawn', task: task.key });
}
