// A stamp is a file that changes whenever the work is judged: a build date, a counter, another program's log.

import { posix } from 'node:path';
import type { Change, Texts } from './changes.ts';
import { LOCK_FILE } from './file-kinds.ts';

/** How often an attempt's work is judged again because it changed meanwhile. */
const MAX_REJUDGEMENTS = 2;
/** A run of characters that may be one time, version or hash, such as `12:30:05` or `1.2.3-ab12`. */
const WORD = /[\w.:+-]+/g;

/** What to do when `changed` are no longer as they were judged. `earlier` has the changed files of each earlier verdict on this work. */
export function afterChange(changed: string[], earlier: string[][]): 'judgeAgain' | 'stamp' | 'halt' {
  const changedBefore = new Set(earlier.flat());
  if (changed.every((path) => changedBefore.has(path))) return 'stamp';
  return earlier.length < MAX_REJUDGEMENTS ? 'judgeAgain' : 'halt';
}

/**
 * Whether a task's change to a stamp is only more of what happens to it anyway: other numbers on lines that the checks
 * then rewrote again, or more lines at the end of a file that keeps growing.
 */
export async function isOnlyRestamp(ofTask: Change, ofChecks: Change, texts: Texts): Promise<boolean> {
  const { before, after } = await texts(ofTask);
  const left = (await texts(ofChecks)).after;
  // A database, or a log that has grown large.
  if (before === null || after === null || left === null) return true;
  const onlyGrows = after.startsWith(before) && left.startsWith(after);
  if (onlyGrows) return true;
  const oldLines = before.split('\n');
  const newLines = after.split('\n');
  const leftLines = left.split('\n');
  const isStampOrSame = (line: string, index: number): boolean => {
    const old = oldLines[index] ?? '';
    return line === old || (line !== leftLines[index] && withoutNumbers(line) === withoutNumbers(old));
  };
  return oldLines.length === newLines.length && newLines.every(isStampOrSame);
}

const withoutNumbers = (line: string): string => line.replace(WORD, (word) => (/\d/.test(word) ? '' : word));

interface OutputClues {
  /** What is already known to be the checks' output. */
  known: ReadonlySet<string>;
  /** The paths in the tree that the checks were given. */
  given: string[];
  /** The run was the first on something that a session changed, so it may have generated source from that. */
  followsWork: boolean;
}

/**
 * Which of the files that appeared while the checks ran are their own output, such as reports. The others are source
 * that was generated from a task's work: a lock file, or a file in a folder that holds source and no output.
 */
export function newCheckOutput(added: Change[], { known, given, followsWork }: OutputClues): string[] {
  const outputFolders = new Set([...known].map((path) => posix.dirname(path)));
  const folders = new Set(given.map((path) => posix.dirname(path)));
  const isAmongSource = (path: string): boolean => {
    const folder = posix.dirname(path);
    // Reports are written to the top folder more often than source is.
    return folder !== '.' && folders.has(folder) && !outputFolders.has(folder);
  };
  const isSource = (path: string): boolean => LOCK_FILE.test(path) || (followsWork && isAmongSource(path));
  return added.map(({ path }) => path).filter((path) => !isSource(path));
}
