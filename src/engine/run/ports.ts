import type { ChecklistFile } from '../checklist/ports.ts';
import type { Approval } from '../goal/ports.ts';
import type { Repository } from '../land/ports.ts';
import type { Clock, Journal, RunFiles } from '../log/ports.ts';
import type { RunState } from '../log/state.ts';
import type { Agents } from '../session/ports.ts';
import type { Workspace } from '../task/ports.ts';
import type { Secrets, Syntax } from '../verify/ports.ts';

/** All that the engine can do to the world. `src/cli` fills it from `src/adapters`. */
export interface Ports {
  clock: Clock;
  journal: Journal;
  files: RunFiles;
  inbox: Inbox;
  checklist: ChecklistFile;
  /** The workspace that holds the work of all finished tasks. */
  head: Workspace;
  /** The workspaces that tasks are worked in, by lane: the head, and then any side lanes. */
  lanes: Workspace[];
  agents: Agents;
  syntax: Syntax;
  secrets: Secrets;
  /** Null unless tasks are committed. */
  repository: Repository | null;
  /** Null if the plan needs none. */
  approval: Approval | null;
  /** In a worktree run: brings edits from the user's own checklist to the run's copy. Returns what to tell them. */
  takeUsersEdits(state: RunState): Promise<string | null>;
  /** Whether there are such edits. */
  hasUsersEdits(state: RunState): boolean;
  writeReport(state: RunState): void;
}

/** Where other processes leave commands for the run's owner. */
export interface Inbox {
  /** Removes what has been left, and returns it, oldest first. It is whatever the sender wrote: nothing is checked. */
  take(): unknown[];
  /** Calls `listener` soon after something has been left. Returns how to stop. */
  watch(listener: () => void): () => void;
}
