import type { ChecklistKeeper } from '../checklist/keeper.ts';
import type { Settings } from '../config/schema.ts';
import type { Clock, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { Branch, Rules, Workspace } from '../task/ports.ts';
import type { Change, Overrides } from '../verify/changes.ts';
import type { Secrets, Syntax } from '../verify/ports.ts';
import type { WorktreeRun } from './run-paths.ts';
import type { Slots } from './slots.ts';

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
  /** Whatever runs the project's checks or hooks while other lanes are at work takes one. */
  slots: Slots;
}

/** The user's repository, when tasks are committed. */
export interface Repository extends Branch {
  /** Throws the remedy if git could not make a commit here. */
  assertCanCommit(): Promise<void>;
  /** Uncommitted paths from the workspace, other than the checklist. */
  dirtyPaths(): Promise<string[]>;
  /** These files as HEAD has them, for a snapshot. */
  committedVersions(paths: string[]): Promise<Overrides>;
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
  /** For a merge commit: its second parent, and git's tree of the two, which `files` then change. */
  merges?: { commit: string; tree: string };
  files: FileToCommit[];
  /** Lines of a `.gitignore` that keep none of `files` out of the commit, because the task could not know of them. */
  othersIgnoreRules: string[];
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

/** Questions to a repository of the user's. A failure is a `GitError`, and is never taken for an answer. */
export interface History {
  isRepository(folder: string): boolean;
  /** The top folder of the repository that holds `folder`. */
  topOf(folder: string): Promise<string | null>;
  /** The error for a flag or a command that needs the repository which `topOf` has not found. */
  whyNoRepository(folder: string, needer: string): Promise<Error>;
  /** What a new run is to store as its `prefix`. */
  prefixOfTrees(workspace: string): Promise<string>;
  commitOf(repository: string, revision: string): Promise<string | null>;
  tipOf(repository: string, branch: string): Promise<string | null>;
  /** Null if HEAD is detached. */
  currentBranch(repository: string): Promise<string | null>;
  isAncestor(repository: string, ancestor: string, descendant: string): Promise<boolean>;
  /** Null if the two have no history in common. */
  mergeBase(repository: string, one: string, other: string): Promise<string | null>;
  changesBetween(repository: string, from: string, to: string): Promise<{ path: string }[]>;
  /** Those of `commits` that git no longer has. */
  lostAmong(repository: string, commits: string[]): Promise<string[]>;
  /** The newest of each line of history that `commits` lie on. */
  newestOf(repository: string, commits: string[]): Promise<string[]>;
  /** The commits that lead to one of `tips`, and not to `excluded`. */
  commitsBeyond(repository: string, excluded: string, tips: string[]): Promise<string[]>;
  /** The latest commits that were made on the branch itself, newest first. */
  latestOn(repository: string, branch: string): Promise<string[]>;
  /** The commits that were made on one line up to `tip`, and that lead to none of `excluded`, oldest first. */
  lineTo(repository: string, tip: string, excluded: string[]): Promise<ListedCommit[]>;
  /** The trailers of the runner's commits that lead to `commit`. */
  trailersIn(repository: string, commit: string): Promise<Set<string>>;
  /** A file's text in the form that a checkout would give it. Null unless `commit` has a regular file at that absolute path. */
  textAt(repository: string, commit: string, file: string): Promise<string | null>;
  bytesAt(folder: string, commit: string, file: string): Promise<Buffer | null>;
}

export interface ListedCommit {
  id: string;
  parents: string[];
  subject: string;
}

/** The user's checkout, as a worktree run's work reaches it. */
export interface Checkout {
  planFastForward(run: WorktreeRun, from: string, to: string): Promise<Move>;
  /** For the submodules and nested repositories, outermost first. The list ends at one that has diverged. */
  planInnerMoves(run: WorktreeRun, from: string, to: string): Promise<InnerMove[]>;
  /** The user's checklist is as the run last saw it. */
  isChecklistAsCopied(run: WorktreeRun): boolean;
  /** Gives the user's checklist what `checklistAfterMerge` says. Returns where it was saved, if it lost lines. */
  bringTicks(run: WorktreeRun, committed: string | null, wasAsCopied: boolean): Promise<string | null>;
  /** The worktree's files that can be had nowhere else. */
  filesOnlyInWorktree(run: WorktreeRun): Promise<string[]>;
}

/** Nothing but git's objects is added to the user's repositories until `apply` is called. */
export interface Move {
  /** The user's files and folders that it would overwrite or delete, as absolute paths. */
  obstacles: string[];
  apply(): Promise<void>;
}

export type InnerMove = { folder: string } & (Move | { divergedFrom: string });

/** A run's work and its base branch, by their commits. Without `fork`, git finds what both began from. */
export interface Sides {
  work: string;
  base: string;
  fork?: string;
}

/** Git's trees. Paths are from the top of the repository. */
export interface MergedCommits {
  /** It has the files of `conflicts` as the side has them that is merged into. */
  tree: string;
  /** It has them with conflict markers. No commit is ever made of it. */
  marked: string;
  conflicts: string[];
  /** Those of them that are submodules. */
  inSubmodules: string[];
}

/** Merges in the user's repository. They add objects to it, and move no branch. */
export interface Merging {
  ontoBase(run: WorktreeRun, sides: Sides): Promise<MergedCommits>;
  /** The checklist stays as the work has it. `baseName` is for the conflict markers. */
  intoWork(run: WorktreeRun, sides: Sides, baseName: string): Promise<MergedCommits>;
  /** Gives the worktree's checklist the base branch's edits. Returns where it was saved, if it lost lines. */
  takeChecklistOfBase(run: WorktreeRun, commits: { base: string; fork: string | null }): Promise<string | null>;
  /** A commit with the author of `commit`, and its message unless another is given. */
  copyCommit(
    repository: string,
    commit: string,
    as: { tree: string; parent: string; message?: string },
  ): Promise<string>;
}

/** A worktree for trying commits, in which nobody works. */
export interface MergeLane extends Workspace {
  /** Gives it git's tree `tree`, with the commit `head` for its HEAD. */
  hold(head: string, tree: string): Promise<void>;
  repository: Repository;
}

/** What a worktree run needs to follow its base branch. */
export interface BasePorts {
  run: WorktreeRun;
  history: History;
  merging: Merging;
  /** The lane starts at the commit `start`. */
  withMergeLane<T>(start: string, use: (lane: MergeLane) => Promise<T>): Promise<T>;
}

/** The parts of a request for a commit that is made of its files alone, and whose hooks need no trial. */
export const PLAIN_COMMIT = {
  othersIgnoreRules: [],
  checklistText: null,
  checklistMovesTo: null,
  documents: [],
  skipsPreCommit: false,
  tryHooks: (run) => run(),
  confirm: async () => true,
} satisfies Partial<CommitRequest>;
