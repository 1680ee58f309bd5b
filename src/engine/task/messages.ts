import type { ActorRef, Snapshot } from 'xstate';
import type { Assignment } from './assignment.ts';
import type { Judged } from './inspect-work.ts';

// What a worker, the integrator and the coordinator say to each other. What has become of a task is in the log.

/** An actor that takes these messages. */
export type Recipient<Message extends { type: string }> = ActorRef<Snapshot<unknown>, Message>;

/** `reassigned`: the task is no longer the one that was assigned, or the integrator can take no more. */
export type Integrated = Judged | 'reassigned';

/** What a worker asks of the one that moves the head. */
export interface Integrator {
  /** Gives the task its base, or confirms the one that it has. */
  open(assignment: Assignment, signal: AbortSignal): Promise<Integrated>;
  /** Brings what other tasks have done into its lane, for its next attempt. That may give it a turn alone. */
  catchUp(assignment: Assignment, signal: AbortSignal): Promise<Integrated>;
  /** Tries its candidate, and puts that on the head. */
  integrate(assignment: Assignment, signal: AbortSignal): Promise<Integrated>;
  /** Runs the trials of a proof, and logs what they show. */
  prove(assignment: Assignment, signal: AbortSignal): Promise<void>;
  /** Lets other tasks land again, if this one had a turn alone. */
  endTurn(assignment: Assignment): void;
}

/** The task is done, or the worker has handed it back. */
export interface WorkerEnded {
  type: 'WORKER_ENDED';
  task: string;
  /** Its verdict waits for the task's kind. */
  needsKind: boolean;
}

export type WorkerReport = WorkerEnded | { type: 'WORKER_HALTED'; task: string; error: unknown };
