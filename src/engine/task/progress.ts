// Where a task stands, from the folded log alone. Resuming after a crash asks the same questions as carrying on.

import type { Settings } from '../config/schema.ts';
import { currentAttempt, sessionsOf } from '../log/queries.ts';
import type { AttemptRecord, TaskRecord } from '../log/state.ts';
import { gavePlan } from '../verify/review.ts';

export type TaskRole = 'plan' | 'implement' | 'review';

export type ResumePoint =
  'choosingRole' | 'judgingPlan' | 'judgingReview' | 'checkingDiff' | 'integrating' | 'attemptFailed';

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
  if (session.role === 'plan') return judging;
  if (!attempt.checked) return 'checkingDiff';
  if (!attempt.checked.needsReview) return 'integrating';
  const wasReviewed = attempt.sessions.length > attempt.checked.sessions;
  return wasReviewed ? judging : 'choosingRole';
}

export function nextRole(task: TaskRecord, { phases }: Settings): TaskRole {
  const attempt = currentAttempt(task);
  if (attempt?.checked && !attempt.failure) return 'review';
  const isPastPlanning = sessionsOf(task).some((session) => gavePlan(session) || session.role === 'implement');
  return phases.plan && !isPastPlanning ? 'plan' : 'implement';
}

export const maxAttempts = ({ retry }: Settings): number => retry.maxRetries + 1;

export const isLastAttempt = ({ number, failure }: AttemptRecord, settings: Settings): boolean =>
  number >= maxAttempts(settings) || Boolean(failure?.final);

export function attemptUnderWay(task: TaskRecord): AttemptRecord {
  const attempt = currentAttempt(task);
  if (!attempt) throw new Error(`the task ${task.id} has no attempt under way`);
  return attempt;
}
