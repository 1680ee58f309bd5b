import type { TaskServices } from '../task/assignment.ts';
import type { Workspace } from '../task/ports.ts';
import type { Change } from '../verify/changes.ts';

/** The user's repository, when tasks are committed. */
export interface Repository {
  /** Throws the remedy if git could not make a commit here. */
  assertCanCommit(): Promise<void>;
  /** Uncommitted paths in the workspace, other than the checklist. */
  dirtyPaths(): Promise<string[]>;
  /** Whether the commit with this trailer has been made. */
  has(trailer: string): Promise<boolean>;
  commit(request: CommitRequest): Promise<{ commit: string } | { refused: string; byHook: boolean }>;
}

export interface CommitRequest {
  subject: string;
  body: string;
  /** Names the run and the task, so that a commit is never made twice. */
  trailer: string;
  changes: Change[];
  /** Cuts a slow hook short. */
  signal: AbortSignal;
}

export interface IntegratorServices extends TaskServices {
  /** The workspace that holds the work of all finished tasks. With one lane, tasks are worked on right there. */
  head: Workspace;
  /** Null unless tasks are committed. */
  repository: Repository | null;
  /** The user's uncommitted edits are to stay out of the commits. */
  allowDirty: boolean;
}

/** How a step of the integrator ended. `tree` is the content of the task's workspace, if it is still known. */
export interface StepResult<Outcome> {
  outcome: Outcome;
  tree: string | null;
}
