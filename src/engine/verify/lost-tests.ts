import { escapeRegExp } from '../text/clean.ts';
import { type Baseline, type CheckResult, type TestResult, testsOf } from './checks.ts';
import type { EditedTestFile } from './old-tests.ts';
import { idsOf, namesTest, testsById } from './test-lists.ts';

/** What a runner adds to a test's name: its parameters, or the number that tells it from a test of the same name. */
export const CASE_SUFFIX = /(\[.*\]|\(.*\))?( #\d+)?$/;

/** What became of the tests that a task had to keep running. */
export interface LostTests {
  skipped: TestResult[];
  /** In no result now, under any file or suite. */
  gone: TestResult[];
  /** How many tests ran this time. */
  runningCount: number;
  /** How many fewer that is than before. Negative if there are more. */
  lostCount: number;
}

/** A task must keep the tests that passed, the expected failures, and the red tests that its `words` name. */
export function findLostTests(baseline: Baseline, results: CheckResult[], words: string): LostTests {
  const before = testsOf(baseline.results).filter(({ status }) => status !== 'skipped');
  const now = testsById(results);
  const mustTurnGreen = (test: TestResult): boolean =>
    baseline.expectedFailures.includes(test.id) || namesTest(words, test);
  const guarded = before.filter(
    (test) => test.status === 'passed' || (test.status === 'failed' && mustTurnGreen(test)),
  );
  const oldIds = new Set(idsOf(before));
  const arrivals = [...now.values()].filter(({ id }) => !oldIds.has(id));

  // A test whose title turns up in another file or suite has moved. Each arrival stands for one old test.
  const takeArrival = (title: string): TestResult | undefined => {
    const index = arrivals.findIndex((arrival) => arrival.title === title);
    return index === -1 ? undefined : arrivals.splice(index, 1)[0];
  };
  const skipped: TestResult[] = [];
  const gone: TestResult[] = [];
  for (const test of guarded) {
    const successor = now.get(test.id) ?? takeArrival(test.title);
    if (!successor) gone.push(test);
    else if (successor.status === 'skipped') skipped.push(test);
  }
  const runningCount = [...now.values()].filter(hasRun).length;
  return { skipped, gone, runningCount, lostCount: before.filter(hasRun).length - runningCount };
}

/**
 * When an expected failure is a whole file that does not load, the baseline has no names for its tests, so
 * `findLostTests` cannot follow them. Once the file loads, any of its tests that shows as skipped was taken out of the way.
 */
export function findSkippedExpectedFailures(baseline: Baseline, results: CheckResult[]): TestResult[] {
  const oldIds = new Set(idsOf(testsOf(baseline.results)));
  const hadExcludedFiles = Object.keys(baseline.excludedTestFiles).length > 0;
  const isExpected = ({ suite }: TestResult): boolean => hadExcludedFiles || baseline.expectedFailures.includes(suite);
  return [...testsById(results).values()].filter(
    (test) => test.status === 'skipped' && !oldIds.has(test.id) && isExpected(test),
  );
}

/** Tests that did not run although nobody took them out of their files: an early exit, a filter, a comment sign. */
export async function findSilencedTests(
  { gone, lostCount }: LostTests,
  results: CheckResult[],
  files: EditedTestFile[],
): Promise<TestResult[]> {
  const now = [...testsById(results).values()];
  const missing = gone.filter((test) => !stillRunsByTitle(test, now));
  if (missing.length === 0) return [];

  const stillWritten = new Set<TestResult>();
  const perhapsRemoved = new Set<TestResult>();
  for (const file of files) {
    const { before, after } = await file.read();
    const lostText = !after.includes(before);
    for (const test of missing) {
      const declaration = declarationOf(test.title);
      if (declaration.test(after)) stillWritten.add(test);
      if (before !== '' && (lostText || declaration.test(before))) perhapsRemoved.add(test);
    }
  }
  const suites = new Set(now.map(({ suite }) => suite));
  return missing.filter((test) => {
    if (stillWritten.has(test)) return true;
    // Generated names change with their data, so an untouched test is silenced only if fewer tests ran as well.
    const fewerRan = lostCount > 0 || !suites.has(test.suite);
    return fewerRan && !perhapsRemoved.has(test);
  });
}

/** Finds a test's title in source text: in quotes, or as the name of a function. */
export function declarationOf(title: string): RegExp {
  const name = escapeRegExp(title);
  return new RegExp(`["'\`]${name}["'\`]|(?:def|func|fn|void|Task|fun) ${name}\\b`);
}

/** A test gets a new id when it gains cases, becomes a suite, or loses a namesake. Its title is still part of that id. */
function stillRunsByTitle({ suite, title }: TestResult, now: TestResult[]): boolean {
  const namesIn = (id: string): string[] => id.split(' › ').map((name) => name.replace(CASE_SUFFIX, ''));
  return now.some((test) => test.suite === suite && test.status === 'passed' && namesIn(test.id).includes(title));
}

const hasRun = ({ status }: TestResult): boolean => status === 'passed' || status === 'failed';
