import { assign, type ErrorActorEvent, enqueueActions, sendTo, setup } from 'xstate';
import { taskOf } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { type StepTracker, step, wholeContext } from '../steps.ts';
import type { Assignment } from '../task/assignment.ts';
import type { IntegrationOutcome, IntegratorRequest } from '../task/messages.ts';
import { attemptUnderWay } from '../task/progress.ts';
import { checkCandidate } from './check-candidate.ts';
import { tickAndCommit } from './complete.ts';
import { openTask } from './open-task.ts';
import { catchUp, placeOnHead } from './place.ts';
import type { IntegratorServices, StepResult } from './ports.ts';
import { recordVerdict } from './record-verdict.ts';

interface IntegratorContext {
  services: IntegratorServices;
  steps: StepTracker;
  /** The first request is the one being worked on. */
  queue: IntegratorRequest[];
  /** The content of that request's workspace, or null if something may have changed it. */
  tree: string | null;
}

type Step<Outcome> = (
  services: IntegratorServices,
  assignment: Assignment,
  tree: string | null,
  signal: AbortSignal,
) => Promise<StepResult<Outcome>>;

function firstRequest({ queue: [request] }: IntegratorContext): IntegratorRequest {
  if (!request) throw new Error('the integrator has no request to work on');
  return request;
}

const recordOf = (context: IntegratorContext): TaskRecord =>
  taskOf(context.services.log.state, firstRequest(context).assignment.item.key);

const requestStep = <Outcome>(action: Step<Outcome>) =>
  step((context: IntegratorContext, signal) =>
    action(context.services, firstRequest(context).assignment, context.tree, signal),
  );

/** A guard on the outcome of the step that has just ended. */
const outcomeIs =
  <Outcome extends string>(outcome: Outcome) =>
  ({ event }: { event: { output: StepResult<string> } }): boolean =>
    event.output.outcome === outcome;

/** The integrator: it alone moves the head, and it takes one request at a time. */
export const integratorMachine = setup({
  types: {
    input: {} as IntegratorServices,
    context: {} as IntegratorContext,
    events: {} as IntegratorRequest | ErrorActorEvent,
  },
  actors: {
    letOthersAsk: step(({ services }: IntegratorContext) => services.clock.nextTurn()),
    openTask: requestStep(openTask),
    catchUp: requestStep(catchUp),
    placeOnHead: requestStep(placeOnHead),
    checkCandidate: requestStep(checkCandidate),
    recordVerdict: requestStep(recordVerdict),
    completeTask: requestStep(tickAndCommit),
  },
  actions: {
    enqueue: assign({
      queue: ({ context, event }) => ('worker' in event ? [...context.queue, event] : context.queue),
    }),
    takeResult: assign({ tree: ({ event }) => (event as unknown as { output: StepResult<string> }).output.tree }),
    reply: enqueueActions(({ context, enqueue }, type: IntegrationOutcome) =>
      enqueue.sendTo(firstRequest(context).worker, { type, tree: context.tree }),
    ),
    putOpeningsFirst: assign({
      queue: ({ context: { queue } }) => [
        ...queue.filter(({ type }) => type !== 'CANDIDATE'),
        ...queue.filter(({ type }) => type === 'CANDIDATE'),
      ],
    }),
    sendRestAway: enqueueActions(({ context, enqueue }) => {
      for (const { worker } of context.queue.slice(1)) enqueue.sendTo(worker, { type: 'REASSIGNED', tree: null });
      enqueue.assign({ queue: context.queue.slice(0, 1) });
    }),
    replyWithFault: sendTo(
      ({ context }) => firstRequest(context).worker,
      ({ event }) => ({ type: 'FAULT', error: 'error' in event ? event.error : undefined }),
    ),
  },
  guards: {
    isVerified: ({ context }) => recordOf(context).state === 'verified',
    isChecked: ({ context }) => attemptUnderWay(recordOf(context)).checked !== null,
  },
}).createMachine({
  id: 'integrator',
  context: ({ input }) => ({ services: input, steps: input.steps, queue: [], tree: null }),
  initial: 'idle',
  on: {
    OPEN: { actions: 'enqueue' },
    CATCH_UP: { actions: 'enqueue' },
    CANDIDATE: { actions: 'enqueue' },
    'xstate.error.actor.*': { target: '.faulted', actions: 'replyWithFault' },
  },
  states: {
    idle: { always: { guard: ({ context }) => context.queue.length > 0, target: 'starting' } },
    starting: {
      description: 'Readying a lane is quick and puts an agent to work, so it comes before any candidate.',
      entry: ['putOpeningsFirst', assign({ tree: ({ context }) => firstRequest(context).tree })],
      always: [
        { guard: ({ context }) => firstRequest(context).type === 'OPEN', target: 'opening' },
        { guard: ({ context }) => firstRequest(context).type === 'CATCH_UP', target: 'catchingUp' },
        { guard: 'isVerified', target: 'committing' },
        { target: 'placing' },
      ],
    },
    opening: {
      invoke: {
        src: 'openTask',
        input: wholeContext,
        onDone: { target: 'replied', actions: ['takeResult', { type: 'reply', params: 'OPENED' }] },
      },
    },
    catchingUp: {
      invoke: {
        src: 'catchUp',
        input: wholeContext,
        onDone: { target: 'replied', actions: ['takeResult', { type: 'reply', params: 'OPENED' }] },
      },
    },
    placing: {
      description: "If the head has moved since the task began, the head's changes are brought into its workspace.",
      invoke: {
        src: 'placeOnHead',
        input: wholeContext,
        onDone: [
          { guard: outcomeIs('conflict'), target: 'refusing' },
          { guard: 'isChecked', target: 'recordingVerdict', actions: 'takeResult' },
          { target: 'runningChecks', actions: 'takeResult' },
        ],
      },
    },
    runningChecks: {
      invoke: {
        src: 'checkCandidate',
        input: wholeContext,
        onDone: [
          { guard: outcomeIs('failed'), target: 'refusing' },
          { guard: outcomeIs('needsKind'), target: 'replied', actions: { type: 'reply', params: 'NEEDS_KIND' } },
          { guard: outcomeIs('stale'), target: 'sendingBack', actions: 'takeResult' },
          {
            guard: outcomeIs('needsReview'),
            target: 'replied',
            actions: ['takeResult', { type: 'reply', params: 'NEEDS_REVIEW' }],
          },
          { target: 'recordingVerdict', actions: 'takeResult' },
        ],
      },
    },
    recordingVerdict: {
      invoke: {
        src: 'recordVerdict',
        input: wholeContext,
        onDone: [
          { guard: outcomeIs('stale'), target: 'sendingBack', actions: 'takeResult' },
          { guard: outcomeIs('reassigned'), target: 'replied', actions: { type: 'reply', params: 'REASSIGNED' } },
          { target: 'committing', actions: 'takeResult' },
        ],
      },
    },
    committing: {
      invoke: {
        src: 'completeTask',
        input: wholeContext,
        onDone: [
          { guard: outcomeIs('refused'), target: 'refusing' },
          { guard: outcomeIs('stale'), target: 'sendingBack', actions: 'takeResult' },
          { target: 'replied', actions: ['takeResult', { type: 'reply', params: 'COMPLETED' }] },
        ],
      },
    },
    refusing: { entry: { type: 'reply', params: 'ATTEMPT_FAILED' }, always: 'replied' },
    sendingBack: {
      description: 'Files changed while they were judged or committed, so the worker has them judged again.',
      entry: { type: 'reply', params: 'STALE' },
      always: 'replied',
    },
    replied: {
      entry: assign({ queue: ({ context }) => context.queue.slice(1) }),
      always: [{ guard: ({ context }) => context.queue.length > 0, target: 'yielding' }, { target: 'idle' }],
    },
    yielding: {
      description: 'The lane that has just been answered may ask to be readied for its next task.',
      invoke: { src: 'letOthersAsk', input: wholeContext, onDone: 'idle' },
    },
    faulted: {
      description: 'The head may be half changed, so nothing more is taken. The run is about to halt.',
      always: { guard: ({ context }) => context.queue.length > 1, actions: 'sendRestAway' },
    },
  },
});
