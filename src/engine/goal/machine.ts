import { setup } from 'xstate';
import { sessionMachine } from '../session/machine.ts';
import { type StepTracker, step, wholeContext } from '../steps.ts';
import { nextPlanningStep, planningJob, preparePlanning } from './planning.ts';
import type { GoalServices } from './ports.ts';

interface PlannerContext {
  services: GoalServices;
  steps: StepTracker;
}

/** The planner: it runs the session of one phase after another, until the gate has passed the plan. */
export const plannerMachine = setup({
  types: {
    input: {} as GoalServices,
    context: {} as PlannerContext,
    events: {} as { type: 'RESUME' } | { type: 'ANSWERED' },
  },
  actors: {
    session: sessionMachine,
    prepare: step(({ services }: PlannerContext, signal) => preparePlanning(services, signal)),
    judge: step(({ services }: PlannerContext) => nextPlanningStep(services)),
    logAwaiting: step(({ services }: PlannerContext) => services.log.record({ type: 'run.awaiting' })),
    logPause: step(({ services }: PlannerContext) => services.log.record({ type: 'run.paused' })),
    logResume: step(({ services }: PlannerContext) => services.log.record({ type: 'run.unpaused' })),
  },
}).createMachine({
  id: 'planner',
  context: ({ input }) => ({ services: input, steps: input.steps }),
  initial: 'preparing',
  states: {
    preparing: { invoke: { src: 'prepare', input: wholeContext, onDone: 'judging' } },
    judging: {
      description: 'The last session moves the plan on a phase, sends it back, or has to be made again.',
      invoke: {
        src: 'judge',
        input: wholeContext,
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
        input: ({ context: { services } }) => ({ services, job: planningJob(services), tree: null }),
        onDone: 'judging',
      },
    },
    awaitingAnswer: { invoke: { src: 'logAwaiting', input: wholeContext }, on: { ANSWERED: 'judging' } },
    paused: { invoke: { src: 'logPause', input: wholeContext }, on: { RESUME: 'unpausing' } },
    unpausing: { invoke: { src: 'logResume', input: wholeContext, onDone: 'judging' } },
    written: { type: 'final' },
  },
});
