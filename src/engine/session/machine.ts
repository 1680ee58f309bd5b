import { assign, setup } from 'xstate';
import { activityOf } from '../log/queries.ts';
import { type StepTracker, step, wholeContext } from '../steps.ts';
import type { SessionJob, SessionServices } from './job.ts';
import { chooseModel, type ModelChoice } from './limits.ts';
import { runAgent } from './run-agent.ts';
import { endWait, timeLeftToWait } from './waits.ts';

interface SessionInput {
  services: SessionServices;
  job: SessionJob;
  /** The workspace's content, or null if something may have changed it since it was last looked at. */
  tree: string | null;
}

interface SessionContext extends SessionInput {
  steps: StepTracker;
  choice: ModelChoice | null;
  wasPostponed: boolean;
}

/** `ended`: the agent replied, failed or timed out, and the log says which. `postponed`: its owner said not now. */
export type SessionOutput = { outcome: 'ended' | 'postponed'; tree: string | null };

const keyOf = ({ job }: SessionContext): string | null => job.task?.key ?? null;

/** One session of any role. It owns the limits: it falls back to another model, or waits, and starts again. */
export const sessionMachine = setup({
  types: {
    input: {} as SessionInput,
    context: {} as SessionContext,
    events: {} as { type: 'WAIT_ENDED' | 'HALTING' },
    output: {} as SessionOutput,
  },
  actors: {
    askOwner: step(({ job }: SessionContext) => job.mayStart()),
    chooseModel: step(({ services, job }: SessionContext, signal) => chooseModel(services, job, signal)),
    endWait: step((context: SessionContext) => endWait(context.services.log, keyOf(context))),
    runAgent: step(({ services, job, choice, tree }: SessionContext, signal) => {
      if (!choice) throw new Error('a session was started with no model chosen');
      return runAgent(services, job, choice, tree, signal);
    }),
    collect: step(({ job }: SessionContext) => job.collect()),
  },
  guards: {
    isHalting: ({ context }) => context.services.log.state.isHalting,
    metLimit: ({ context }) => activityOf(context.services.log.state, keyOf(context)).limit !== null,
  },
  delays: {
    untilLimitEnds: ({ context }) => timeLeftToWait(context.services, keyOf(context)),
  },
}).createMachine({
  id: 'session',
  context: ({ input }) => ({ ...input, steps: input.services.steps, choice: null, wasPostponed: false }),
  initial: 'askingOwner',
  states: {
    askingOwner: {
      invoke: {
        src: 'askOwner',
        input: wholeContext,
        onDone: [
          { guard: ({ event }) => event.output, target: 'choosingModel' },
          { target: 'postponed', actions: assign({ wasPostponed: true }) },
        ],
      },
    },
    choosingModel: {
      invoke: {
        src: 'chooseModel',
        input: wholeContext,
        onDone: [
          { guard: ({ event }) => event.output === null, target: 'waiting' },
          { target: 'running', actions: assign({ choice: ({ event }) => event.output }) },
        ],
      },
    },
    waiting: {
      description: 'Every model has met a limit. The user may edit files meanwhile.',
      entry: assign({ tree: null }),
      after: { untilLimitEnds: 'endingWait' },
      always: { guard: 'isHalting', target: 'askingOwner' },
      on: { WAIT_ENDED: 'askingOwner', HALTING: 'askingOwner' },
    },
    endingWait: { invoke: { src: 'endWait', input: wholeContext, onDone: 'askingOwner' } },
    running: { invoke: { src: 'runAgent', input: wholeContext, onDone: 'collecting' } },
    collecting: {
      invoke: {
        src: 'collect',
        input: wholeContext,
        onDone: [
          { guard: 'metLimit', target: 'askingOwner', actions: assign({ tree: ({ event }) => event.output }) },
          { target: 'ended', actions: assign({ tree: ({ event }) => event.output }) },
        ],
      },
    },
    ended: { type: 'final' },
    postponed: { type: 'final' },
  },
  output: ({ context }) => ({ outcome: context.wasPostponed ? 'postponed' : 'ended', tree: context.tree }),
});
