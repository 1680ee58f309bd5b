// A wait is in the log from its start to its end, so its deadline outlives the launch. The machines do the waiting.

import type { HaltError } from '../log/halt.ts';
import { activityOf, haltToResume } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { Wait } from '../log/state.ts';
import { formatClock, formatCount, isoTime } from '../text/format.ts';
import type { SessionPorts } from './ports.ts';

/** `task` is the key of the task that waits, or null for the run itself. */
export function startWait(
  ports: Pick<SessionPorts, 'log' | 'clock' | 'settings'>,
  task: string | null,
  { reason, until, message }: Omit<Wait, 'startedAt'>,
): void {
  const { log, clock } = ports;
  assertWithinBudget(ports, until);
  const { wait } = activityOf(log.state, task);
  const isResumed = wait?.reason === reason && wait.until === until;
  if (isResumed) log.notice('info', `Still waiting, until ${formatClock(until, clock.now())}: ${message}`);
  else log.record({ type: 'wait.started', task, reason, until: isoTime(until), message });
}

export function timeLeftToWait({ log, clock }: Pick<SessionPorts, 'log' | 'clock'>, task: string | null): number {
  const { wait } = activityOf(log.state, task);
  return wait ? Math.max(0, wait.until - clock.now()) : 0;
}

export function endWait(log: RunLog, task: string | null): void {
  if (activityOf(log.state, task).wait) log.record({ type: 'wait.ended', task, early: false });
}

/** A budget holds for one launch, and counts all of its lanes. It is checked before each session and each wait. */
export function assertWithinBudget(
  { log: { state }, settings }: Pick<SessionPorts, 'log' | 'settings'>,
  sessionStart: number,
): void {
  const { launch } = state;
  const { maxTokens, maxHours } = settings.budget;
  if (!launch) return;
  const exceeded = (reason: string): HaltError =>
    haltToResume(state, 'BudgetExceeded', reason, 'To go on with a fresh budget:');
  if (maxTokens !== null && launch.tokens >= maxTokens) {
    throw exceeded(`${formatCount(launch.tokens)} tokens are used, and budget.maxTokens is ${maxTokens}.`);
  }
  if (maxHours !== null && sessionStart - launch.startedAt >= maxHours * 3_600_000) {
    throw exceeded(`The next session would start after budget.maxHours (${maxHours}) has run out.`);
  }
}
