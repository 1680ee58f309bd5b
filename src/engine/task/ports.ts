import type { Change, Overrides, Texts } from '../verify/changes.ts';
import type { Check, CheckResult } from '../verify/checks.ts';

/** A folder that agents and checks work in: the project itself, or a worktree. All share one store of trees. */
export interface Workspace {
  path: string;
  snapshots: Snapshots;
  outsideFiles: OutsideFiles;
  checks: Checks;
}

export interface Snapshots {
  /** The id of the tree that holds the workspace's present content. */
  take(): Promise<string>;
  changes(from: string, to: string): Promise<Change[]>;
  /** A reader for these changes, which fetches contents in batches. */
  texts(changes: Change[]): Texts;
  /** For a file that `texts` does not give, because it is large or binary. */
  stream(blob: string): AsyncIterable<string>;
  /** For reading. */
  patch(from: string, to: string, changes: Change[]): Promise<string>;
  /** For `git apply`: byte for byte, binary files included. */
  savePatch(from: string, to: string, changes: Change[], file: string): Promise<void>;
  paths(tree: string): Promise<string[]>;
  emptyFolders(): Promise<string[]>;
  /** When the file was last written or moved; 0 if it is not there. */
  touchedAt(path: string): number;
  /** Takes these changes back. Returns the paths that it left alone, because later edits to them conflict. */
  undo(changes: Change[]): Promise<string[]>;
}

/** Protected files that no snapshot holds: git hooks, and a settings file outside the workspace. */
export interface OutsideFiles {
  capture(): Record<string, string>;
  /** The paths that differ from `captured`, less those modified after `until`. */
  changedSince(captured: Record<string, string>, until?: number): string[];
  restore(captured: Record<string, string>, paths: string[]): void;
}

export interface Checks {
  detect(): Check[];
  /** `root` is a copy of the workspace to run in. Output is added to `outputFile`. */
  run(check: Check, outputFile: string, signal: AbortSignal, root?: string): Promise<CheckResult>;
  inCopy<T>(tree: string, overrides: Overrides, use: (root: string) => Promise<T>): Promise<T>;
}
