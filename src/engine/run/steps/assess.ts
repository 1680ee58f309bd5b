import { listSome } from '../../text/format.ts';
import { type Failure, noEvidence, noteFailed } from '../../verify/evidence.ts';
import type { Run } from '../context.ts';
import { gavePlan } from '../route.ts';
import { currentAttempt, type SessionRecord } from '../state.ts';
import { failAttempt } from './fail.ts';
import { sessionFailure } from './inspect.ts';

/** Judges a planning or a review session. */
export function assess(run: Run): 'planned' | 'approved' | 'failed' {
  const attempt = currentAttempt(run.task);
  const session = attempt?.sessions.at(-1);
  if (!attempt || !session) throw new Error('there is no session to assess');
  if (gavePlan(session)) return 'planned';
  const failure = objection(session);
  if (!failure) return 'approved';

  const evidence = structuredClone(attempt.evidence) ?? noEvidence();
  const claim = evidence.flags.find(({ kind }) => kind === 'alreadyDone');
  const message = `the agent says that the task was already done (${claim?.message}), but ${failure.message}`;
  const kind = failure.kind === 'ReadOnlyViolation' ? failure.kind : 'NoChanges';
  const final: Failure = claim ? { kind, message, needs: 'no-change', final: true } : failure;
  return failAttempt(run, noteFailed(evidence, session.role === 'plan' ? 'Plan' : 'Review', final), evidence);
}

function objection({ role, end, seen }: SessionRecord): Failure | null {
  if (seen?.offending.length || !end) {
    return { kind: 'ReadOnlyViolation', message: `the ${role} session changed ${listSome(seen?.offending ?? [])}` };
  }
  if (end.kind !== 'replied') return { ...sessionFailure(end), message: `the ${role} session failed: ${end.message}` };
  const { kind, text } = end.answer;
  if (role === 'plan') return { kind: 'AgentReportedFailure', message: `the planning session gave up: ${text}` };
  if (kind === 'approved') return null;
  const message =
    kind === 'rejected' ? `the review found: ${text}` : `the review gave no clear verdict. It ended: "${text}"`;
  return { kind: 'ReviewRejected', message };
}
