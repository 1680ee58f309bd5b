import { type Baseline, type CheckResult, type TestResult, testsOf } from './checks.ts';
import type { TestEdits } from './old-tests.ts';
import type { BaseFiles } from './ports.ts';
import { idsOf, namesTest, testsById } from './test-lists.ts';

/** What became of the tests that a task had to keep running. */
export interface LostTests {
  skipped: TestResult[];
  /** In no result now, under any file or suite. */
  gone: TestResult[];
  /** Tests with a name that the baseline does not have, other than those that have only moved. */
  arrivals: TestResult[];
  /** The suites of `gone` that are files of the project. */
  suiteFiles: Set<string>;
  /** How many tests ran this time. */
  runningCount: number;
  /** How many fewer that is than before. Negative if there are more. */
  lostCount: number;
}

export interface LossInput {
  baseline: Baseline;
  results: CheckResult[];
  edits: TestEdits;
  /** The task's text and details. */
  words: string;
  base: BaseFiles;
}

/** A task must keep the tests that passed, the expected failures, and the red tests that its `words` name. */
export async function findLostTests({ baseline, results, edits, words, base }: LossInput): Promise<LostTests> {
  const before = testsOf(baseline.results).filter(({ status }) => status !== 'skipped');
  const oldIds = new Set(idsOf(testsOf(baseline.results)));
  const oldSuites = new Set(before.map(({ suite }) => suite));
  // node:test counts a file that ends before its first test as one test that passed.
  const isStandIn = ({ id, suite, status }: TestResult): boolean =>
    id === suite && status === 'passed' && oldSuites.has(suite) && !oldIds.has(id);
  const now = new Map([...testsById(results)].filter(([, test]) => !isStandIn(test)));
  const expected = new Set(baseline.expectedFailures);
  const guarded = before.filter(
    (test) =>
      test.status === 'passed' || (test.status === 'failed' && (expected.has(test.id) || namesTest(words, test))),
  );

  const missingSuites = new Set(guarded.filter(({ id }) => !now.has(id)).map(({ suite }) => suite));
  const suiteFiles = new Set(
    missingSuites.size > 0 ? (await base.paths()).filter((path) => missingSuites.has(path)) : [],
  );
  const altered = new Set(edits.altered);
  const mayHaveMoved = ({ suite }: TestResult): boolean =>
    suiteFiles.has(suite) ? altered.has(suite) : altered.size > 0;
  // A test whose title turns up in another file or suite has moved. Each arrival stands for one old test.
  const arrivals = new Map<string, TestResult[]>();
  for (const test of now.values()) {
    if (oldIds.has(test.id)) continue;
    if (!arrivals.get(test.title)?.push(test)) arrivals.set(test.title, [test]);
  }

  const skipped: TestResult[] = [];
  const gone: TestResult[] = [];
  for (const test of guarded) {
    const successor = now.get(test.id) ?? (mayHaveMoved(test) ? arrivals.get(test.title)?.pop() : undefined);
    if (!successor) gone.push(test);
    else if (successor.status === 'skipped') skipped.push(test);
  }
  const runningCount = [...now.values()].filter(hasRun).length;
  const lostCount = before.filter(hasRun).length - runningCount;
  return { skipped, gone, arrivals: [...arrivals.values()].flat(), suiteFiles, runningCount, lostCount };
}

/** The gone tests that no new test in their own file can be taken for a rewrite of. Tests elsewhere make up for none. */
export function unreplacedTests({ gone, arrivals, suiteFiles }: LostTests, { renamed }: TestEdits): TestResult[] {
  const spare = new Map<string, number>();
  for (const { suite } of arrivals.filter(hasRun)) spare.set(suite, (spare.get(suite) ?? 0) + 1);
  return gone.filter(({ suite }) => {
    // A class or a package may have been renamed along with its tests.
    if (!suiteFiles.has(suite)) return false;
    const file = renamed.get(suite) ?? suite;
    const left = spare.get(file) ?? 0;
    spare.set(file, left - 1);
    return left <= 0;
  });
}

/**
 * When an expected failure is a whole file that does not load, the baseline has no names for its tests, so
 * `findLostTests` cannot follow them. Once the file loads, any of its tests that shows as skipped was taken out of the way.
 */
export function findSkippedExpectedFailures(baseline: Baseline, results: CheckResult[]): TestResult[] {
  const oldIds = new Set(idsOf(testsOf(baseline.results)));
  const hadExcludedFiles = Object.keys(baseline.excludedTestFiles).length > 0;
  const expected = new Set(baseline.expectedFailures);
  return [...testsById(results).values()].filter(
    ({ id, suite, status }) => status === 'skipped' && !oldIds.has(id) && (hadExcludedFiles || expected.has(suite)),
  );
}

const hasRun = ({ status }: TestResult): boolean => status === 'passed' || status === 'failed';
