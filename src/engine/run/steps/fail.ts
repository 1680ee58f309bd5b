import { isFinished } from '../../checklist/model.ts';
import { HaltError } from '../../errors.ts';
import { nextActionAfter } from '../../report/next-action.ts';
import { isoTime } from '../../text/format.ts';
import type { Evidence, Failure } from '../../verify/evidence.ts';
import type { Run } from '../context.ts';
import type { Halt } from '../kinds.ts';
import { isLastAttempt } from '../route.ts';
import { currentAttempt } from '../state.ts';
import { backoffMs } from '../waits.ts';
import { reviewEdits } from './checklist-edits.ts';

export function failAttempt(run: Run, failure: Failure, evidence: Evidence): 'failed' {
  const attempt = currentAttempt(run.task);
  const isLast = !attempt || isLastAttempt({ ...attempt, failure }, run.maxAttempts);
  const retryAt = isLast ? null : isoTime(Date.now() + backoffMs(attempt.number, run.settings.retry, Math.random()));
  run.record({ type: 'attempt.failed', task: run.task.key, failure, evidence, retryAt });
  return 'failed';
}

/** The attempts have run out: log first, box second, then halt. */
export function failTask(run: Run): 'edited' {
  if (reviewEdits(run)) return 'edited';
  const failure = run.task.attempts.at(-1)?.failure;
  if (!failure) throw new Error('the task has no failed attempt');
  return haltOn(run, failure);
}

export function haltOn(run: Run, failure: Failure): never {
  const box = run.selected && run.checklist.read().byKey.get(run.selected.key);
  const halt: Halt = {
    kind: failure.kind,
    reason: failure.message,
    nextAction: nextActionAfter(failure, box?.line ?? null, run.options.command),
  };
  if (box && !isFinished(box)) {
    if (run.state.tasks.has(box.key)) run.record({ type: 'task.failed', task: box.key, halt });
    markFailed(run, box.key, halt);
  }
  throw new HaltError(halt);
}

export function markFailed(run: Run, key: string, { kind, reason }: Halt): void {
  run.checklist.markTask(key, '!', { kind, message: run.ports.secrets.mask(reason) });
}
