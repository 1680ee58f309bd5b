// Where a task stands, from the folded log alone. Resuming after a crash asks the same questions as carrying on.

import type { Settings } from '../config/schema.ts';
import { currentAttempt, sessionsOf } from '../log/queries.ts';
import type { AttemptRecord, TaskRecord } from '../log/state.ts';
import { gavePlan, isUnclearReview, MAX_UNCLEAR_REVIEWS } from '../verify/review.ts';

export type TaskRole = 'plan' | 'implement' | 'review';

export type ResumePoint =
  'choosingRole' | 'judgingPlan' | 'judgingReview' | 'checkingDiff' | 'integrating' | 'asking' | 'attemptFailed';

/** The state in which a new worker takes the task up. Recovery has already seen what the last session changed. */
export function resumePoint(task: TaskRecord): ResumePoint {
  if (task.state === 'verified') return 'integrating';
  const attempt = currentAttempt(task);
  const session = attempt?.sessions.at(-1);
  if (!attempt || !session) return 'choosingRole';
  if (attempt.failure) return 'attemptFailed';

  const judging = session.role === 'plan' ? 'judgingPlan' : 'judgingReview';
  const brokeReadOnly = session.role !== 'implement' && Boolean(session.seen?.offending.length);
  if (brokeReadOnly) return judging;
  const wasCutShort = !session.end || session.end.kind === 'limited' || session.end.kind === 'unavailable';
  if (wasCutShort) return 'choosingRole';
  if (unloggedQuestion(task) !== null) return 'asking';
  const wasAnswered = task.exchanges.at(-1)?.session === session.files;
  // Its changes now lie on other work, which the agent has yet to see.
  const hasJustReturned = task.returned?.sessions === sessionsOf(task).length;
  if (wasAnswered || hasJustReturned) return 'choosingRole';
  if (session.role === 'plan') return judging;
  if (!attempt.checked) return 'checkingDiff';
  if (!attempt.checked.needsReview) return 'integrating';
  const wasReviewed = attempt.sessions.length > attempt.checked.sessions;
  return wasReviewed && !mustReviewAgain(attempt) ? judging : 'choosingRole';
}

/** The question that the task's last session ended with, until it has been put to the person. */
export function unloggedQuestion(task: TaskRecord): string | null {
  const session = currentAttempt(task)?.sessions.at(-1);
  if (session?.end?.kind !== 'replied' || session.end.answer.kind !== 'question') return null;
  const brokeReadOnly = session.role !== 'implement' && Boolean(session.seen?.offending.length);
  return brokeReadOnly || task.exchanges.at(-1)?.session === session.files ? null : session.end.answer.text;
}

export function mustReviewAgain({ sessions, checked }: AttemptRecord): boolean {
  const reviews = sessions.slice(checked?.sessions);
  const last = reviews.at(-1);
  return last !== undefined && isUnclearReview(last) && reviews.filter(isUnclearReview).length < MAX_UNCLEAR_REVIEWS;
}

export function nextRole(task: TaskRecord, { phases }: Settings): TaskRole {
  const attempt = currentAttempt(task);
  if (attempt?.checked && !attempt.failure) return 'review';
  const isPastPlanning = sessionsOf(task).some((session) => gavePlan(session) || session.role === 'implement');
  return phases.plan && !isPastPlanning ? 'plan' : 'implement';
}

export const maxAttempts = ({ retry }: Settings): number => retry.maxRetries + 1;

export const isLastAttempt = ({ number, failure }: AttemptRecord, settings: Settings): boolean =>
  !failure?.isFree && (number >= maxAttempts(settings) || Boolean(failure?.final));

export function attemptUnderWay(task: TaskRecord): AttemptRecord {
  const attempt = currentAttempt(task);
  if (!attempt) throw new Error(`the task ${task.id} has no attempt under way`);
  return attempt;
}
