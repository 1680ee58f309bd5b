// What a worker, the integrator and the coordinator say to each other. Each `tree` is the content of the worker's
// workspace, or null if something may have changed it since it was last looked at.
import type { ActorRef, Snapshot } from 'xstate';
import type { Assignment } from './assignment.ts';

/** An actor that takes these messages. */
export type Recipient<Message extends { type: string }> = ActorRef<Snapshot<unknown>, Message>;

export interface IntegratorRequest {
  /**
   * `OPEN`: give the task its base. `CATCH_UP`: bring what other tasks have done into its lane, for its next attempt.
   * `CANDIDATE`: its work has passed inspection, so put it on the head.
   */
  type: 'OPEN' | 'CATCH_UP' | 'CANDIDATE';
  worker: Recipient<IntegratorReply>;
  assignment: Assignment;
  tree: string | null;
}

export type IntegrationOutcome =
  | 'OPENED'
  | 'COMPLETED'
  /** The log has the failure. */
  | 'ATTEMPT_FAILED'
  | 'NEEDS_REVIEW'
  /** The verdict would rest on the task's wording. */
  | 'NEEDS_KIND'
  /** The files are no longer the ones that were judged. */
  | 'STALE'
  /** The task is no longer the one that was assigned, or the integrator can take no more. */
  | 'REASSIGNED';

export type IntegratorReply = { type: IntegrationOutcome; tree: string | null } | { type: 'FAULT'; error: unknown };

/** The task is done, or the worker has handed it back. The log says which. */
export interface WorkerEnded {
  type: 'WORKER_ENDED';
  task: string;
  tree: string | null;
  /** Its verdict waits for the task's kind. */
  needsKind: boolean;
}

export type WorkerReport = WorkerEnded | { type: 'WORKER_HALTED'; task: string; error: unknown };
