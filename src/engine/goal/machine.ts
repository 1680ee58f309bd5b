import { setup } from 'xstate';
import { logging, logStep } from '../log/run-log.ts';
import { sessionMachine } from '../session/machine.ts';
import { step } from '../steps.ts';
import { nextPlanningStep, planningJob, preparePlanning } from './planning.ts';
import type { GoalPorts } from './ports.ts';

/** The planner: it runs the session of one phase after another, until the gate has passed the plan. */
export const plannerMachine = setup({
  types: {
    input: {} as GoalPorts,
    context: {} as { ports: GoalPorts },
    events: {} as { type: 'RESUME' } | { type: 'ANSWERED' },
  },
  actors: {
    session: sessionMachine,
    prepare: step(preparePlanning),
    judge: step(nextPlanningStep),
    logStep,
  },
}).createMachine({
  id: 'planner',
  context: ({ input }) => ({ ports: input }),
  initial: 'preparing',
  states: {
    preparing: { invoke: { src: 'prepare', input: ({ context }) => context.ports, onDone: 'judging' } },
    judging: {
      description: 'The last session moves the plan on a phase, sends it back, or has to be made again.',
      invoke: {
        src: 'judge',
        input: ({ context }) => context.ports,
        onDone: [
          { guard: ({ event }) => event.output === 'done', target: 'written' },
          { guard: ({ event }) => event.output === 'awaitAnswer', target: 'awaitingAnswer' },
          { guard: ({ event }) => event.output === 'pause', target: 'paused' },
          { target: 'inSession' },
        ],
      },
    },
    inSession: {
      invoke: {
        src: 'session',
        input: ({ context: { ports } }) => ({ ports, job: planningJob(ports) }),
        onDone: 'judging',
      },
    },
    awaitingAnswer: { invoke: { src: 'logStep', input: logging('run.awaiting') }, on: { ANSWERED: 'judging' } },
    paused: { invoke: { src: 'logStep', input: logging('run.paused') }, on: { RESUME: 'unpausing' } },
    unpausing: { invoke: { src: 'logStep', input: logging('run.unpaused'), onDone: 'judging' } },
    written: { type: 'final' },
  },
});
