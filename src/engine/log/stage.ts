import { isDeepStrictEqual } from 'node:util';
import { activeTasks, currentAttempt, isWork, openQuestion, unseenMoves } from './queries.ts';
import type { AttemptRecord, Passed, RunState, SessionRecord, Submission, TaskRecord } from './state.ts';

// Where a task stands, from the folded log alone. Resuming after a crash asks the same question as carrying on.

export type TaskStage =
  /** It is in, or is due for, a session that works out its approach or implements it. */
  | 'working'
  /** What its last session left has yet to be inspected. */
  | 'inspecting'
  /** Its candidate waits for a trial. */
  | 'queued'
  | 'checking'
  /** Its candidate has passed, and a test that needs it is looked for. */
  | 'proving'
  | 'reviewing'
  /** A session that only reads has objected, and the attempt is about to fail. */
  | 'objected'
  /** Its candidate has passed on its base, and lands if that is still the head. */
  | 'passed'
  | 'committing'
  /** Its last attempt has failed. */
  | 'retrying'
  | 'asking'
  | 'setAside'
  | Exclude<TaskRecord['state'], 'open' | 'verified'>;

export function stageOf(task: TaskRecord): TaskStage {
  if (task.state === 'verified') return 'committing';
  if (task.state !== 'open') return task.state;
  if (openQuestion(task)) return 'asking';
  if (task.setAside) return 'setAside';
  const attempt = currentAttempt(task);
  const session = attempt?.sessions.at(-1);
  if (!attempt) return 'working';
  if (attempt.failure) return 'retrying';
  if (session && brokeReadOnly(session)) return 'objected';
  if (attempt.submission) return stageOfCandidate(attempt, attempt.submission, task.baseline.tree);
  // Git's own merge and the person's edits to an update are attempts too.
  if (!session) return 'inspecting';
  if (unloggedQuestion(task) !== null) return 'asking';
  const hasJustReturned = unseenMoves(task).some(({ by }) => by === 'return');
  if (hasAsked(task, session) || hasJustReturned) return 'working';
  if (session.role === 'review') return 'inspecting';
  if (!hasRunItsCourse(session) || gaveApproach(session)) return 'working';
  return session.role === 'plan' ? 'objected' : 'inspecting';
}

function stageOfCandidate(attempt: AttemptRecord, submission: Submission, base: string): TaskStage {
  const passed = passingTrial(attempt, submission, base);
  if (!passed) return attempt.trials.some(({ result }) => result === null) ? 'checking' : 'queued';
  if (isProofDue(submission, passed)) return 'proving';
  if (!isReviewDue(submission, passed)) return 'passed';
  const { reviews } = submission;
  const last = reviews.at(-1);
  if (!last || !hasRunItsCourse(last)) return 'reviewing';
  return isUnclearReview(last) && reviews.filter(isUnclearReview).length < MAX_UNCLEAR_REVIEWS
    ? 'reviewing'
    : 'objected';
}

/** The trial that this candidate has passed on top of the tree `onto`, or of any, under the rules that it was inspected by. */
export function passingTrial(
  { trials }: AttemptRecord,
  { candidate, policy }: Submission,
  onto: string | null,
): Passed | undefined {
  return trials
    .flatMap(({ passed }) => passed ?? [])
    .findLast(
      (each) =>
        each.onto === (onto ?? each.onto) && each.policy === policy && isDeepStrictEqual(each.candidate, candidate),
    );
}

// A proof and a review are of the candidate, so they hold whatever that is put on top of.

export const isReadyToLand = (submission: Submission, passed: Passed): boolean =>
  !isProofDue(submission, passed) && !isReviewDue(submission, passed);

const isProofDue = ({ proof }: Submission, { needsProof = false }: Passed): boolean => needsProof && proof === null;

const isReviewDue = (submission: Submission, { needsReview }: Passed): boolean =>
  needsReview && !isApproved(submission);

export function isApproved({ reviews }: Submission): boolean {
  const end = reviews.at(-1)?.end;
  return end?.kind === 'replied' && end.answer.kind === 'approved';
}

/** The candidate that most tasks wait for comes first, and then the one that has waited longest. */
export const byUrgency = (one: Submission, other: Submission): number =>
  (other.waitedForBy ?? 0) - (one.waitedForBy ?? 0) || one.sequence - other.sequence;

/** The tasks whose candidates are with the integrator. Those that wait are in the order in which it takes them. */
export function integratorQueue(state: RunState): { checking: TaskRecord[]; waiting: TaskRecord[] } {
  const tasks = activeTasks(state);
  const isChecking = (task: TaskRecord): boolean =>
    stageOf(task) === 'committing' || [...state.openTrials.values()].some((trial) => trial.task === task.key);
  const waiting = tasks.flatMap((task) => {
    const submission = task.attempts.at(-1)?.submission;
    return submission && ['queued', 'passed'].includes(stageOf(task)) && !isChecking(task) ? { task, submission } : [];
  });
  return {
    checking: tasks.filter(isChecking),
    waiting: waiting.sort((one, other) => byUrgency(one.submission, other.submission)).map(({ task }) => task),
  };
}

/** Whether the last question that was put to the person is that session's. */
export const hasAsked = ({ exchanges }: TaskRecord, { files }: SessionRecord): boolean =>
  exchanges.at(-1)?.session === files;

/** The question that the task's last session ended with, until it has been put to the person. */
export function unloggedQuestion(task: TaskRecord): string | null {
  const session = currentAttempt(task)?.sessions.at(-1);
  if (session?.end?.kind !== 'replied' || session.end.answer.kind !== 'question') return null;
  return brokeReadOnly(session) || hasAsked(task, session) ? null : session.end.answer.text;
}

/** It has ended, and not because of a limit or an agent that cannot work. */
export const hasRunItsCourse = ({ end }: SessionRecord): boolean =>
  end !== null && end.kind !== 'limited' && end.kind !== 'unavailable';

const brokeReadOnly = ({ role, seen }: SessionRecord): boolean => !isWork({ role }) && Boolean(seen?.offending.length);

/** Whether the session of `--plan` left an approach that can be used. */
export const gaveApproach = (session: SessionRecord): boolean =>
  session.role === 'plan' &&
  session.end?.kind === 'replied' &&
  !['failed', 'partial', 'question'].includes(session.end.answer.kind) &&
  !brokeReadOnly(session);

/** How many review sessions may end without a verdict on one piece of work. */
export const MAX_UNCLEAR_REVIEWS = 3;

/** Whether a review crashed, ran out of time or gave no verdict. That says nothing about the work. */
export const isUnclearReview = ({ role, end, seen }: SessionRecord): boolean =>
  role === 'review' &&
  !seen?.offending.length &&
  (end?.kind === 'replied' ? end.answer.kind === 'none' : end?.kind === 'failed' || end?.kind === 'timeout');
