import { HaltError } from '../../errors.ts';
import type { Target } from '../../ports.ts';
import { formatClock, formatCount, formatDuration, isoTime, plural } from '../../text/format.ts';
import type { Run } from '../context.ts';
import type { Role } from '../events.ts';
import { nextRole } from '../route.ts';
import { currentAttempt, lastSession, type Wait } from '../state.ts';
import { targetKey, targetsFor } from '../targets.ts';
import { limitEnd } from '../waits.ts';
import { reviewEdits } from './checklist-edits.ts';

const HOUR = 3_600_000;

/** The gate before every session: budget, backoff, limits and the operator's pause. */
export async function ready(run: Run, signal: AbortSignal): Promise<'edited' | 'pause' | Wait['reason'] | Role> {
  if (reviewEdits(run)) return 'edited';
  const { task, state } = run;
  assertWithinBudget(run, Date.now());
  const attempt = currentAttempt(task);
  if (attempt?.failure && attempt.retryAt !== null) {
    return startWait(run, 'backoff', attempt.retryAt, `${attempt.failure.kind}: ${attempt.failure.message}`);
  }
  const role = nextRole(task, run.settings.phases.plan);
  const targets = await resolveTargets(run, role, signal);
  const end = lastSession(task)?.end;
  const limit = end?.kind === 'limited' ? end : null;
  if (limit && targets.length > 1 && !state.wait && firstFree(run, targets)) await noteSpentQuota(run, targets, signal);

  const message = limit?.message ?? 'The quota is spent.';
  const { maxPausesPerTask, maxWaitHours } = run.settings.limits;
  // Asked of the moment of the limit, so that a pause counts even if it was over before it could begin.
  const isFree = firstFree(run, targets, task.limitedAt ?? Date.now()) !== undefined;
  if (
    task.limits >= (maxPausesPerTask + 1) * targets.length ||
    (!isFree && !state.wait && task.pauses >= maxPausesPerTask)
  ) {
    throw limitHalt(run, `The limit is still there after ${plural(task.pauses, 'pause')}: ${message}`, 'Try later');
  }
  if (!isFree) {
    const until = Math.min(...targets.map((target) => state.spent.get(targetKey(target)) ?? 0));
    if (until - Date.now() <= maxWaitHours * HOUR) return startWait(run, 'limit', until, message);
    const wait = formatDuration(until - Date.now());
    throw limitHalt(
      run,
      `The limit lasts another ${wait}, which is beyond limits.maxWaitHours (${maxWaitHours}): ${message}`,
      `Come back at ${formatClock(until, Date.now())}`,
    );
  }
  if (state.wait) run.record({ type: 'wait.ended', early: false });
  return run.pauseRequested ? 'pause' : role;
}

export async function wait(run: Run, signal: AbortSignal): Promise<'waited'> {
  await run.until(() => run.state.wait === null, signal, run.state.wait?.until);
  if (run.state.wait) run.record({ type: 'wait.ended', early: false });
  return 'waited';
}

export async function pause(run: Run, signal: AbortSignal): Promise<'resumed'> {
  run.record({ type: 'run.paused' });
  await run.until(() => !run.pauseRequested, signal);
  run.record({ type: 'run.unpaused' });
  run.trustWording();
  return 'resumed';
}

export async function resolveTargets(run: Run, role: Role, signal: AbortSignal): Promise<Target[]> {
  const targets = targetsFor(role, run.box, run.settings);
  return Promise.all(targets.map((target) => run.ports.agents.resolve(target, signal)));
}

export const firstFree = ({ state }: Run, targets: Target[], at = Date.now()): Target | undefined =>
  targets.find((target) => (state.spent.get(targetKey(target)) ?? 0) <= at);

/** Asks the agents which models are out of quota, so that no session is spent on finding out. */
export async function noteSpentQuota(run: Run, targets: Target[], signal: AbortSignal): Promise<void> {
  const resets = await run.ports.agents.spentUntil(targets, signal);
  targets.forEach((target, index) => {
    const reset = resets[index];
    if (!reset || reset <= (run.state.spent.get(targetKey(target)) ?? Date.now())) return;
    const until = isoTime(limitEnd(reset, 0, run.settings.limits, Date.now()));
    run.record({ type: 'quota.spent', target: targetKey(target), until });
  });
}

function startWait<R extends Wait['reason']>(run: Run, reason: R, until: number, message: string): R {
  assertWithinBudget(run, until);
  const resumed = run.state.wait?.reason === reason && run.state.wait.until === until;
  if (resumed) run.notice('info', `Still waiting, until ${formatClock(until, Date.now())}: ${message}`);
  else run.record({ type: 'wait.started', task: run.task.key, reason, until: isoTime(until), message });
  return reason;
}

const limitHalt = ({ options }: Run, reason: string, when: string): HaltError =>
  new HaltError({
    kind: 'CapacityLimit',
    reason,
    nextAction: `${when}, or name another model with --model. To resume: ${options.command}`,
  });

function assertWithinBudget({ settings, tally, launchedAt, options }: Run, sessionStart: number): void {
  const { maxTokens, maxHours } = settings.budget;
  const reason =
    (maxTokens !== null &&
      tally.tokens >= maxTokens &&
      `${formatCount(tally.tokens)} tokens are used, and budget.maxTokens is ${maxTokens}.`) ||
    (maxHours !== null &&
      sessionStart - launchedAt >= maxHours * HOUR &&
      `The next session would start after budget.maxHours (${maxHours}) has run out.`);
  if (reason)
    throw new HaltError({
      kind: 'BudgetExceeded',
      reason,
      nextAction: `To go on with a fresh budget: ${options.command}`,
    });
}
