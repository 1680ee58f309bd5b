// A stamp is a file that changes whenever the work is judged: a build date, a counter, another program's log.

import type { Change, Texts } from './changes.ts';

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
