import type { ActorRef, Snapshot } from 'xstate';
import type { Submission } from '../log/state.ts';
import type { Assignment } from './assignment.ts';
import type { TaskPorts } from './ports.ts';

// What a worker, the integrator and the coordinator say to each other. What has become of a task is in the log.

/** An actor that takes these messages. */
export type Recipient<Message extends { type: string }> = ActorRef<Snapshot<unknown>, Message>;

export interface IntegratorRequest {
  /**
   * `OPEN`: give the task its base, or confirm the one that it has. `CATCH_UP`: bring what other tasks have done into its
   * lane, for its next attempt. `CANDIDATE`: try its work, and put that on the head.
   */
  type: 'OPEN' | 'CATCH_UP' | 'CANDIDATE';
  worker: Recipient<IntegratorReply>;
  assignment: Assignment;
  /** Null if the task has no candidate. One that the operator has accepted needs none. */
  submission: Submission | null;
}

/**
 * `NEEDS_KIND`: the verdict would rest on the task's wording. `REASSIGNED`: the task is no longer the one that was
 * assigned, or the integrator can take no more.
 */
export type IntegratorReply = { type: 'ANSWERED' | 'NEEDS_KIND' | 'REASSIGNED' } | { type: 'FAULT'; error: unknown };

/** Runs the trials of a proof, and logs what they show. */
export type ProveCandidate = (ports: TaskPorts, assignment: Assignment, signal: AbortSignal) => Promise<void>;

/** The task is done, or the worker has handed it back. */
export interface WorkerEnded {
  type: 'WORKER_ENDED';
  task: string;
  /** Its verdict waits for the task's kind. */
  needsKind: boolean;
}

export type WorkerReport = WorkerEnded | { type: 'WORKER_HALTED'; task: string; error: unknown };
