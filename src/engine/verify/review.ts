import type { Permissions } from '../checklist/permissions.ts';
import type { TaskKind } from '../config/task-options.ts';
import type { Evidence, Failure, Flag } from '../log/evidence.ts';
import { isUnclearReview } from '../log/stage.ts';
import type { SessionRecord } from '../log/state.ts';
import { listSome } from '../text/format.ts';
import { sessionFailure } from './inspect.ts';
import { failed, type Verdict, verdictOf } from './judgement.ts';

/** Whether the task is partly code, and has passed inspection only because it is also a check or documentation. */
export const owesCode = ({ kinds }: Permissions, flags: Flag[]): boolean =>
  kinds.includes('code') && flags.some(({ kind }) => kind === 'inferredPermission');

/** The verdict on a planning or a review session. `evidence` is what the attempt had before it. */
export function judgeReadOnlySession(session: SessionRecord, evidence: Evidence, kinds: TaskKind[]): Verdict {
  const objection = objectionTo(session);
  if (!objection) return { evidence, failure: null };
  const name = session.role === 'plan' ? 'Plan' : 'Review';
  const { suspicion } = evidence;
  const judged =
    suspicion && session.role === 'review'
      ? { ...suspicion, message: `${suspicion.message}, and ${objection.message}` }
      : objection;
  // The agent could do nothing about it, so it gets no other attempt.
  if (isUnclearReview(session)) return verdictOf(evidence, failed(name, { ...judged, final: true, isUnjudged: true }));
  const claim = evidence.flags.find(({ kind }) => kind === 'alreadyDone');
  const owedCode = objection.kind === 'ReviewRejected' && evidence.fileCount === 0 && kinds.includes('code');
  if (!claim && owedCode) {
    return verdictOf(
      evidence,
      failed(name, { kind: 'NoChanges', message: `no file changed, and ${objection.message}` }),
    );
  }
  if (!claim) return verdictOf(evidence, failed(name, judged));
  const failure: Failure = {
    kind: objection.kind === 'ReadOnlyViolation' ? objection.kind : 'NoChanges',
    message: `the agent says that the task was already done (${claim.message}), but ${objection.message}`,
    needs: 'no-change',
    final: true,
  };
  return verdictOf(evidence, failed(name, failure));
}

function objectionTo({ role, end, seen }: SessionRecord): Failure | null {
  if (seen?.offending.length || !end) {
    return { kind: 'ReadOnlyViolation', message: `the ${role} session changed ${listSome(seen?.offending ?? [])}` };
  }
  if (end.kind !== 'replied') return { ...sessionFailure(end), message: `the ${role} session failed: ${end.message}` };
  const { kind, text } = end.answer;
  if (role === 'plan') return { kind: 'AgentReportedFailure', message: `the planning session gave up: ${text}` };
  if (kind === 'approved') return null;
  if (kind === 'rejected') return { kind: 'ReviewRejected', message: `the review found: ${text}` };
  return { kind: 'ReviewRejected', message: `the review gave no clear verdict. It ended: "${text}"` };
}
