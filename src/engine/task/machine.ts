import { assign, type ErrorActorEvent, enqueueActions, forwardTo, sendTo, setup } from 'xstate';
import { taskOf } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { sessionMachine } from '../session/machine.ts';
import { endWait, timeLeftToWait } from '../session/waits.ts';
import { type StepTracker, step, wholeContext } from '../steps.ts';
import { type Assignment, isAssignmentCurrent, type TaskServices } from './assignment.ts';
import { failTask, putQuestion, startBackoff } from './failures.ts';
import { inspectWork, judgeLastSession } from './inspect-work.ts';
import type { IntegratorReply, IntegratorRequest, Recipient, WorkerReport } from './messages.ts';
import {
  attemptUnderWay,
  isLastAttempt,
  mustReviewAgain,
  nextRole,
  type ResumePoint,
  resumePoint,
  type TaskRole,
  unloggedQuestion,
} from './progress.ts';
import { taskSessionJob } from './session-job.ts';
import { setAside } from './set-aside.ts';

interface WorkerInput {
  services: TaskServices;
  assignment: Assignment;
  integrator: Recipient<IntegratorRequest>;
  coordinator: Recipient<WorkerReport>;
  /** The workspace's content, or null if something may have changed it since it was last looked at. */
  tree: string | null;
}

interface WorkerContext extends WorkerInput {
  steps: StepTracker;
  needsKind: boolean;
  isBaseConfirmed: boolean;
}

type WorkerEvent = IntegratorReply | { type: 'WAIT_ENDED' | 'HALTING' } | ErrorActorEvent;

const keyOf = ({ assignment }: WorkerContext): string => assignment.item.key;
const recordOf = (context: WorkerContext): TaskRecord => taskOf(context.services.log.state, keyOf(context));

const workerSetup = setup({
  types: { input: {} as WorkerInput, context: {} as WorkerContext, events: {} as WorkerEvent },
  actors: {
    session: sessionMachine,
    inspectWork: step(({ services, assignment, tree }: WorkerContext) => inspectWork(services, assignment, tree)),
    judgeSession: step((context: WorkerContext) => judgeLastSession(context.services, recordOf(context))),
    rereadChecklist: step(({ services, assignment }: WorkerContext) => isAssignmentCurrent(services, assignment)),
    startBackoff: step((context: WorkerContext) => startBackoff(context.services, recordOf(context))),
    endWait: step((context: WorkerContext) => endWait(context.services.log, keyOf(context))),
    putQuestion: step((context: WorkerContext) => putQuestion(context.services, recordOf(context))),
    setAside: step((context: WorkerContext) =>
      setAside(context.services, context.assignment.workspace, recordOf(context)),
    ),
    failTask: step((context: WorkerContext) =>
      failTask(context.services, recordOf(context), context.assignment.workspace),
    ),
  },
  guards: {
    resumesAt: ({ context }, point: ResumePoint) => resumePoint(recordOf(context)) === point,
    mustOpen: ({ context }) =>
      !context.isBaseConfirmed && context.services.log.state.tasks.get(keyOf(context))?.state !== 'verified',
    nextRoleIs: ({ context }, role: TaskRole) => nextRole(recordOf(context), context.services.settings) === role,
    hasNoAttemptLeft: ({ context }) => isLastAttempt(attemptUnderWay(recordOf(context)), context.services.settings),
    isHalting: ({ context }) => context.services.log.state.isHalting,
    mustCatchUp: ({ context }) =>
      context.assignment.workspace.side !== null && Boolean(recordOf(context).attempts.at(-1)?.failure),
    mustLeaveLane: ({ context: { assignment, services } }) =>
      assignment.workspace.side !== null && services.settings.keepGoing,
    hasAsked: ({ context }) => unloggedQuestion(recordOf(context)) !== null,
    mustReviewAgain: ({ context }) => mustReviewAgain(attemptUnderWay(recordOf(context))),
    mustBackOff: ({ context }) => attemptUnderWay(recordOf(context)).retryAt !== null,
  },
  delays: { untilBackoffEnds: ({ context }) => timeLeftToWait(context.services, keyOf(context)) },
  actions: {
    askIntegrator: enqueueActions(({ context, enqueue, self }, type: IntegratorRequest['type']) =>
      enqueue.sendTo(context.integrator, { type, worker: self, assignment: context.assignment, tree: context.tree }),
    ),
    takeReply: assign({ tree: ({ event }) => ('tree' in event ? event.tree : null) }),
    forgetTree: assign({ tree: null }),
  },
});

/** A state that runs one session, and goes on to `next` when it has ended. */
const sessionState = (role: TaskRole, next: string) =>
  workerSetup.createStateConfig({
    invoke: {
      id: 'session',
      src: 'session',
      input: ({ context: { services, assignment, tree } }) => ({
        services,
        job: taskSessionJob(services, assignment, role),
        tree,
      }),
      onDone: [
        { guard: ({ event }) => event.output.outcome === 'postponed', target: 'handedBack' },
        { guard: 'hasAsked', target: 'asking' },
        {
          guard: 'mustReviewAgain',
          target: 'choosingRole',
          actions: assign({ tree: ({ event }) => event.output.tree }),
        },
        { target: next, actions: assign({ tree: ({ event }) => event.output.tree }) },
      ],
    },
    on: { WAIT_ENDED: { actions: forwardTo('session') }, HALTING: { actions: forwardTo('session') } },
  });

/**
 * A worker: it makes attempts at one task until the integrator has taken its work, or no attempt is left. It keeps
 * nothing that the log does not have, so it can end at any moment and a new one can carry on.
 */
export const workerMachine = workerSetup.createMachine({
  id: 'worker',
  context: ({ input }) => ({ ...input, steps: input.services.steps, needsKind: false, isBaseConfirmed: false }),
  initial: 'resuming',
  on: { FAULT: '.halted', 'xstate.error.actor.*': '.halted' },
  states: {
    resuming: {
      always: [
        { guard: 'mustOpen', target: 'opening' },
        { guard: { type: 'resumesAt', params: 'judgingPlan' }, target: 'judgingPlan' },
        { guard: { type: 'resumesAt', params: 'checkingDiff' }, target: 'checkingDiff' },
        { guard: { type: 'resumesAt', params: 'judgingReview' }, target: 'judgingReview' },
        { guard: { type: 'resumesAt', params: 'integrating' }, target: 'integrating' },
        { guard: { type: 'resumesAt', params: 'asking' }, target: 'asking' },
        { guard: { type: 'resumesAt', params: 'attemptFailed' }, target: 'attemptFailed' },
        { target: 'choosingRole' },
      ],
    },
    opening: {
      description: 'The integrator gives the task its base, or confirms the one that it has.',
      entry: { type: 'askIntegrator', params: 'OPEN' },
      on: {
        OPENED: { target: 'resuming', actions: ['takeReply', assign({ isBaseConfirmed: true })] },
        REASSIGNED: 'handedBack',
      },
    },
    choosingRole: { always: [{ guard: 'mustCatchUp', target: 'catchingUp' }, { target: 'startingSession' }] },
    catchingUp: {
      description: 'A new attempt in a side lane starts from all that other tasks have brought to the head.',
      entry: { type: 'askIntegrator', params: 'CATCH_UP' },
      on: { OPENED: { target: 'startingSession', actions: 'takeReply' }, REASSIGNED: 'handedBack' },
    },
    startingSession: {
      always: [
        { guard: { type: 'nextRoleIs', params: 'plan' }, target: 'planning' },
        { guard: { type: 'nextRoleIs', params: 'review' }, target: 'reviewing' },
        { target: 'implementing' },
      ],
    },
    planning: sessionState('plan', 'judgingPlan'),
    judgingPlan: {
      invoke: {
        src: 'judgeSession',
        input: wholeContext,
        onDone: [
          { guard: ({ event }) => event.output === 'passed', target: 'implementing' },
          { guard: ({ event }) => event.output === 'needsKind', target: 'awaitingKind' },
          { target: 'attemptFailed' },
        ],
      },
    },
    implementing: sessionState('implement', 'checkingChecklist'),
    checkingChecklist: {
      invoke: {
        src: 'rereadChecklist',
        input: wholeContext,
        onDone: [{ guard: ({ event }) => event.output, target: 'checkingDiff' }, { target: 'handedBack' }],
      },
    },
    checkingDiff: {
      invoke: {
        src: 'inspectWork',
        input: wholeContext,
        onDone: [
          {
            guard: ({ event }) => event.output.outcome === 'passed',
            target: 'integrating',
            actions: assign({ tree: ({ event }) => event.output.tree }),
          },
          { guard: ({ event }) => event.output.outcome === 'needsKind', target: 'awaitingKind' },
          { target: 'attemptFailed' },
        ],
      },
    },
    integrating: {
      description: 'The candidate is with the integrator, which checks, ticks and commits it.',
      entry: { type: 'askIntegrator', params: 'CANDIDATE' },
      on: {
        COMPLETED: { target: 'done', actions: 'takeReply' },
        NEEDS_REVIEW: { target: 'reviewing', actions: 'takeReply' },
        STALE: { target: 'checkingDiff', actions: 'takeReply' },
        ATTEMPT_FAILED: 'attemptFailed',
        NEEDS_KIND: 'awaitingKind',
        REASSIGNED: 'handedBack',
      },
    },
    reviewing: sessionState('review', 'judgingReview'),
    judgingReview: {
      invoke: {
        src: 'judgeSession',
        input: wholeContext,
        onDone: [
          { guard: ({ event }) => event.output === 'passed', target: 'integrating' },
          { guard: ({ event }) => event.output === 'needsKind', target: 'awaitingKind' },
          { target: 'attemptFailed' },
        ],
      },
    },
    attemptFailed: {
      entry: 'forgetTree',
      invoke: {
        src: 'rereadChecklist',
        input: wholeContext,
        onDone: [
          { guard: ({ event }) => !event.output, target: 'handedBack' },
          { guard: 'hasNoAttemptLeft', target: 'failing' },
          { guard: 'mustBackOff', target: 'startingBackoff' },
          { target: 'choosingRole' },
        ],
      },
    },
    startingBackoff: { invoke: { src: 'startBackoff', input: wholeContext, onDone: 'backingOff' } },
    backingOff: {
      always: { guard: 'isHalting', target: 'handedBack' },
      after: { untilBackoffEnds: 'endingBackoff' },
      on: { WAIT_ENDED: 'choosingRole', HALTING: 'handedBack' },
    },
    endingBackoff: { invoke: { src: 'endWait', input: wholeContext, onDone: 'choosingRole' } },
    failing: {
      description: 'No attempt is left. The step marks the task [!], and throws the halt unless the run keeps going.',
      invoke: { src: 'failTask', input: wholeContext, onDone: 'stuck' },
    },
    asking: {
      description: 'The agent needs a decision. Once it has one, a new worker carries on with the same attempt.',
      invoke: { src: 'putQuestion', input: wholeContext, onDone: 'stuck' },
    },
    stuck: { always: [{ guard: 'mustLeaveLane', target: 'leavingLane' }, { target: 'handedBack' }] },
    leavingLane: {
      description: 'Its changes are set aside, so that another task can have the lane at once.',
      invoke: { src: 'setAside', input: wholeContext, onDone: 'handedBack' },
    },
    awaitingKind: {
      description: 'The coordinator has the tasks classified. Then a new worker has the same attempt judged again.',
      entry: assign({ needsKind: true }),
      always: 'handedBack',
    },
    handedBack: {
      description: 'The task cannot go on for now. The coordinator decides what comes next.',
      entry: 'forgetTree',
      always: 'done',
    },
    done: {
      type: 'final',
      entry: sendTo(
        ({ context }) => context.coordinator,
        ({ context }) => ({
          type: 'WORKER_ENDED',
          task: keyOf(context),
          tree: context.tree,
          needsKind: context.needsKind,
        }),
      ),
    },
    halted: {
      type: 'final',
      entry: sendTo(
        ({ context }) => context.coordinator,
        ({ context, event }) => ({
          type: 'WORKER_HALTED',
          task: keyOf(context),
          error: 'error' in event ? event.error : undefined,
        }),
      ),
    },
  },
});
