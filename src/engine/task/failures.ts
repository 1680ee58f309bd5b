import type { Settings } from '../config/schema.ts';
import { DiskFullError, isDiskFull } from '../errors.ts';
import type { Update } from '../log/events.ts';
import type { Evidence, Failure } from '../log/evidence.ts';
import { type Halt, HaltError, type HaltKind, haltWithCommand } from '../log/halt.ts';
import { attemptUnderWay, isByHand, isFinished, isUnfinished, lastSession, resumeCommandOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { unloggedQuestion } from '../log/stage.ts';
import type { AttemptRecord, RunState, TaskRecord } from '../log/state.ts';
import { sandboxAdviceOnSession } from '../session/sandbox-advice.ts';
import { startWait } from '../session/waits.ts';
import { isoTime } from '../text/format.ts';
import type { TaskPorts, Workspace } from './ports.ts';

type HaltPorts = Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'secrets'>;

/** Logs the failure of the attempt under way, with the time of the next one. */
export function failAttempt(
  { log, clock, settings }: Pick<TaskPorts, 'log' | 'clock' | 'settings'>,
  task: TaskRecord,
  given: Failure,
  evidence: Evidence,
): void {
  const attempt = attemptUnderWay(task);
  // The agent may not have been able to write its work, and one without a session was no attempt of an agent's.
  const failure =
    attempt.sessions.length === 0 || attempt.sessions.at(-1)?.metFullDisk ? { ...given, isFree: true } : given;
  const isLast = isLastAttempt({ ...attempt, failure }, settings);
  const retryAt =
    isLast || failure.isFree || failure.kind === 'Incomplete'
      ? null
      : isoTime(clock.now() + backoffMs(attempt.number, settings.retry, clock.random()));
  log.record({ type: 'attempt.failed', task: task.key, failure, evidence, retryAt });
}

/** Since the last fresh attempts. */
const failuresOf = ({ attempts, attemptsBeforeRetry }: TaskRecord): Failure[] =>
  attempts.slice(attemptsBeforeRetry).flatMap(({ failure }) => failure ?? []);

/** After so many conflicts a task gets a turn alone. Until then they spend no attempt. */
export const CONFLICTS_BEFORE_TURN = 2;

export const conflictsLost = (task: TaskRecord): number =>
  failuresOf(task).filter(({ kind }) => kind === 'MergeConflict').length;

/** Other lanes' work may be to blame, so the first conflicts and the first other failure on a moved head are free. */
export function excusedAtFirst(task: TaskRecord, failure: Failure): Failure {
  const wasExcused =
    failure.kind === 'MergeConflict'
      ? conflictsLost(task) >= CONFLICTS_BEFORE_TURN
      : failuresOf(task).some(({ isFree, kind }) => isFree && kind !== 'Unproven' && kind !== 'MergeConflict');
  return wasExcused ? failure : { ...failure, isFree: true };
}

/** How long to wait after attempt number `failed`. `random` is from 0 to 1. */
export function backoffMs(failed: number, retry: Settings['retry'], random: number): number {
  const seconds = Math.min(retry.backoffBaseSeconds * 2 ** (failed - 1), retry.backoffMaxSeconds);
  const jitter = retry.useJitter ? 0.8 + 0.4 * random : 1;
  return seconds * 1000 * jitter;
}

export function startBackoff(ports: Pick<TaskPorts, 'log' | 'clock' | 'settings'>, task: TaskRecord): void {
  const { failure, retryAt } = attemptUnderWay(task);
  if (!failure || retryAt === null) throw new Error('the task has no retry to wait for');
  startWait(ports, task.key, { reason: 'backoff', until: retryAt, message: `${failure.kind}: ${failure.message}` });
}

/** The attempts have run out. Under `keepGoing` the run halts only when nothing else can be done. */
export function failTask(ports: HaltPorts, task: TaskRecord, { side, path }: Workspace): void {
  const { failure } = attemptUnderWay(task);
  if (!failure) throw new Error('the task has no failed attempt');
  const halt = haltOnTask(ports, task.key, failure, side && !ports.settings.keepGoing ? path : null);
  if (!ports.settings.keepGoing || task.update) throw halt;
}

export function putQuestion(log: RunLog, task: TaskRecord): void {
  const question = unloggedQuestion(task);
  if (question === null) throw new Error('the last session asked nothing');
  log.record({ type: 'task.asked', task: task.key, question });
}

/** Logs that the task has failed, and then marks it `[!]`. Returns the halt to throw. `lane` is the side lane that keeps its work. */
export function haltOnTask(ports: HaltPorts, key: string, failure: Failure, lane: string | null = null): HaltError {
  const { log, checklist } = ports;
  const item = checklist.read().byKey.get(key);
  const record = log.state.tasks.get(key);
  const halt = record?.update
    ? haltOfUpdate(log.state, record, record.update, failure)
    : haltAfter(failure, item?.line ?? null, resumeCommandOf(log.state));
  const session = record && lastSession(record);
  halt.nextAction = sandboxAdviceOnSession(ports, session, `${failure.message}\n${failure.output}`) + halt.nextAction;
  if (lane !== null) halt.nextAction = `This task's files are in ${lane}. ${halt.nextAction}`;
  if (record?.update || (item && !isFinished(item))) {
    if (record && isUnfinished(record)) log.record({ type: 'task.failed', task: key, halt });
    markFailed(ports, key, halt);
  }
  return new HaltError(halt, key);
}

export function markFailed(
  { checklist, secrets }: Pick<TaskPorts, 'checklist' | 'secrets'>,
  key: string,
  { kind, reason }: Halt,
): void {
  checklist.markTask(key, '!', { kind, message: secrets.mask(reason) });
}

export const maxAttempts = ({ retry }: Settings): number => retry.maxRetries + 1;

export const isLastAttempt = ({ number, failure }: AttemptRecord, settings: Settings): boolean =>
  !failure?.isFree && (number >= maxAttempts(settings) || Boolean(failure?.final));

const ADVICE: Partial<Record<HaltKind, string>> = {
  SessionFailure: 'Read the session with "agy-runner logs", and check the agent with "agy-runner doctor".',
  Timeout: 'Split the task, or give it more time with <!-- runner timeoutMinutes: 60 -->.',
  MarkerMissing: 'Read the agent\'s reply, and answer any question in it with "agy-runner hint".',
  AgentReportedFailure: 'Remove the obstacle that the agent names, or say what to do about it with "agy-runner hint".',
  Incomplete: 'Split the task, or give it more attempts. The work so far stays.',
  NoChanges: 'Say more exactly what should change.',
  NoMeaningfulChanges: 'Say more exactly what should change.',
  RiskGate: 'Look at the change with "agy-runner diff". A harmless secret can be let through with gates.secretsAllow.',
  BuildFailed: 'Mend the build, or undo the attempts with "agy-runner rollback".',
  TestsFailed: 'Mend the code, or undo the attempts with "agy-runner rollback".',
  TestsTampered: 'Look at the tests with "agy-runner diff", or undo the attempts with "agy-runner rollback".',
  ReadOnlyViolation: 'Name another phases.reviewModel, or pass --no-plan or --no-review.',
  ReviewRejected: 'Deal with the findings, or answer them with "agy-runner hint".',
  MergeConflict: 'Give it an "after" that names the other task, or go on with --jobs 1.',
  OperatorHalt: 'Reword the task, or undo its attempts with "agy-runner rollback".',
};

const WITHOUT_VERDICT =
  'The work is not at fault, and will only be judged again. Name another phases.reviewModel, or add --no-review.';

const WHEN: Record<string, string> = {
  docs: 'If documents or comments are the work',
  'no-change': 'If the task needs no change',
  'failing-tests': 'If the new tests are meant to fail for now',
  'test-changes': 'If the task is meant to change these tests',
};

/** The halt of a task whose attempts have run out. `line` is where the task stands, if it is still in the checklist. */
function haltAfter({ kind, message, needs, isUnjudged }: Failure, line: number | null, resumeCommand: string): Halt {
  const advice = isUnjudged && kind === 'ReviewRejected' ? WITHOUT_VERDICT : ADVICE[kind];
  const sentences = advice ? [advice] : [];
  const toType: string[] = [];
  if (needs === 'paths') {
    sentences[0] = `Look at the change with "agy-runner diff". If it is intended, add those files to the task's "paths".`;
  } else if (needs && line) {
    const comment = `<!-- runner allow: ${needs} --> to line ${line}`;
    sentences.push(`${WHEN[needs] ?? 'If that change is intended'}, add ${comment}.`);
    toType.push(comment);
  }
  const command = `${resumeCommand} --retry-failed`;
  sentences.push(`Then run: ${command}`);
  toType.push(command);
  return { kind, reason: message, nextAction: sentences.join(' '), toType };
}

function haltOfUpdate(state: RunState, task: TaskRecord, { branch }: Update, { kind, message }: Failure): Halt {
  const earlier = task.attempts.slice(task.attemptsBeforeRetry, -1);
  const ofPerson = earlier.findLast((attempt) => isByHand(task, attempt))?.failure;
  const why = ofPerson ? `. As you left the files: ${ofPerson.message}\nAfter that: ${message}` : `: ${message}`;
  const advice =
    `To drop the update, type "agy-runner rollback". To finish it, mend the files in ${state.started?.worktree?.path} ` +
    'yourself, or tell the agent how with "agy-runner hint". Then run:';
  return haltWithCommand(kind, `The work does not fit ${branch} yet${why}`, advice, resumeCommandOf(state));
}

/** Call it before anybody is blamed for what has failed with this output. */
export function assertDiskIsNotFull(workspace: Workspace, printed: string): void {
  const folder = workspace.findFullDisk(isDiskFull(printed));
  if (folder !== null) throw new DiskFullError(folder);
}
