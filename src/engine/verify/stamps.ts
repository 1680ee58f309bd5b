// A stamp is a file that changes whenever the work is judged: a build date, a counter, another program's log.

import type { Change, Texts } from './changes.ts';

/** How often an attempt's work is judged again because it changed meanwhile. */
const MAX_REJUDGEMENTS = 2;
/** Takes in a whole time, version or hash. */
const WORD = /[\w.:+-]+/g;

/** What to do when `changed` are no longer as they were judged. `earlier` are the files of the times before. */
export function afterChange(changed: string[], earlier: string[][]): 'judgeAgain' | 'stamp' | 'halt' {
  const changedBefore = new Set(earlier.flat());
  if (changed.every((path) => changedBefore.has(path))) return 'stamp';
  return earlier.length < MAX_REJUDGEMENTS ? 'judgeAgain' : 'halt';
}

/** Whether a task's change to a file is only a new stamp: other numbers, on lines that the checks then rewrote again. */
export async function isOnlyRestamp(ofTask: Change, ofChecks: Change, texts: Texts): Promise<boolean> {
  const { before, after } = await texts(ofTask);
  const left = (await texts(ofChecks)).after;
  if (before === null || after === null || left === null) return false;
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
