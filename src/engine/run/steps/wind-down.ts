import { type Failure, noteFailed } from '../../verify/evidence.ts';
import type { Run } from '../context.ts';
import { currentAttempt } from '../state.ts';
import { reviewEdits } from './checklist-edits.ts';
import { collectWork } from './collect.ts';
import { failAttempt, haltOn } from './fail.ts';
import { gatherChanges } from './inspect.ts';

/** Leaves nothing of an interrupted session unaccounted for, so that later edits are known to be the user's. */
export async function windDown(run: Run): Promise<void> {
  run.touch();
  try {
    const task = run.state.current;
    if (task) await collectWork(run, task);
    const attempt = task?.state === 'open' && task.key === run.selected?.key ? currentAttempt(task) : undefined;
    // Saves the patch so far, for `agy-runner diff`.
    if (attempt && !attempt.evidence) await gatherChanges(run, attempt);
  } finally {
    reviewEdits(run);
  }
}

/** Skip to halt: the operator gives up the task's remaining attempts. */
export async function abandon(run: Run): Promise<never> {
  await windDown(run);
  const failure: Failure = { kind: 'OperatorHalt', message: 'the operator gave up on this task', final: true };
  const task = run.state.current;
  const attempt = task?.state === 'open' && task.key === run.selected?.key ? currentAttempt(task) : undefined;
  if (attempt && !attempt.failure) {
    const { evidence } = await gatherChanges(run, attempt);
    failAttempt(run, noteFailed(evidence, 'Operator', failure), evidence);
  }
  return haltOn(run, failure);
}
