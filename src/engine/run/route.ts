import type { Role } from './events.ts';
import { type AttemptRecord, currentAttempt, type SessionRecord, type TaskRecord } from './state.ts';

export type Route = 'readying' | 'collecting' | 'assessing' | 'inspecting' | 'confirming' | 'settling' | 'failing';

/** Where an opened task goes next, from the fold alone. Resuming after a crash and carrying on are the same thing. */
export function routeOf(task: TaskRecord, maxAttempts: number): Route {
  if (task.state === 'verified') return 'settling';
  const attempt = currentAttempt(task);
  const session = attempt?.sessions.at(-1);
  if (!attempt || !session) return 'readying';
  if (attempt.failure) return isLastAttempt(attempt, maxAttempts) ? 'failing' : 'readying';
  if (!session.seen) return 'collecting';
  if (session.role !== 'implement' && session.seen.offending.length > 0) return 'assessing';
  if (!session.end || session.end.kind === 'limited' || session.end.kind === 'unavailable') return 'readying';
  if (session.role === 'plan') return 'assessing';
  if (!attempt.checked) return 'inspecting';
  if (!attempt.checked.needsReview) return 'confirming';
  return attempt.sessions.length > attempt.checked.sessions ? 'assessing' : 'readying';
}

export const isLastAttempt = ({ number, failure }: AttemptRecord, maxAttempts: number): boolean =>
  number >= maxAttempts || Boolean(failure?.final);

export const gavePlan = ({ role, end, seen }: SessionRecord): boolean =>
  role === 'plan' && end?.kind === 'replied' && end.answer.kind !== 'failed' && seen?.offending.length === 0;

export function nextRole(task: TaskRecord, planning: boolean): Role {
  const attempt = currentAttempt(task);
  if (attempt?.checked && !attempt.failure) return 'review';
  const sessions = task.attempts.flatMap((each) => each.sessions);
  return planning && !sessions.some((session) => gavePlan(session) || session.role === 'implement')
    ? 'plan'
    : 'implement';
}
