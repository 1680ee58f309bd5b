import type { Settings } from '../config/schema.ts';
import type { HaltError } from '../log/halt.ts';
import { activityOf, haltToResume } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import { formatClock, formatDuration, isoTime, plural } from '../text/format.ts';
import type { SessionJob } from './job.ts';
import type { SessionPorts, Target } from './ports.ts';
import { sandboxAdvice } from './sandbox-advice.ts';
import { targetKey } from './targets.ts';
import { assertWithinBudget, endWait, startWait } from './waits.ts';

const HOUR_MS = 3_600_000;

export interface ModelChoice {
  target: Target;
  /** All that might have been chosen, with their models' ids. */
  targets: Target[];
}

/**
 * The first model that has not met a limit. If there is none, this starts a wait and returns null, or halts if the
 * settings allow no more waiting.
 */
export async function chooseModel(
  ports: SessionPorts,
  job: SessionJob,
  signal: AbortSignal,
): Promise<ModelChoice | null> {
  const { log, clock, settings } = ports;
  const key = job.task?.key ?? null;
  const activity = activityOf(log.state, key);
  assertWithinBudget(ports, clock.now());
  const targets = await resolveTargets(ports, job.targets, signal);
  const freeAt = (time: number): Target | undefined => targets.find((target) => resetTime(log.state, target) <= time);

  const isFallingBack = activity.limit !== null && activity.wait === null && targets.length > 1;
  if (isFallingBack && freeAt(clock.now())) await noteSpentQuota(ports, targets, signal);

  // Judged at the moment of the limit. A very short limit may be over by now, and it must still count as a pause.
  const mustWait = freeAt(activity.limitedAt ?? clock.now()) === undefined;
  const message = activity.limit?.message ?? 'The quota is spent.';
  const { maxPausesPerTask } = settings.limits;
  const hasMetTooManyLimits = activity.limitsInARow >= (maxPausesPerTask + 1) * targets.length;
  const hasNoPauseLeft = mustWait && activity.wait === null && activity.pausesInARow >= maxPausesPerTask;
  if (hasMetTooManyLimits || hasNoPauseLeft) {
    const afterPauses = `after ${plural(activity.pausesInARow, 'pause')}: ${message}`;
    const cause = activity.limit?.cause;
    if (cause === 'error' || cause === 'recheck') throw errorHalt(afterPauses, ports);
    throw limitHalt(`The limit is still there ${afterPauses}`, 'Try later', log.state);
  }

  const target = mustWait ? undefined : freeAt(clock.now());
  if (target) {
    endWait(log, key);
    return { target, targets };
  }
  const until = Math.min(...targets.map((each) => resetTime(log.state, each)));
  assertWaitIsAllowed(ports, until, message);
  startWait(ports, key, { reason: 'limit', until, message });
  return null;
}

/** With their models' ids. Under `fallbackModels: auto`, the agent's own choice follows the first. */
export async function resolveTargets(
  { agents, settings }: Pick<SessionPorts, 'agents' | 'settings'>,
  targets: Target[],
  signal: AbortSignal,
): Promise<Target[]> {
  const resolved: Target[] = [];
  for (const target of targets) resolved.push(await agents.resolve(target, signal));
  const [first] = resolved;
  if (!first || settings.modelConfig.fallbackModels !== 'auto') return resolved;
  return [...resolved, ...(await agents.fallbacksFor(first, signal))];
}

/** Asks the agents which models are out of quota, so that no session is spent on finding out. */
export async function noteSpentQuota(
  { log, clock, agents, settings }: SessionPorts,
  targets: Target[],
  signal: AbortSignal,
): Promise<void> {
  const resets = await agents.spentUntil(targets, signal);
  for (const [index, target] of targets.entries()) {
    const reset = resets[index];
    const knownReset = log.state.quotaResetAt.get(targetKey(target)) ?? clock.now();
    if (!reset || reset <= knownReset) continue;
    const until = limitEnd(reset, 0, settings.limits, clock.now());
    log.record({ type: 'quota.spent', target: targetKey(target), until: isoTime(until) });
  }
}

/** When to try again after a limit, given how many pauses in a row have gone before. */
export function limitEnd(resetAt: number | null, pauses: number, limits: Settings['limits'], now: number): number {
  const firstPauseMs = limits.pauseSeconds * 1000;
  if (resetAt === null) return now + Math.min(firstPauseMs * 2 ** pauses, Math.max(firstPauseMs, HOUR_MS));
  const statedMs = Math.max(0, resetAt - now);
  const withMarginMs = statedMs * 1.01 + 2000;
  // A server that keeps saying "resets in 0s" would otherwise use up every pause in half a minute.
  const shortestMs = Math.min(firstPauseMs, 1000 * 2 ** pauses);
  return now + Math.max(withMarginMs, shortestMs);
}

const resetTime = (state: RunState, target: Target): number => state.quotaResetAt.get(targetKey(target)) ?? 0;

function assertWaitIsAllowed(
  { log, clock, settings }: Pick<SessionPorts, 'log' | 'clock' | 'settings'>,
  until: number,
  message: string,
): void {
  const { maxWaitHours } = settings.limits;
  const now = clock.now();
  if (until - now <= maxWaitHours * HOUR_MS) return;
  const reason = `The limit lasts another ${formatDuration(until - now)}, which is beyond limits.maxWaitHours (${maxWaitHours}): ${message}`;
  throw limitHalt(reason, `Come back at ${formatClock(until, now)}`, log.state);
}

function errorHalt(afterPauses: string, { log }: SessionPorts): HaltError {
  const reason = `The agent program still reports an error ${afterPauses}`;
  const advice = `${sandboxAdvice(log.state, afterPauses)}The task is not at fault. Start the agent yourself to see whether it works, then run:`;
  return haltToResume(log.state, 'AgentUnavailable', reason, advice);
}

function limitHalt(reason: string, when: string, state: RunState): HaltError {
  const advice = `${when}, or name another model with --model. To resume:`;
  return haltToResume(state, 'CapacityLimit', reason, advice);
}
