import type { ChecklistKeeper } from '../checklist/keeper.ts';
import type { Settings } from '../config/schema.ts';
import type { Clock, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { Branch, Rules, Workspace } from '../task/ports.ts';
import type { Change } from '../verify/changes.ts';
import type { Secrets, Syntax } from '../verify/ports.ts';

/** What the integrator works with. Each function picks those that it uses. */
export interface LandPorts {
  log: RunLog;
  files: RunFiles;
  clock: Clock;
  settings: Settings;
  checklist: ChecklistKeeper;
  syntax: Syntax;
  secrets: Secrets;
  rules: Rules;
  /** The workspace that holds the work of all finished tasks. With one lane, tasks are worked on right there. */
  head: Workspace;
  /** Null unless tasks are committed. */
  repository: Repository | null;
}

/** The user's repository, when tasks are committed. */
export interface Repository extends Branch {
  /** Throws the remedy if git could not make a commit here. */
  assertCanCommit(): Promise<void>;
  /** Uncommitted paths in the workspace, other than the checklist. */
  dirtyPaths(): Promise<string[]>;
  /** Whether the commit with this trailer has been made. */
  has(trailer: string): Promise<boolean>;
  commit(request: CommitRequest): Promise<CommitResult>;
}

/** One file's way from the task's base to the verified tree. */
export interface FileToCommit {
  /** From the base to the verified tree. */
  verified: Change;
  /** What to commit, oldest first: `verified` itself, or its parts if the user's edits between them are to stay out. */
  changes: Change[];
  /** Ids of contents that it had on the way. If the user has committed one of them, it is committed whole. */
  passedThrough: string[];
  /**
   * What to do if HEAD has another version than the first change began with. `merge`: commit only the changes, or
   * refuse if they overlap the difference. `prefer`: the same, but the changes win. `replace`: commit the file whole.
   */
  ifHeadDiffers: 'merge' | 'prefer' | 'replace';
  /** What to do if it was there before the task, and HEAD does not have it. */
  ifUntracked: 'commit' | 'leave' | 'refuse';
}

export interface CommitRequest {
  /** If a hook refuses one, the next is tried. Each ends with `trailer`. */
  messages: string[];
  /** Names the run and the task, so that a commit is never made twice. */
  trailer: string;
  /** As `Branch` names it. */
  branch: string | null;
  files: FileToCommit[];
  /** What to commit as the checklist, if the file holds marks that belong in no commit. */
  checklistText: string | null;
  /** The path in the workspace under which to commit the checklist, in place of its own. */
  checklistMovesTo: string | null;
  /** Paths in the workspace that are committed as they are, as the checklist is. */
  documents: string[];
  skipsPreCommit: boolean;
  /** Is to call `run`, which runs some of the user's hooks and says whether they accept the commit. */
  tryHooks(run: () => Promise<boolean>): Promise<unknown>;
  /** Called whenever files may have changed, as after the hooks. False: the verdict has fallen, so give the commit up. */
  confirm(): Promise<boolean>;
  notice(message: string): void;
  /** Cuts a slow hook short. */
  signal: AbortSignal;
}

/** What one of the user's hooks objected to. Null if it was git itself that refused. */
export type RefusedPart = 'files' | 'message' | null;

export type CommitResult =
  | { outcome: 'committed'; commit: string }
  | { outcome: 'givenUp' }
  | { outcome: 'refused'; message: string; refused: RefusedPart };
