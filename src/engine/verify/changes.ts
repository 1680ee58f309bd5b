import { type ChangedFile, type Evidence, MAX_LISTED_FILES, NO_EVIDENCE } from '../log/evidence.ts';
import { sum } from '../text/format.ts';

/** One file's difference between two trees. */
export interface Change {
  path: string;
  kind: ChangedFile['kind'];
  /** The old path of a renamed file. */
  from?: string;
  /** Blob ids; null where the file does not exist. */
  before: string | null;
  after: string | null;
  modeBefore: string;
  modeAfter: string;
  modeChanged: boolean;
  /** Or too large to compare as text. */
  binary: boolean;
  added: number;
  removed: number;
}

/** Reads a change's two sides: empty where the file does not exist, null where it is binary or too large to read. */
export type Texts = (change: Change) => Promise<{ before: string | null; after: string | null }>;

/** By path: the content to put there, or null to remove the file. */
export type Overrides = Record<string, { blob: string } | { content: string | Buffer } | null>;

/** The paths that these changes touch, both ends of a rename included. */
export const pathsOf = (changes: readonly Change[]): string[] =>
  changes.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));

/** Evidence that lists these changes, and has judged nothing yet. */
export const evidenceOfChanges = (changes: readonly Change[]): Evidence => ({
  ...NO_EVIDENCE,
  files: changes.slice(0, MAX_LISTED_FILES).map(({ path, kind, from }) => ({ path, kind, from })),
  fileCount: changes.length,
  added: sum(changes.map(({ added }) => added)),
  removed: sum(changes.map(({ removed }) => removed)),
});

/** A temporary copy of the candidate, with some files replaced. */
export interface Copy {
  /** A lower-case word or two, which the log stores and the dashboard shows. */
  purpose: string;
  /** Completes "In a temporary copy, ..." above the checks' output. */
  description: string;
  overrides: Overrides;
}

export const SYMLINK_MODE = '120000';

/** What takes these changes out of a tree again. */
export const undoing = (changes: readonly Change[]): Overrides =>
  Object.fromEntries([
    ...changes.map(({ path }) => [path, null]),
    ...changes.flatMap(({ path, from = path, before }) => (before === null ? [] : [[from, { blob: before }]])),
  ]);
