import { assign, type ErrorActorEvent, enqueueActions, forwardTo, fromPromise, not, setup } from 'xstate';
import { auditJob } from '../goal/audit.ts';
import { plannerMachine } from '../goal/machine.ts';
import { integratorMachine } from '../land/machine.ts';
import type { TaskRecord } from '../log/state.ts';
import { sessionMachine } from '../session/machine.ts';
import { type StepTracker, step, wholeContext } from '../steps.ts';
import type { Assignment } from '../task/assignment.ts';
import { workerMachine } from '../task/machine.ts';
import type { WorkerEnded, WorkerReport } from '../task/messages.ts';
import { classifyJob } from './classify.ts';
import { finish } from './finish.ts';
import { setTasksAside } from './make-way.ts';
import type { RunServices } from './options.ts';
import { prepare } from './prepare.ts';
import { recover } from './recover.ts';
import { reopenTasks } from './reopen.ts';
import { afterStarting, afterWorkerEnded, EMPTY_SCHEDULE, planNext, type Schedule } from './schedule.ts';
import { type Ending, windDown } from './wind-down.ts';

export type RunMessage =
  | { type: 'STOP' }
  | { type: 'SKIP'; task: string }
  | { type: 'RESUME' }
  | { type: 'CHECKLIST_DECIDED' }
  | { type: 'ANSWERED' }
  /** A redo or an undo has been accepted. */
  | { type: 'REOPEN' }
  | { type: 'WAIT_ENDED'; task: string }
  /** Something went wrong outside any step. */
  | { type: 'FAULT'; error: unknown };

interface RunInput {
  services: RunServices;
  /** The id of the previous launch, if it was killed. */
  killedLaunch: string | null;
  /** Told of a fault that does not decide how the run ends. */
  reportFault(error: unknown): void;
}

interface RunContext extends RunInput, Schedule {
  steps: StepTracker;
  ending: Ending;
  toSetAside: TaskRecord[];
}

const workerId = (task: string): string => `worker:${task}`;

/** The coordinator: it recovers, hands tasks to workers, takes commands, and ends the launch in good order. */
export const runMachine = setup({
  types: {
    input: {} as RunInput,
    context: {} as RunContext,
    events: {} as RunMessage | WorkerReport | ErrorActorEvent,
    output: {} as Ending,
  },
  actors: {
    integrator: integratorMachine,
    planner: plannerMachine,
    worker: workerMachine,
    session: sessionMachine,
    recover: step(({ services, killedLaunch }: RunContext) => recover(services, killedLaunch)),
    prepare: step(({ services }: RunContext, signal) => prepare(services, signal)),
    planNext: step((context: RunContext) => planNext(context.services, context)),
    logPause: step(({ services }: RunContext) => services.log.record({ type: 'run.paused' })),
    logHalting: step(({ services }: RunContext) => services.log.record({ type: 'run.halting' })),
    logResume: step(({ services }: RunContext) => services.log.record({ type: 'run.unpaused' })),
    logAwaiting: step(({ services }: RunContext) => services.log.record({ type: 'run.awaiting' })),
    reopenTasks: step(({ services }: RunContext, signal) => reopenTasks(services, signal)),
    setTasksAside: step(({ services, toSetAside }: RunContext) => setTasksAside(services, toSetAside)),
    finish: step((context: RunContext, signal) => finish(context.services, context, signal)),
    windDown: fromPromise<Ending, RunContext>(({ input }) => windDown(input.services, input.ending, input.reportFault)),
  },
  guards: {
    hasGoal: ({ context }) => Boolean(context.services.log.state.started?.goal),
    isAnyWorking: ({ context }) => context.working.length > 0,
    isPauseRequested: ({ context }) => context.services.log.state.pauseRequested,
  },
  actions: {
    startWorkers: enqueueActions(({ context, enqueue, self }, assignments: Assignment[]) => {
      const { services, headTree } = context;
      const integrator = self.system.get('integrator');
      for (const assignment of assignments) {
        const tree = assignment.workspace === services.head ? headTree : null;
        const input = { services, assignment, integrator, coordinator: self, tree };
        enqueue.spawnChild('worker', { id: workerId(assignment.item.key), input });
      }
      enqueue.assign(afterStarting(context, assignments));
    }),
    dismissWorker: enqueueActions(({ context, enqueue }, ended: WorkerEnded) => {
      enqueue.stopChild(workerId(ended.task));
      enqueue.assign(afterWorkerEnded(context.services, context, ended));
    }),
    dismissHaltedWorker: enqueueActions(({ context, enqueue }, task: string) => {
      enqueue.stopChild(workerId(task));
      enqueue.assign({ working: context.working.filter(({ item }) => item.key !== task) });
    }),
    tellWorkersOfHalt: enqueueActions(({ context, enqueue }) => {
      for (const { item } of context.working) enqueue.sendTo(workerId(item.key), { type: 'HALTING' });
    }),
    stopWorkers: enqueueActions(({ context, enqueue }) => {
      for (const { item } of context.working) enqueue.stopChild(workerId(item.key));
    }),
    endWith: assign({ ending: (_, ending: Ending) => ending }),
  },
}).createMachine({
  id: 'run',
  context: ({ input }) => ({
    ...input,
    ...EMPTY_SCHEDULE,
    steps: input.services.steps,
    ending: { outcome: 'completed' },
    toSetAside: [],
  }),
  initial: 'working',
  states: {
    working: {
      invoke: { src: 'integrator', systemId: 'integrator', input: ({ context }) => context.services },
      exit: 'stopWorkers',
      on: {
        STOP: { target: 'stopping', actions: { type: 'endWith', params: { outcome: 'stopped' } } },
        SKIP: {
          target: 'stopping',
          actions: { type: 'endWith', params: ({ event }) => ({ outcome: 'skipped', task: event.task }) },
        },
        WORKER_ENDED: { target: '.scheduling', actions: { type: 'dismissWorker', params: ({ event }) => event } },
        WORKER_HALTED: {
          target: '.halting',
          actions: [
            { type: 'dismissHaltedWorker', params: ({ event }) => event.task },
            { type: 'endWith', params: ({ event }) => ({ outcome: 'halted', error: event.error, task: event.task }) },
          ],
        },
        WAIT_ENDED: { actions: forwardTo(({ event }) => workerId(event.task)) },
        FAULT: {
          target: 'stopping',
          actions: { type: 'endWith', params: ({ event }) => ({ outcome: 'halted', error: event.error, task: null }) },
        },
        'xstate.error.actor.*': {
          target: 'stopping',
          actions: { type: 'endWith', params: ({ event }) => ({ outcome: 'halted', error: event.error, task: null }) },
        },
      },
      initial: 'starting',
      states: {
        starting: { always: [{ guard: 'hasGoal', target: 'planning' }, { target: 'recovering' }] },
        planning: {
          description: 'The run writes its checklist, and ends. Another run works through that.',
          invoke: { id: 'planner', src: 'planner', input: ({ context }) => context.services, onDone: '#run.ended' },
          on: { RESUME: { actions: forwardTo('planner') }, ANSWERED: { actions: forwardTo('planner') } },
        },
        recovering: {
          invoke: {
            src: 'recover',
            input: wholeContext,
            onDone: [
              {
                guard: ({ event }) => event.output === 'settingsRestored',
                target: '#run.ended',
                actions: { type: 'endWith', params: { outcome: 'relaunch' } },
              },
              { target: 'preparing' },
            ],
          },
        },
        preparing: {
          invoke: {
            src: 'prepare',
            input: wholeContext,
            onDone: { target: 'scheduling', actions: assign({ scope: ({ event }) => event.output.scope }) },
          },
        },
        scheduling: {
          invoke: {
            src: 'planNext',
            input: wholeContext,
            onDone: [
              { guard: ({ event }) => event.output.next === 'finish', target: 'finishing' },
              { guard: ({ event }) => event.output.next === 'pause', target: 'pausing' },
              { guard: ({ event }) => event.output.next === 'ask', target: 'awaitingDecision' },
              { guard: ({ event }) => event.output.next === 'classify', target: 'classifying' },
              { guard: ({ event }) => event.output.next === 'reopen', target: 'reopening' },
              { guard: ({ event }) => event.output.next === 'awaitAnswer', target: 'awaitingAnswer' },
              {
                guard: ({ event }) => event.output.next === 'setAside',
                target: 'settingAside',
                actions: assign({ toSetAside: ({ event }) => event.output.toSetAside ?? [] }),
              },
              { target: 'supervising', actions: { type: 'startWorkers', params: ({ event }) => event.output.start } },
            ],
            onError: {
              target: 'halting',
              actions: {
                type: 'endWith',
                params: ({ event }) => ({ outcome: 'halted', error: event.error, task: null }),
              },
            },
          },
        },
        supervising: {
          description: 'Workers are at work. When one ends, or something that held tasks back is gone, more may start.',
          on: { RESUME: 'scheduling', CHECKLIST_DECIDED: 'scheduling', ANSWERED: 'scheduling' },
        },
        halting: {
          description:
            'The other lanes finish the sessions that they are in, and start no more. The first halt stands.',
          always: { guard: not('isAnyWorking'), target: '#run.stopping' },
          invoke: { src: 'logHalting', input: wholeContext, onDone: { actions: 'tellWorkersOfHalt' } },
          on: {
            STOP: '#run.stopping',
            WORKER_ENDED: { actions: { type: 'dismissWorker', params: ({ event }) => event } },
            WORKER_HALTED: { actions: { type: 'dismissHaltedWorker', params: ({ event }) => event.task } },
          },
        },
        classifying: {
          description: 'A session that sees only the checklist says what kind of work each task is.',
          entry: assign({ headTree: null }),
          invoke: {
            src: 'session',
            input: ({ context: { services, awaitingKinds } }) => ({
              services,
              job: classifyJob(services, awaitingKinds[0] ?? null),
              tree: null,
            }),
            onDone: 'scheduling',
          },
        },
        reopening: {
          description: 'No agent is at work, so finished tasks can be redone and undone.',
          entry: assign({ headTree: null }),
          invoke: { src: 'reopenTasks', input: wholeContext, onDone: 'scheduling' },
        },
        settingAside: {
          entry: assign({ headTree: null }),
          invoke: { src: 'setTasksAside', input: wholeContext, onDone: 'scheduling' },
        },
        awaitingAnswer: {
          description: 'Nothing can be done until the person answers a question.',
          entry: assign({ headTree: null, wording: {} }),
          invoke: { src: 'logAwaiting', input: wholeContext },
          on: { ANSWERED: 'scheduling', REOPEN: 'scheduling', RESUME: 'scheduling' },
        },
        awaitingDecision: { entry: assign({ headTree: null }), on: { CHECKLIST_DECIDED: 'scheduling' } },
        pausing: { invoke: { src: 'logPause', input: wholeContext, onDone: 'paused' } },
        paused: {
          description: "No agent is running, so the files and the wording of the tasks are the user's to change.",
          entry: assign({ headTree: null, wording: {} }),
          on: { RESUME: 'unpausing', REOPEN: 'reopeningWhilePaused' },
        },
        reopeningWhilePaused: {
          invoke: {
            src: 'reopenTasks',
            input: wholeContext,
            onDone: [{ guard: 'isPauseRequested', target: 'paused' }, { target: 'unpausing' }],
          },
        },
        unpausing: { invoke: { src: 'logResume', input: wholeContext, onDone: 'scheduling' } },
        auditing: {
          description: 'A session holds the result against the requirements, and may add tasks.',
          entry: assign({ headTree: null }),
          invoke: {
            src: 'session',
            input: ({ context: { services } }) => ({ services, job: auditJob(services), tree: null }),
            onDone: 'scheduling',
          },
        },
        finishing: {
          invoke: {
            src: 'finish',
            input: wholeContext,
            onDone: [
              { guard: ({ event }) => event.output === 'reopen', target: 'scheduling' },
              { guard: ({ event }) => event.output === 'pause', target: 'pausing' },
              { guard: ({ event }) => event.output === 'audit', target: 'auditing' },
              { target: '#run.ended' },
            ],
          },
        },
      },
    },
    stopping: {
      description: 'Waits until every process is dead, and accounts for the sessions that were cut short.',
      invoke: {
        src: 'windDown',
        input: wholeContext,
        onDone: { target: 'ended', actions: { type: 'endWith', params: ({ event }) => event.output } },
      },
    },
    ended: { type: 'final' },
  },
  output: ({ context }) => context.ending,
});
