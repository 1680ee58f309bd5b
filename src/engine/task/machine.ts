import { assign, type ErrorActorEvent, forwardTo, sendTo, setup } from 'xstate';
import { attemptUnderWay, taskOf } from '../log/queries.ts';
import { stageOf, type TaskStage } from '../log/stage.ts';
import type { TaskRecord } from '../log/state.ts';
import { sessionMachine } from '../session/machine.ts';
import { endWait, timeLeftToWait } from '../session/waits.ts';
import { step } from '../steps.ts';
import { type Assignment, isAssignmentCurrent } from './assignment.ts';
import { failTask, isLastAttempt, putQuestion, startBackoff } from './failures.ts';
import { failOnObjection, inspectWork } from './inspect-work.ts';
import type { Integrator, Recipient, WorkerReport } from './messages.ts';
import type { TaskPorts } from './ports.ts';
import { taskSessionJob } from './session-job.ts';
import { setAside } from './set-aside.ts';

interface OnTask {
  ports: TaskPorts;
  assignment: Assignment;
}

interface WorkerInput extends OnTask {
  integrator: Integrator;
  coordinator: Recipient<WorkerReport>;
}

type WorkerEvent = { type: 'WAIT_ENDED' | 'HALTING' } | ErrorActorEvent;

const recordOf = ({ ports, assignment }: OnTask): TaskRecord => taskOf(ports.log.state, assignment.item.key);
const onTask = ({ context: { ports, assignment } }: { context: OnTask }): OnTask => ({ ports, assignment });
const at = (...stages: TaskStage[]) => ({ type: 'isAt', params: stages }) as const;

/** After a session, the workspace has only just been looked at. */
const inspection = (when: 'afterSession' | 'later') =>
  step(async (input: OnTask) => {
    const { ports, assignment } = input;
    if (!isAssignmentCurrent(ports, assignment)) return 'reassigned';
    const tree = when === 'afterSession' ? recordOf(input).tree : await assignment.workspace.snapshots.take();
    return inspectWork(ports, assignment, tree);
  });

const workerSetup = setup({
  types: { input: {} as WorkerInput, context: {} as WorkerInput & { needsKind: boolean }, events: {} as WorkerEvent },
  actors: {
    session: sessionMachine,
    inspectAfterSession: inspection('afterSession'),
    inspectLater: inspection('later'),
    failOnObjection: step((input: OnTask) => failOnObjection(input.ports, recordOf(input))),
    open: step(({ integrator, assignment }: WorkerInput, signal) => integrator.open(assignment, signal)),
    catchUp: step(({ integrator, assignment }: WorkerInput, signal) => integrator.catchUp(assignment, signal)),
    integrate: step(({ integrator, assignment }: WorkerInput, signal) => integrator.integrate(assignment, signal)),
    prove: step(({ integrator, assignment }: WorkerInput, signal) => integrator.prove(assignment, signal)),
    rereadChecklist: step(({ ports, assignment }: OnTask) => isAssignmentCurrent(ports, assignment)),
    startBackoff: step((input: OnTask) => startBackoff(input.ports, recordOf(input))),
    endWait: step(({ ports, assignment }: OnTask) => endWait(ports.log, assignment.item.key)),
    putQuestion: step((input: OnTask) => putQuestion(input.ports.log, recordOf(input))),
    setAside: step((input: OnTask) => setAside(input.ports, input.assignment.workspace, recordOf(input))),
    failTask: step((input: OnTask) => failTask(input.ports, recordOf(input), input.assignment.workspace)),
  },
  guards: {
    isAt: ({ context }, stages: TaskStage[]) => stages.includes(stageOf(recordOf(context))),
    isVerified: ({ context: { ports, assignment } }) =>
      ports.log.state.tasks.get(assignment.item.key)?.state === 'verified',
    hasNoAttemptLeft: ({ context }) => isLastAttempt(attemptUnderWay(recordOf(context)), context.ports.settings),
    isHalting: ({ context }) => context.ports.log.state.isHalting,
    mustCatchUp: ({ context }) =>
      context.assignment.workspace.side !== null && Boolean(recordOf(context).attempts.at(-1)?.failure),
    mustLeaveLane: ({ context: { assignment, ports } }) =>
      assignment.workspace.side !== null && ports.settings.keepGoing,
    mustBackOff: ({ context }) => attemptUnderWay(recordOf(context)).retryAt !== null,
  },
  delays: { untilBackoffEnds: ({ context }) => timeLeftToWait(context.ports, context.assignment.item.key) },
  actions: {
    endTurn: ({ context }) => context.integrator.endTurn(context.assignment),
  },
});

/** A state whose step logs what has become of the task. */
const judging = (
  src: 'inspectAfterSession' | 'inspectLater' | 'failOnObjection' | 'open' | 'catchUp' | 'integrate',
  next = 'routing',
) =>
  workerSetup.createStateConfig({
    invoke: {
      src,
      input: ({ context }: { context: WorkerInput }) => context,
      onDone: [
        { guard: ({ event }: { event: { output: string } }) => event.output === 'reassigned', target: 'done' },
        { guard: ({ event }: { event: { output: string } }) => event.output === 'needsKind', target: 'awaitingKind' },
        { target: next },
      ],
    },
  });

/**
 * A worker: it makes attempts at one task until the integrator has taken its work, or no attempt is left. It keeps
 * nothing that the log does not have, so it can end at any moment and a new one can carry on.
 */
export const workerMachine = workerSetup.createMachine({
  id: 'worker',
  context: ({ input }) => ({ ...input, needsKind: false }),
  initial: 'starting',
  on: { 'xstate.error.actor.*': '.halted' },
  states: {
    starting: { always: [{ guard: 'isVerified', target: 'integrating' }, { target: 'opening' }] },
    opening: judging('open'),
    routing: {
      description: "The task's stage says what comes next, after a step and after a crash alike.",
      always: [
        { guard: at('working', 'reviewing'), target: 'startingSession' },
        { guard: at('inspecting'), target: 'inspectingLater' },
        { guard: at('proving'), target: 'proving' },
        { guard: at('objected'), target: 'failingOnObjection' },
        { guard: at('queued', 'checking', 'passed', 'committing'), target: 'integrating' },
        { guard: at('retrying'), target: 'attemptFailed' },
        { guard: at('asking'), target: 'asking' },
        { target: 'done' },
      ],
    },
    startingSession: { always: [{ guard: 'mustCatchUp', target: 'catchingUp' }, { target: 'inSession' }] },
    catchingUp: {
      description: 'A new attempt in a side lane starts from all that other tasks have brought to the head.',
      ...judging('catchUp', 'inSession'),
    },
    inSession: {
      invoke: {
        id: 'session',
        src: 'session',
        input: ({ context: { ports, assignment } }) => ({ ports, job: taskSessionJob(ports, assignment) }),
        onDone: [
          { guard: ({ event }) => event.output === 'postponed', target: 'done' },
          { guard: at('inspecting'), target: 'inspecting' },
          { target: 'routing' },
        ],
      },
      on: { WAIT_ENDED: { actions: forwardTo('session') }, HALTING: { actions: forwardTo('session') } },
    },
    inspecting: judging('inspectAfterSession'),
    inspectingLater: judging('inspectLater'),
    failingOnObjection: judging('failOnObjection'),
    integrating: {
      description: 'The candidate is with the integrator, which tries, ticks and commits it.',
      ...judging('integrate'),
    },
    proving: {
      description:
        'The candidate has passed. A test that needs it is looked for, while the integrator serves other lanes.',
      invoke: { src: 'prove', input: ({ context }) => context, onDone: 'routing' },
    },
    attemptFailed: {
      entry: 'endTurn',
      invoke: {
        src: 'rereadChecklist',
        input: onTask,
        onDone: [
          { guard: ({ event }) => !event.output, target: 'done' },
          { guard: 'hasNoAttemptLeft', target: 'failing' },
          { guard: 'mustBackOff', target: 'startingBackoff' },
          { target: 'startingSession' },
        ],
      },
    },
    startingBackoff: { invoke: { src: 'startBackoff', input: onTask, onDone: 'backingOff' } },
    backingOff: {
      always: { guard: 'isHalting', target: 'done' },
      after: { untilBackoffEnds: 'endingBackoff' },
      on: { WAIT_ENDED: 'startingSession', HALTING: 'done' },
    },
    endingBackoff: { invoke: { src: 'endWait', input: onTask, onDone: 'startingSession' } },
    failing: {
      description: 'No attempt is left. The step marks the task [!], and throws the halt unless the run keeps going.',
      invoke: { src: 'failTask', input: onTask, onDone: 'stuck' },
    },
    asking: {
      description: 'The agent needs a decision. Once it has one, a new worker carries on with the same attempt.',
      invoke: { src: 'putQuestion', input: onTask, onDone: 'stuck' },
    },
    stuck: { always: [{ guard: 'mustLeaveLane', target: 'leavingLane' }, { target: 'done' }] },
    leavingLane: {
      description: 'Its changes are set aside, so that another task can have the lane at once.',
      invoke: { src: 'setAside', input: onTask, onDone: 'done' },
    },
    awaitingKind: {
      description: 'The coordinator has the tasks classified. Then a new worker has the same attempt judged again.',
      entry: assign({ needsKind: true }),
      always: 'done',
    },
    done: {
      description: 'The task is done, or cannot go on for now. The coordinator decides what comes next.',
      type: 'final',
      entry: [
        'endTurn',
        sendTo(
          ({ context }) => context.coordinator,
          ({ context }) => ({ type: 'WORKER_ENDED', task: context.assignment.item.key, needsKind: context.needsKind }),
        ),
      ],
    },
    halted: {
      type: 'final',
      entry: [
        'endTurn',
        sendTo(
          ({ context }) => context.coordinator,
          ({ context, event }) => ({
            type: 'WORKER_HALTED',
            task: context.assignment.item.key,
            error: 'error' in event ? event.error : undefined,
          }),
        ),
      ],
    },
  },
});
