import { type Baseline, type CheckResult, idsOf, namesTest, type TestResult, testsById, testsOf } from '../checks.ts';
import type { BaseFiles } from '../ports.ts';
import type { TestEdits } from './test-edits.ts';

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
  const wereSkipped = new Set(skipsThatMoved(baseline, results));
  for (const test of now.values()) {
    if (oldIds.has(test.id) || wereSkipped.has(test)) continue;
    if (!arrivals.get(test.title)?.push(test)) arrivals.set(test.title, [test]);
  }

  const takeNamesake = ({ title, suite }: TestResult): TestResult | undefined => {
    const namesakes = arrivals.get(title) ?? [];
    const inOwnFile = namesakes.findIndex((each) => each.suite === (edits.renamed.get(suite) ?? suite));
    return namesakes.splice(inOwnFile === -1 ? Math.max(0, namesakes.findIndex(hasRun)) : inOwnFile, 1)[0];
  };

  const skipped: TestResult[] = [];
  const gone: TestResult[] = [];
  for (const test of guarded) {
    const successor = now.get(test.id) ?? (mayHaveMoved(test) ? takeNamesake(test) : undefined);
    if (!successor) gone.push(test);
    else if (successor.status === 'skipped') skipped.push(test);
  }
  const runningCount = [...now.values()].filter(hasRun).length;
  const lostCount = before.filter(hasRun).length - runningCount;
  return { skipped, gone, arrivals: [...arrivals.values()].flat(), suiteFiles, runningCount, lostCount };
}

/** The skipped tests that have a new id, and were skipped before under another. */
export function skipsThatMoved(baseline: Baseline, results: CheckResult[]): TestResult[] {
  const before = testsById(baseline.results);
  const now = testsById(results);
  const isSkipped = ({ status }: TestResult): boolean => status === 'skipped';
  const vanished = [...before.values()].filter((test) => isSkipped(test) && !now.has(test.id));
  const arrived = [...now.values()].filter((test) => isSkipped(test) && !before.has(test.id));
  return vanished.flatMap(({ title, suite }) => {
    const inOwnFile = arrived.findIndex((each) => each.title === title && each.suite === suite);
    const index = inOwnFile === -1 ? arrived.findIndex((each) => each.title === title) : inOwnFile;
    return index === -1 ? [] : arrived.splice(index, 1);
  });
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

// Tests that did not run although nobody took them out of their files: an early exit, a filter, a comment sign.

/** What a runner adds to a test's name: its parameters, or the number that tells it from a test of the same name. */
export const CASE_SUFFIX = /(\[.*\]|\(.*\))?( #\d+)?$/;
/** The name of a function, which no data can have generated. */
const FUNCTION_TITLE = /^test\w+$/i;
const MAX_FILES_READ = 20;

interface MissingTests {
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
function titlesIn(source: string): Set<string> {
  const quoted = [/'([^'\n]*)(?=')/g, /"([^"\n]*)(?=")/g, /`([^`\n]*)(?=`)/g];
  const patterns = [...quoted, /(?:def|func|function|fn|void|Task|fun) (\w+)/g];
  return new Set(patterns.flatMap((pattern) => [...source.matchAll(pattern)].map(([, title = '']) => title)));
}

/** A test gets a new id when it gains cases, becomes a suite, or loses a namesake. Its title is still part of that id. */
const namesInSuite = ({ suite, id }: TestResult): string[] =>
  id.split(' › ').flatMap((name) => [`${suite}\n${name}`, `${suite}\n${name.replace(CASE_SUFFIX, '')}`]);
