import type { Settings } from '../config/schema.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import type { LaunchRecord } from '../log/state.ts';
import { formatCount } from '../text/format.ts';

const HOUR_MS = 3_600_000;

/** A budget holds for one launch, and counts all of its lanes. It is checked before each session and each wait. */
export function assertWithinBudget(
  { maxTokens, maxHours }: Settings['budget'],
  launch: LaunchRecord | null,
  sessionStart: number,
  resumeCommand: string,
): void {
  if (!launch) return;
  const exceeded = (reason: string): HaltError =>
    new HaltError(haltWithCommand('BudgetExceeded', reason, 'To go on with a fresh budget:', resumeCommand));
  if (maxTokens !== null && launch.tokens >= maxTokens) {
    throw exceeded(`${formatCount(launch.tokens)} tokens are used, and budget.maxTokens is ${maxTokens}.`);
  }
  if (maxHours !== null && sessionStart - launch.startedAt >= maxHours * HOUR_MS) {
    throw exceeded(`The next session would start after budget.maxHours (${maxHours}) has run out.`);
  }
}
