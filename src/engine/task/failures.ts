import type { Settings } from '../config/schema.ts';
import type { Evidence, Failure } from '../log/evidence.ts';
import { type Halt, HaltError } from '../log/halt.ts';
import { isFinished, isUnfinished } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import type { SessionServices } from '../session/job.ts';
import { sandboxAdvice } from '../session/sandbox-advice.ts';
import { startWait } from '../session/waits.ts';
import { isoTime } from '../text/format.ts';
import type { TaskServices } from './assignment.ts';
import { haltAfter } from './next-action.ts';
import type { Workspace } from './ports.ts';
import { attemptUnderWay, isLastAttempt, unloggedQuestion } from './progress.ts';

export type FailServices = Pick<TaskServices, 'log' | 'clock' | 'settings'>;
type HaltServices = Pick<TaskServices, 'log' | 'checklist' | 'secrets' | 'settings' | 'resumeCommand'>;

/** Logs the failure of the attempt under way, with the time of the next one. */
export function failAttempt(
  { log, clock, settings }: FailServices,
  task: TaskRecord,
  failure: Failure,
  evidence: Evidence,
): void {
  const attempt = attemptUnderWay(task);
  const isLast = isLastAttempt({ ...attempt, failure }, settings);
  const retryAt =
    isLast || failure.isFree ? null : isoTime(clock.now() + backoffMs(attempt.number, settings.retry, clock.random()));
  log.record({ type: 'attempt.failed', task: task.key, failure, evidence, retryAt });
}

/** Other lanes' work may be to blame, so the first conflict and the first other failure on a moved head are free. */
export function excusedOnce({ attempts, attemptsBeforeRetry }: TaskRecord, failure: Failure): Failure {
  const isConflict = ({ kind }: Failure): boolean => kind === 'MergeConflict';
  const wasExcused = attempts
    .slice(attemptsBeforeRetry)
    .some((attempt) => attempt.failure?.isFree && isConflict(attempt.failure) === isConflict(failure));
  return wasExcused ? failure : { ...failure, isFree: true };
}

/** How long to wait after attempt number `failed`. `random` is from 0 to 1. */
export function backoffMs(failed: number, retry: Settings['retry'], random: number): number {
  const seconds = Math.min(retry.backoffBaseSeconds * 2 ** (failed - 1), retry.backoffMaxSeconds);
  const jitter = retry.useJitter ? 0.8 + 0.4 * random : 1;
  return seconds * 1000 * jitter;
}

export function startBackoff(services: SessionServices, task: TaskRecord): void {
  const { failure, retryAt } = attemptUnderWay(task);
  if (!failure || retryAt === null) throw new Error('the task has no retry to wait for');
  startWait(services, task.key, { reason: 'backoff', until: retryAt, message: `${failure.kind}: ${failure.message}` });
}

/** The attempts have run out. Under `keepGoing` the run halts only when nothing else can be done. */
export function failTask(
  services: HaltServices & Pick<TaskServices, 'settings'>,
  task: TaskRecord,
  { side, path }: Workspace,
): void {
  const { failure } = attemptUnderWay(task);
  if (!failure) throw new Error('the task has no failed attempt');
  const halt = haltOnTask(services, task.key, failure, side && !services.settings.keepGoing ? path : null);
  if (!services.settings.keepGoing) throw halt;
}

export function putQuestion({ log }: Pick<TaskServices, 'log'>, task: TaskRecord): void {
  const question = unloggedQuestion(task);
  if (question === null) throw new Error('the last session asked nothing');
  log.record({ type: 'task.asked', task: task.key, question });
}

/** Logs that the task has failed, and then marks it `[!]`. Returns the halt to throw. `lane` is the side lane that keeps its work. */
export function haltOnTask(
  services: HaltServices,
  key: string,
  failure: Failure,
  lane: string | null = null,
): HaltError {
  const { log, checklist, resumeCommand } = services;
  const item = checklist.read().byKey.get(key);
  const halt = haltAfter(failure, item?.line ?? null, resumeCommand);
  halt.nextAction = sandboxAdvice(services.settings, `${failure.message}\n${failure.output}`) + halt.nextAction;
  if (lane !== null) halt.nextAction = `This task's files are in ${lane}. ${halt.nextAction}`;
  if (item && !isFinished(item)) {
    const record = log.state.tasks.get(key);
    if (record && isUnfinished(record)) log.record({ type: 'task.failed', task: key, halt });
    markFailed(services, key, halt);
  }
  return new HaltError(halt, key);
}

export function markFailed(
  { checklist, secrets }: Pick<TaskServices, 'checklist' | 'secrets'>,
  key: string,
  { kind, reason }: Halt,
): void {
  checklist.markTask(key, '!', { kind, message: secrets.mask(reason) });
}
