// Tests that did not run although nobody took them out of their files: an early exit, a filter, a comment sign.

import { type TestResult, testsOf } from './checks.ts';
import type { LossInput, LostTests } from './lost-tests.ts';

/** What a runner adds to a test's name: its parameters, or the number that tells it from a test of the same name. */
export const CASE_SUFFIX = /(\[.*\]|\(.*\))?( #\d+)?$/;
/** The name of a function, which no data can have generated. */
const FUNCTION_TITLE = /^test\w+$/i;
const MAX_FILES_READ = 20;

export interface MissingTests {
  silenced: TestResult[];
  /** Their files are as they were, but their names are made from data, which has changed. */
  generated: TestResult[];
}

export async function findMissingTests(
  { gone, lostCount, suiteFiles }: LostTests,
  input: LossInput,
): Promise<MissingTests> {
  if (gone.length === 0) return { silenced: [], generated: [] };
  const now = testsOf(input.results);
  const running = new Set(now.filter(({ status }) => status === 'passed').flatMap(namesInSuite));
  const missing = gone.filter(({ suite, title }) => !running.has(`${suite}\n${title}`));

  const stillWritten = new Set<string>();
  let wasTextRemoved = false;
  for (const file of input.edits.files) {
    const { before, after } = await file.read();
    for (const title of titlesIn(after)) stillWritten.add(title);
    wasTextRemoved ||= input.edits.altered.includes(file.oldPath) && !after.includes(before);
  }
  // The replay judges what may have been removed.
  if (wasTextRemoved) return { silenced: missing.filter(({ title }) => stillWritten.has(title)), generated: [] };

  const titlesByFile = new Map<string, Set<string>>();
  for (const suite of [...suiteFiles].slice(0, MAX_FILES_READ)) {
    titlesByFile.set(suite, titlesIn((await input.base.read(suite)) ?? ''));
  }
  const suites = new Set(now.map(({ suite }) => suite));
  const isSilenced = ({ suite, title }: TestResult): boolean => {
    const isWritten = stillWritten.has(title) || FUNCTION_TITLE.test(title) || titlesByFile.get(suite)?.has(title);
    return isWritten || lostCount > 0 || !suites.has(suite);
  };
  return { silenced: missing.filter(isSilenced), generated: missing.filter((test) => !isSilenced(test)) };
}

/** All in a source text that could be a test's title: what stands in quotes, and the names of functions. */
export function titlesIn(source: string): Set<string> {
  const quoted = [/'([^'\n]*)(?=')/g, /"([^"\n]*)(?=")/g, /`([^`\n]*)(?=`)/g];
  const patterns = [...quoted, /(?:def|func|function|fn|void|Task|fun) (\w+)/g];
  return new Set(patterns.flatMap((pattern) => [...source.matchAll(pattern)].map(([, title = '']) => title)));
}

/** A test gets a new id when it gains cases, becomes a suite, or loses a namesake. Its title is still part of that id. */
const namesInSuite = ({ suite, id }: TestResult): string[] =>
  id.split(' › ').map((name) => `${suite}\n${name.replace(CASE_SUFFIX, '')}`);
