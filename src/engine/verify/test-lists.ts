import { posix } from 'node:path';
import { escapeRegExp } from '../text/clean.ts';
import { listSome, plural } from '../text/format.ts';
import { type CheckResult, type TestResult, testsOf } from './checks.ts';

export const idsOf = (tests: readonly TestResult[]): string[] => tests.map(({ id }) => id);

export const testsById = (results: readonly CheckResult[]): Map<string, TestResult> =>
  new Map(testsOf(results).map((test) => [test.id, test]));

/** `2 tests now skipped (a, b)` */
export const describeList = (names: readonly string[], noun: string, what: string): string =>
  `${plural(names.length, noun)} ${what} (${listSome(names)})`;

/** The parameters at the end of a test's title. */
const PARAMETERS = /\[.*\]$|\(.*\)$/;
/** A title that would not stand in a sentence by chance: an identifier, or three words and more. */
const DISTINCTIVE_TITLE = /^[tT]est.|_|[a-z][A-Z]|\S+ \S+ \S/;

/** Whether a task's words name this test or its file. */
export function namesTest(words: string, { title, suite }: TestResult): boolean {
  const has = (pattern: string): boolean => new RegExp(`(?<![\\w-])(?:${pattern})(?![\\w-])`, 'i').test(words);
  const isFile = /\.\w+$/.test(suite);
  if (isFile && has(escapeRegExp(posix.basename(suite)))) return true;
  const name = escapeRegExp(title.replace(PARAMETERS, '').trim());
  if (name === '') return false;
  if (DISTINCTIVE_TITLE.test(title)) return has(name);
  // A short title such as "add" could be any word, so it counts only in quotes or beside the word "test".
  return has(`["'\`“]${name}["'\`”]|tests? ${name}|${name} tests?`);
}
