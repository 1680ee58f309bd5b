import type { ChecklistKeeper } from '../checklist/keeper.ts';
import type { Settings } from '../config/schema.ts';
import type { Permission } from '../config/task-options.ts';
import type { FormerlyIgnored } from '../log/events.ts';
import type { Clock, RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { Agents } from '../session/ports.ts';
import type { Change, Overrides, Texts } from '../verify/changes.ts';
import type { Check, CheckResult, DetectionGaps } from '../verify/checks.ts';
import type { Secrets, Syntax } from '../verify/ports.ts';

/** What a worker works with. Each function picks those that it uses. */
export interface TaskPorts {
  log: RunLog;
  files: RunFiles;
  clock: Clock;
  agents: Agents;
  settings: Settings;
  checklist: ChecklistKeeper;
  syntax: Syntax;
  secrets: Secrets;
  rules: Rules;
  /** Null unless tasks are committed. */
  repository: Branch | null;
}

/** What a task may touch, beyond what the settings say. Paths are from the workspace. */
export interface Rules {
  /** No change at all is allowed. */
  isForbidden(path: string): boolean;
  /** Relative to the workspace, even if it lies outside. */
  settingsFile: string | null;
  /** Another plan's marks are no business of this run's. */
  isOtherPlan(path: string): boolean;
  /** A generated plan's requirements and research. */
  planDocuments: string[];
  /** The permissions that `--allow` gives to every task. */
  allow: Permission[];
  /** The user's uncommitted edits are to stay out of the commits. */
  allowDirty: boolean;
}

/** A folder that agents and checks work in: the project itself, or a worktree. All share one store of trees. */
export interface Workspace {
  path: string;
  /** Its path in its trees, with a final slash. If that is not empty, a path may start with `../`. */
  prefix: string;
  snapshots: Snapshots;
  outsideFiles: OutsideFiles;
  checks: Checks;
  /** Null outside a repository. */
  readRefs(earlier?: Refs): Promise<Refs | null>;
  lane: number;
  /** Null for the head. */
  side: SideLane | null;
  /** Null in the user's own checkout. */
  worktree: OwnWorktree | null;
  /** Null in a worktree, which holds copies. */
  ignoredFiles: IgnoredFiles | null;
  /** Those of the changed files whose earlier content git has neither in a commit nor staged. */
  untrackedAmong(changes: Change[]): Promise<Change[]>;
  readingCopy: ReadingCopy;
  /** A folder that work here needs, if its disk is full. `wasShort`: some program has just said that it ran out of room. */
  findFullDisk(wasShort: boolean): string | null;
}

export type Culprit = 'session' | 'checks';

/** The user's files that no snapshot holds, other than dependencies, caches and build output. Call `take` before each. */
export interface IgnoredFiles {
  /** Before a session or the checks: copies what has changed since the last time. */
  keep(signal?: AbortSignal): Promise<NotCopied>;
  /** The files that have been made, changed or deleted since `keep`. */
  changed(): Promise<string[]>;
  /** Afterwards: saves the earlier content of those, or of `only` some. It calls `report` if any of the user's was lost. */
  saveLost(by: Culprit, report: (lost: LostFiles) => void, only?: string[]): Promise<void>;
  /** Puts back what these records name, oldest first, unless the user has changed it since. */
  restore(records: string[]): RestoredFiles;
  /** Drops the copies. Call it only when every session and trial has been looked at. */
  prune(): void;
}

/** Each file is given once in a run. */
export interface NotCopied {
  /** A hard link guards these against deletion only. */
  linked: string[];
  unkept: string[];
}

export interface LostFiles {
  deleted: string[];
  rewritten: string[];
  /** Those of them that had no copy. */
  unsaved: string[];
  savedAt: string | null;
  /** For `restore`. Null if a snapshot holds the files. */
  record: string | null;
}

export interface RestoredFiles {
  restored: string[];
  leftAlone: string[];
}

/** Where a session works that is only to read the workspace, or to write one document. It has the same path each time. */
export interface ReadingCopy {
  /** The workspace's twin. */
  path: string;
  /** Where the copy has a file of the project, given by its absolute path. Any other file stays where it is. */
  pathOf(file: string): string;
  /** Makes it anew from `tree`, and from the `documents`, which git may ignore. `writes` is the one that it may change. */
  make(tree: string, documents: string[], writes?: string): Promise<void>;
  /** Brings that document to the workspace, and removes the copy, if there is one. `report` gets what else has changed in it. */
  collect(report: (found: { changed: string[]; savedAt: string | null }) => void): Promise<void>;
}

/** A worktree of the runner's: the head of a worktree run, or a side lane. */
export interface OwnWorktree {
  /** It is new, or has not had this command of `git.setup`. */
  needsSetUp(command: string | null): boolean;
  markSetUp(command: string | null): void;
  /** Whether a path from the workspace lies in the worktree. */
  holds(path: string): boolean;
  /** Asks git again where the hooks are, since an install may say. False if their folder should be in the worktree, and is not. */
  findHooks(): Promise<boolean>;
  /** Null if the user has no `post-checkout` hook. Otherwise what runs it, and returns what it printed if it fails. */
  checkoutHook(signal: AbortSignal): Promise<(() => Promise<string | null>) | null>;
  /** Changes its files as git's tree `to` differs from `from`. Returns where it has saved what was in neither. */
  moveFiles(from: string, to: string): Promise<string | null>;
  /** Whether this file came from the user's checkout, and not from git. */
  wasCopiedIn(path: string): boolean;
  /** The untracked files and folders of the user's checkout that it lacks. */
  missingFiles(): string[];
  /** By path from the user's workspace: something that differs whenever an uncommitted file there does. */
  lookAtUsersCheckout(): Promise<Captured>;
  openUsersCheckout(): Promise<Workspace>;
  /** Keeps other runners out of the user's checkout until the result is called. Null if one is at work there. */
  borrowUsersCheckout(signal: AbortSignal): Promise<(() => void) | null>;
}

/**
 * By name: what each branch, tag and the stash point to, and which branch `HEAD` is on. A branch that is checked out in
 * another worktree is that one's business, and is null.
 */
export type Refs = Map<string, string | null>;

/** What a worktree beside the head needs besides. It has a copy of the checklist, which no snapshot holds. */
export interface SideLane {
  /** Moves the worktree's own HEAD to the run's latest commit, so that `git diff` there shows only the task's work. */
  followBranch(): Promise<void>;
  checklistPath: string;
  /** Makes the copy the same as the head's checklist. `savedAt` is set if it was edited while no session ran. */
  lendChecklist(): { savedAt: string | null };
  /** Carries edits of the copy, but not its marks, to the head's checklist. `savedAt` is set if they could not be. */
  returnChecklist(): Promise<{ savedAt: string | null }>;
}

export interface Snapshots {
  /** The id of the tree that holds the workspace's present content. */
  take(): Promise<string>;
  /** `listener` hears once of each file that no snapshot can take in. */
  onPassedOver(listener: (file: PassedOver) => void): void;
  /** Notes what the last tree cannot hold: the ignored files, and permissions. Returns the listing's id. */
  takeListing(): Promise<string>;
  /** Those of `paths` that were ignored files when the listing was taken, under the same name or another. */
  formerlyIgnored(listing: string, paths: string[]): FormerlyIgnored[];
  /** The ignored files that have appeared since the listing was taken. Call it after `take`. */
  newlyIgnored(listing: string): Promise<string[]>;
  /** The worktrees of the same repository that the last snapshot met and left out. Each ends with a slash. */
  worktrees(): string[];
  /** Whether the workspace has this file or folder now, ignored or not. */
  exists(path: string): boolean;
  /** Null if the tree has no such file, or it is too large to read. */
  read(tree: string, path: string): Promise<string | null>;
  /** For each of `texts` that is found: the tree's files that hold it. */
  search(tree: string, texts: string[]): Promise<Map<string, string[]>>;
  /** Saves a copy of each file as it was before its change. Returns where: a folder with the word `reason` in its name. */
  saveEarlier(changes: Change[], reason: string): Promise<string>;
  changes(from: string, to: string): Promise<Change[]>;
  /** A reader for these changes, which fetches contents in batches. */
  texts(changes: Change[]): Texts;
  /** For a file that `texts` does not give, because it is large or binary. */
  stream(blob: string): AsyncIterable<string>;
  /** For reading. `changes` are some or all of those between the two trees. */
  patch(from: string, to: string, changes: Change[]): Promise<string>;
  /** For `git apply`: byte for byte, binary files included. Returns the files that were too large for it. */
  savePatch(changes: Change[], file: string): Promise<string[]>;
  paths(tree: string): Promise<string[]>;
  emptyFolders(): Promise<string[]>;
  /** Takes changes back, newest round first: all of them or none, and with copies saved of what it replaces. */
  undo(rounds: UndoRound[], reason: UndoReason): Promise<Undone>;
  /** `ours`, with the changes that lead from `base` to `theirs`. It touches no folder, and knows no ignore rules. */
  mergeTrees(base: string, ours: string, theirs: string): Promise<MergedTree>;
  /** `tree` with some files replaced. It touches no folder. */
  editTree(tree: string, overrides: Overrides): Promise<string>;
  /**
   * For the runner's own worktrees: brings a workspace that `take` has just found to hold `from` to `to`, and returns what
   * it holds then. A file that has been edited meanwhile keeps that edit.
   */
  checkOut(from: string, to: string): Promise<string>;
  /** The paths that `undo` would have to leave alone. */
  conflictsOf(rounds: UndoRound[]): Promise<string[]>;
}

export interface MergedTree {
  tree: string;
  /** Both have changed these files in the same place, and `tree` has them as `ours` does. */
  conflicts: string[];
}

export interface PassedOver {
  path: string;
  reason: string;
}

export interface UndoRound {
  changes: Change[];
  /** Has the permissions from before the changes. */
  listing: string | null;
  /** Ignored files that were moved with these changes. */
  moved?: { path: string; from: string }[];
}

/** Becomes part of the name of the folder of saved copies. */
export type UndoReason = 'rollback' | 'put-back' | 'integrate' | 'set-aside';

export interface Undone {
  /** Left alone, because later edits to them conflict. */
  conflicts: string[];
  /** Where the copies are, if anything was overwritten or deleted. */
  savedAt: string | null;
}

/** By path from the workspace: something that differs whenever the file does. */
export type Captured = Record<string, string>;

/** Protected files that no snapshot holds: git hooks, a settings file elsewhere, and what protected links lead to. */
export interface OutsideFiles {
  /** The files of `earlier` are looked at too, even if they are no longer protected. */
  capture(earlier?: Captured): Captured;
  changed(before: Captured, after: Captured): string[];
  /** Returns where copies of the replaced files are saved. */
  restore(captured: Captured, paths: string[]): string | null;
}

export interface CopyToRunIn {
  root: string;
  description: string;
  /** Linters are passed over there, and the sandbox keeps the workspace from being written. */
  isForProof?: boolean;
}

export interface Checks {
  /** `root` is a copy of the workspace to look in. */
  detect(root?: string): Check[];
  /** In a worktree, these are detected even if the settings name the checks. One that has failed as it is now is left out. */
  installs(): Check[];
  gaps(): DetectionGaps;
  /** `copy` is a copy of the workspace to run in. Output is added to `outputFile`. */
  run(
    check: Check,
    outputFile: string,
    signal: AbortSignal,
    where?: { copy?: CopyToRunIn; isUnconfined?: boolean },
  ): Promise<CheckResult>;
  inCopy<T>(tree: string, use: (root: string) => Promise<T>): Promise<T>;
  /**
   * Lends `use` a copy for code that has been broken on purpose. It has no old build output, and no link to a folder of
   * the user's. `holding` brings it to a tree and gives its root. It is made only then, and once, so that a compiler
   * need not start afresh for each tree.
   */
  withProofCopy<T>(use: (holding: (tree: string) => Promise<string>) => Promise<T>): Promise<T>;
  /** Notes for later runs what the checks left: files that they made, and others as they rewrote them. */
  remember(made: string[], rewritten: Change[]): void;
  /** Those of `paths` that the checks made, in this run or an earlier one. */
  madeEarlier(paths: string[]): string[];
  /** Those of `paths` that are only what the checks of this run or an earlier one left. */
  leftBehind(paths: string[]): Promise<string[]>;
}

/** The branch that is checked out in the head's workspace. */
export interface Branch {
  /** `name` is a full ref name, or null for a detached HEAD. `operation` is a merge or the like that is under way. */
  look(): Promise<{ name: string | null; operation: string | null }>;
  /** The first lines of its latest commits, other than merges and the runner's own. */
  recentSubjects(): Promise<string[]>;
}
