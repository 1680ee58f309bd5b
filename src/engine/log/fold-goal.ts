import type { EventOf } from './events.ts';
import type { HaltKind } from './halt.ts';
import type { RunState } from './state.ts';

type GoalEvent = EventOf<
  | 'session.failed'
  | `plan.${'asked' | 'advanced' | 'sentBack' | 'audited'}`
  | 'requirements.read'
  | 'checklist.extended'
>;

/** The part of the fold for writing a plan, and for auditing its result. */
export function applyGoalEvent(state: RunState, event: GoalEvent): void {
  const { own, planning, audits } = state;
  const session = own.sessions.at(-1);
  switch (event.type) {
    case 'requirements.read':
      state.requirements = event.requirements;
      return;
    case 'checklist.extended':
      audits.addition = null;
      return;
    case 'plan.asked':
      own.exchanges.push({ session: session?.files ?? '', question: event.question, answer: null });
      break;
    case 'plan.advanced':
      planning.phase = event.to;
      planning.rejections.runner = 0;
      break;
    case 'plan.sentBack':
      planning.phase = event.to;
      planning.sentBack.push(event);
      if (event.by !== 'person') planning.rejections[event.by]++;
      break;
    case 'plan.audited':
      audits.verdicts.push(event);
      audits.isApproved = event.approved;
      audits.addition = event.addition;
      if (!event.approved) audits.rejections++;
  }
  own.judged = own.sessions.length;
  own.failure = event.type === 'session.failed' ? event.failure : null;
  own.failuresInARow = own.failure ? own.failuresInARow + 1 : 0;
}

/** Whoever runs again after a halt has read why, and wants fresh tries. */
export function grantFreshTries({ own, planning, audits }: RunState, halt: HaltKind): void {
  if (halt === own.failure?.kind) own.failuresInARow = 0;
  if (halt === 'PlanRejected') planning.rejections = { gate: 0, runner: 0 };
  if (halt === 'AuditRejected') audits.rejections = 0;
}
