import { assign, enqueueActions, setup } from 'xstate';
import { integratorQueue } from '../log/stage.ts';
import { step } from '../steps.ts';
import type { IntegratorReply, IntegratorRequest } from '../task/messages.ts';
import { land } from './land.ts';
import { openTask } from './open-task.ts';
import type { LandPorts } from './ports.ts';
import { catchUp } from './rebase.ts';
import { tryCandidate } from './try-candidate.ts';

interface IntegratorContext {
  ports: LandPorts;
  waiting: IntegratorRequest[];
  /** The request that has the head to itself. */
  atHead: IntegratorRequest | null;
  /** The request whose candidate is being tried. */
  onTrial: IntegratorRequest | null;
  /** The head may be half changed, so nothing more is taken. The run is about to halt. */
  hasFaulted: boolean;
}

type Slot = 'atHead' | 'onTrial';

interface OnRequest {
  ports: LandPorts;
  request: IntegratorRequest;
}

const REPLY_TO = { judged: 'ANSWERED', needsKind: 'NEEDS_KIND', reassigned: 'REASSIGNED' } as const;

const fault = (slot: Slot, error: unknown) => ({ slot, reply: { type: 'FAULT', error } }) as const;

function requestIn(context: IntegratorContext, slot: Slot): IntegratorRequest {
  const request = context[slot];
  if (!request) throw new Error('the integrator has no request to work on');
  return request;
}

/** Readying a lane is quick and puts an agent to work, so it comes first. No candidate moves while another is tried. */
function nextRequest({ ports, waiting, onTrial }: IntegratorContext): IntegratorRequest | undefined {
  const opening = waiting.find(({ type }) => type !== 'CANDIDATE');
  if (opening || onTrial) return opening;
  const queue = integratorQueue(ports.log.state).map(({ key }) => key);
  const placeOf = ({ assignment }: IntegratorRequest): number => queue.indexOf(assignment.item.key);
  return [...waiting].sort((one, other) => placeOf(one) - placeOf(other))[0];
}

async function workAtHead({ ports, request }: OnRequest, signal: AbortSignal): ReturnType<typeof land> {
  const { type, assignment, submission } = request;
  if (type === 'CANDIDATE') return land(ports, assignment, submission, signal);
  await (type === 'OPEN' ? openTask : catchUp)(ports, assignment, signal);
  return 'judged';
}

/**
 * The integrator: it alone moves the head. It lands the first candidate that has a passing trial on the present head, and
 * gives a trial to one that has none. Lanes are readied meanwhile.
 */
export const integratorMachine = setup({
  types: { input: {} as LandPorts, context: {} as IntegratorContext, events: {} as IntegratorRequest },
  actors: {
    workAtHead: step(workAtHead),
    tryCandidate: step(({ ports, request: { assignment, submission } }: OnRequest, signal) => {
      if (!submission) throw new Error('a task was to be tried that has no candidate');
      return tryCandidate(ports, assignment, submission, signal);
    }),
  },
  actions: {
    reply: enqueueActions(({ context, enqueue }, { slot, reply }: { slot: Slot; reply: IntegratorReply }) => {
      enqueue.sendTo(requestIn(context, slot).worker, reply);
      enqueue.assign({ [slot]: null, hasFaulted: context.hasFaulted || reply.type === 'FAULT' });
    }),
    takeNext: assign(({ context }) => {
      const next = nextRequest(context) ?? null;
      return { atHead: next, waiting: context.waiting.filter((request) => request !== next) };
    }),
    sendAllAway: enqueueActions(({ context, enqueue }) => {
      for (const { worker } of context.waiting) enqueue.sendTo(worker, { type: 'REASSIGNED' });
      enqueue.assign({ waiting: [] });
    }),
    enqueue: assign({ waiting: ({ context, event }) => [...context.waiting, event] }),
  },
}).createMachine({
  id: 'integrator',
  type: 'parallel',
  context: ({ input }) => ({ ports: input, waiting: [], atHead: null, onTrial: null, hasFaulted: false }),
  on: { OPEN: { actions: 'enqueue' }, CATCH_UP: { actions: 'enqueue' }, CANDIDATE: { actions: 'enqueue' } },
  states: {
    head: {
      initial: 'idle',
      states: {
        idle: {
          always: [
            { guard: ({ context }) => context.hasFaulted && context.waiting.length > 0, actions: 'sendAllAway' },
            { guard: ({ context }) => nextRequest(context) !== undefined, target: 'working', actions: 'takeNext' },
          ],
        },
        working: {
          description: 'It readies a lane, puts a candidate on top of the head, or lands one.',
          invoke: {
            src: 'workAtHead',
            input: ({ context }) => ({ ports: context.ports, request: requestIn(context, 'atHead') }),
            onDone: {
              target: 'idle',
              actions: enqueueActions(({ context, event: { output }, enqueue }) => {
                if (output === 'needsTrial') enqueue.assign({ atHead: null, onTrial: context.atHead });
                else enqueue({ type: 'reply', params: { slot: 'atHead', reply: { type: REPLY_TO[output] } } });
              }),
            },
            onError: {
              target: 'idle',
              actions: { type: 'reply', params: ({ event }) => fault('atHead', event.error) },
            },
          },
        },
      },
    },
    checks: {
      initial: 'idle',
      states: {
        idle: { always: { guard: ({ context }) => context.onTrial !== null, target: 'trying' } },
        trying: {
          invoke: {
            src: 'tryCandidate',
            input: ({ context }) => ({ ports: context.ports, request: requestIn(context, 'onTrial') }),
            onDone: {
              target: 'idle',
              actions: enqueueActions(({ context, event: { output }, enqueue }) => {
                if (output === 'passed')
                  enqueue.assign({ onTrial: null, waiting: [requestIn(context, 'onTrial'), ...context.waiting] });
                else enqueue({ type: 'reply', params: { slot: 'onTrial', reply: { type: REPLY_TO[output] } } });
              }),
            },
            onError: {
              target: 'idle',
              actions: { type: 'reply', params: ({ event }) => fault('onTrial', event.error) },
            },
          },
        },
      },
    },
  },
});
