import { assign, type ErrorActorEvent, enqueueActions, forwardTo, fromPromise, not, setup } from 'xstate';
import { auditJob } from '../goal/audit.ts';
import { plannerMachine } from '../goal/machine.ts';
import { LaneIntegrator } from '../land/integrator.ts';
import { logging, logStep } from '../log/run-log.ts';
import type { TaskRecord } from '../log/state.ts';
import { reopenTasks } from '../manage/undo.ts';
import { sessionMachine } from '../session/machine.ts';
import { step, stopSteps } from '../steps.ts';
import type { Assignment } from '../task/assignment.ts';
import { workerMachine } from '../task/machine.ts';
import type { Integrator, WorkerEnded, WorkerReport } from '../task/messages.ts';
import { classifyJob } from './classify.ts';
import { type Ending, finish, windDown } from './ending.ts';
import { setTasksAside } from './obstacles.ts';
import type { RunPorts } from './ports.ts';
import { prepare } from './prepare.ts';
import { recover } from './recover.ts';
import { afterStarting, afterWorkerEnded, EMPTY_SCHEDULE, planNext, type Schedule } from './schedule.ts';

export type RunMessage =
  | { type: 'STOP' }
  | { type: 'SKIP'; task: string }
  | { type: 'RESUME' }
  | { type: 'CHECKLIST_DECIDED' }
  | { type: 'ANSWERED' }
  /** A redo or an undo has been accepted. */
  | { type: 'REOPEN' }
  | { type: 'ADDED' }
  | { type: 'WAIT_ENDED'; task: string }
  /** Something went wrong outside any step. */
  | { type: 'FAULT'; error: unknown };

interface RunInput {
  ports: RunPorts;
  /** The id of the previous launch, if it was killed. */
  killedLaunch: string | null;
  /** Told of a fault that does not decide how the run ends. */
  reportFault(error: unknown): void;
}

interface RunContext extends RunInput, Schedule {
  integrator: Integrator;
  ending: Ending;
  toSetAside: TaskRecord[];
}

function haltOnError({ event }: { event: { error: unknown } }): Ending {
  return { outcome: 'halted', error: event.error, task: null };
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
    planner: plannerMachine,
    worker: workerMachine,
    session: sessionMachine,
    recover: step(({ ports, killedLaunch }: Pick<RunInput, 'ports' | 'killedLaunch'>) => recover(ports, killedLaunch)),
    prepare: step(prepare),
    planNext: step(({ ports, schedule }: { ports: RunPorts; schedule: Schedule }) => planNext(ports, schedule)),
    logStep,
    reopenTasks: step((ports: RunPorts, signal) => reopenTasks(ports, signal)),
    setTasksAside: step(({ ports, tasks }: { ports: RunPorts; tasks: TaskRecord[] }) => setTasksAside(ports, tasks)),
    finish: step(({ ports, scope }: { ports: RunPorts; scope: string | null }, signal) => finish(ports, scope, signal)),
    windDown: fromPromise<Ending, Pick<RunContext, 'ports' | 'ending' | 'reportFault'>>(async ({ input, system }) => {
      await stopSteps(system);
      return windDown(input.ports, input.ending, input.reportFault);
    }),
  },
  guards: {
    hasGoal: ({ context }) => Boolean(context.ports.log.state.started?.goal),
    isAnyWorking: ({ context }) => context.working.length > 0,
    isPauseRequested: ({ context }) => context.ports.log.state.pauseRequested,
  },
  actions: {
    startWorkers: enqueueActions(({ context, enqueue, self }, assignments: Assignment[]) => {
      const { ports, integrator } = context;
      for (const assignment of assignments) {
        const input = { ports, assignment, integrator, coordinator: self };
        enqueue.spawnChild('worker', { id: workerId(assignment.item.key), input });
      }
      enqueue.assign(afterStarting(context, assignments));
    }),
    dismissWorker: enqueueActions(({ context, enqueue }, ended: WorkerEnded) => {
      enqueue.stopChild(workerId(ended.task));
      enqueue.assign(afterWorkerEnded(context.ports.log, context, ended));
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
    integrator: new LaneIntegrator(input.ports),
    ending: { outcome: 'completed' },
    toSetAside: [],
  }),
  initial: 'working',
  states: {
    working: {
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
        FAULT: { target: 'stopping', actions: { type: 'endWith', params: haltOnError } },
        'xstate.error.actor.*': { target: 'stopping', actions: { type: 'endWith', params: haltOnError } },
      },
      initial: 'starting',
      states: {
        starting: { always: [{ guard: 'hasGoal', target: 'planning' }, { target: 'recovering' }] },
        planning: {
          description: 'The run writes its checklist, and ends. Another run works through that.',
          invoke: { id: 'planner', src: 'planner', input: ({ context }) => context.ports, onDone: '#run.ended' },
          on: { RESUME: { actions: forwardTo('planner') }, ANSWERED: { actions: forwardTo('planner') } },
        },
        recovering: {
          invoke: {
            src: 'recover',
            input: ({ context: { ports, killedLaunch } }) => ({ ports, killedLaunch }),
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
            input: ({ context }) => context.ports,
            onDone: { target: 'scheduling', actions: assign({ scope: ({ event }) => event.output.scope }) },
          },
        },
        scheduling: {
          invoke: {
            src: 'planNext',
            input: ({ context: { ports, working, scope, wording, awaitingKinds } }) => ({
              ports,
              schedule: { working, scope, wording, awaitingKinds },
            }),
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
            onError: { target: 'halting', actions: { type: 'endWith', params: haltOnError } },
          },
        },
        supervising: {
          description: 'Workers are at work. When one ends, or something that held tasks back is gone, more may start.',
          on: { RESUME: 'scheduling', CHECKLIST_DECIDED: 'scheduling', ANSWERED: 'scheduling', ADDED: 'scheduling' },
        },
        halting: {
          description:
            'The other lanes finish the sessions that they are in, and start no more. The first halt stands.',
          always: { guard: not('isAnyWorking'), target: '#run.stopping' },
          invoke: { src: 'logStep', input: logging('run.halting'), onDone: { actions: 'tellWorkersOfHalt' } },
          on: {
            STOP: '#run.stopping',
            WORKER_ENDED: { actions: { type: 'dismissWorker', params: ({ event }) => event } },
            WORKER_HALTED: { actions: { type: 'dismissHaltedWorker', params: ({ event }) => event.task } },
          },
        },
        classifying: {
          description: 'A session that sees only the checklist says what kind of work each task is.',
          invoke: {
            src: 'session',
            input: ({ context: { ports, awaitingKinds } }) => ({
              ports,
              job: classifyJob(ports, awaitingKinds[0] ?? null),
            }),
            onDone: 'scheduling',
          },
        },
        reopening: {
          description: 'No agent is at work, so finished tasks can be redone and undone.',
          invoke: { src: 'reopenTasks', input: ({ context }) => context.ports, onDone: 'scheduling' },
        },
        settingAside: {
          invoke: {
            src: 'setTasksAside',
            input: ({ context: { ports, toSetAside } }) => ({ ports, tasks: toSetAside }),
            onDone: 'scheduling',
          },
        },
        awaitingAnswer: {
          description: 'Nothing can be done until the person answers a question.',
          entry: assign({ wording: {} }),
          invoke: { src: 'logStep', input: logging('run.awaiting') },
          on: { ANSWERED: 'scheduling', REOPEN: 'scheduling', RESUME: 'scheduling', ADDED: 'scheduling' },
        },
        awaitingDecision: { on: { CHECKLIST_DECIDED: 'scheduling' } },
        pausing: { invoke: { src: 'logStep', input: logging('run.paused'), onDone: 'paused' } },
        paused: {
          description: "No agent is running, so the files and the wording of the tasks are the user's to change.",
          entry: assign({ wording: {} }),
          on: { RESUME: 'unpausing', REOPEN: 'reopeningWhilePaused' },
        },
        reopeningWhilePaused: {
          invoke: {
            src: 'reopenTasks',
            input: ({ context }) => context.ports,
            onDone: [{ guard: 'isPauseRequested', target: 'paused' }, { target: 'unpausing' }],
          },
        },
        unpausing: { invoke: { src: 'logStep', input: logging('run.unpaused'), onDone: 'scheduling' } },
        auditing: {
          description: 'A session holds the result against the requirements, and may add tasks.',
          invoke: {
            src: 'session',
            input: ({ context: { ports } }) => ({ ports, job: auditJob(ports) }),
            onDone: 'scheduling',
          },
        },
        finishing: {
          invoke: {
            src: 'finish',
            input: ({ context: { ports, scope } }) => ({ ports, scope }),
            onDone: [
              { guard: ({ event }) => event.output === 'goOn', target: 'scheduling' },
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
        input: ({ context: { ports, ending, reportFault } }) => ({ ports, ending, reportFault }),
        onDone: { target: 'ended', actions: { type: 'endWith', params: ({ event }) => event.output } },
      },
    },
    ended: { type: 'final' },
  },
  output: ({ context }) => context.ending,
});
