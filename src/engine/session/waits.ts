// A wait is in the log from its start to its end, so its deadline outlives the launch. The machines do the waiting.

import { activityOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { Wait } from '../log/state.ts';
import { formatClock, isoTime } from '../text/format.ts';
import type { SessionServices } from './job.ts';

/** `task` is the key of the task that waits, or null for the run itself. */
export function startWait(
  { log, clock, assertWithinBudget }: Pick<SessionServices, 'log' | 'clock' | 'assertWithinBudget'>,
  task: string | null,
  { reason, until, message }: Omit<Wait, 'startedAt'>,
): void {
  assertWithinBudget(until);
  const { wait } = activityOf(log.state, task);
  const isResumed = wait?.reason === reason && wait.until === until;
  if (isResumed) log.notice('info', `Still waiting, until ${formatClock(until, clock.now())}: ${message}`);
  else log.record({ type: 'wait.started', task, reason, until: isoTime(until), message });
}

export function timeLeftToWait({ log, clock }: Pick<SessionServices, 'log' | 'clock'>, task: string | null): number {
  const { wait } = activityOf(log.state, task);
  return wait ? Math.max(0, wait.until - clock.now()) : 0;
}

export function endWait(log: RunLog, task: string | null): void {
  if (activityOf(log.state, task).wait) log.record({ type: 'wait.ended', task, early: false });
}
