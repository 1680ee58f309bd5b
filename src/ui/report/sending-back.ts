import type { EventOf } from '../../engine/log/events.ts';

type SendingBack = Pick<EventOf<'plan.sentBack'>, 'by' | 'to'>;

const SENDERS: Record<SendingBack['by'], string> = { runner: 'The runner', gate: "The plan's review", person: 'You' };

/** Who wants which document of a generated plan to be written again. */
export const describeSendingBack = ({ by, to }: SendingBack): string => `${SENDERS[by]} sent the ${to} back`;
