import { assign, setup } from 'xstate';
import { activityOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { step } from '../steps.ts';
import type { SessionJob } from './job.ts';
import { chooseModel, type ModelChoice } from './limits.ts';
import type { SessionPorts } from './ports.ts';
import { runAgent } from './run-agent.ts';
import { endWait, timeLeftToWait } from './waits.ts';

interface SessionInput {
  ports: SessionPorts;
  job: SessionJob;
}

interface SessionContext extends SessionInput {
  choice: ModelChoice | null;
  /** `ended`: the agent replied, failed or timed out, and the log says which. `postponed`: its owner said not now. */
  outcome: 'ended' | 'postponed';
}

const keyOf = ({ job }: SessionContext): string | null => job.task?.key ?? null;

/** One session of any role. It owns the limits: it falls back to another model, or waits, and starts again. */
export const sessionMachine = setup({
  types: {
    input: {} as SessionInput,
    context: {} as SessionContext,
    events: {} as { type: 'WAIT_ENDED' | 'HALTING' },
    output: {} as SessionContext['outcome'],
  },
  actors: {
    askOwner: step((job: SessionJob) => job.mayStart()),
    chooseModel: step(({ ports, job }: SessionInput, signal) => chooseModel(ports, job, signal)),
    endWait: step(({ log, task }: { log: RunLog; task: string | null }) => endWait(log, task)),
    runAgent: step(({ ports, job, choice }: SessionInput & Pick<SessionContext, 'choice'>, signal) => {
      if (!choice) throw new Error('a session was started with no model chosen');
      return runAgent(ports, job, choice, signal);
    }),
    collect: step((job: SessionJob) => job.collect()),
  },
  guards: {
    isHalting: ({ context }) => context.ports.log.state.isHalting,
    metLimit: ({ context }) => activityOf(context.ports.log.state, keyOf(context)).limit !== null,
  },
  delays: { untilLimitEnds: ({ context }) => timeLeftToWait(context.ports, keyOf(context)) },
}).createMachine({
  id: 'session',
  context: ({ input }) => ({ ...input, choice: null, outcome: 'ended' }),
  initial: 'askingOwner',
  states: {
    askingOwner: {
      invoke: {
        src: 'askOwner',
        input: ({ context }) => context.job,
        onDone: [{ guard: ({ event }) => event.output, target: 'choosingModel' }, { target: 'postponed' }],
      },
    },
    choosingModel: {
      invoke: {
        src: 'chooseModel',
        input: ({ context: { ports, job } }) => ({ ports, job }),
        onDone: [
          { guard: ({ event }) => event.output === null, target: 'waiting' },
          { target: 'running', actions: assign({ choice: ({ event }) => event.output }) },
        ],
      },
    },
    waiting: {
      description: 'Every model has met a limit. The user may edit files meanwhile.',
      after: { untilLimitEnds: 'endingWait' },
      always: { guard: 'isHalting', target: 'askingOwner' },
      on: { WAIT_ENDED: 'askingOwner', HALTING: 'askingOwner' },
    },
    endingWait: {
      invoke: {
        src: 'endWait',
        input: ({ context }) => ({ log: context.ports.log, task: keyOf(context) }),
        onDone: 'askingOwner',
      },
    },
    running: {
      invoke: {
        src: 'runAgent',
        input: ({ context: { ports, job, choice } }) => ({ ports, job, choice }),
        onDone: 'collecting',
      },
    },
    collecting: {
      invoke: {
        src: 'collect',
        input: ({ context }) => context.job,
        onDone: [{ guard: 'metLimit', target: 'askingOwner' }, { target: 'ended' }],
      },
    },
    ended: { type: 'final' },
    postponed: { type: 'final', entry: assign({ outcome: 'postponed' }) },
  },
  output: ({ context }) => context.outcome,
});
