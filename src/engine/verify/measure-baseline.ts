import {
  type Baseline,
  type Check,
  failedWithoutTestNames,
  isLint,
  isRed,
  overridesFor,
  type TestResult,
  testsOf,
  withoutExpectedFailures,
} from './checks.ts';
import { withKnownFailures } from './compare.ts';
import type { CheckRunner } from './ports.ts';
import { runLint } from './stages/lint.ts';

/** Runs the checks on a tree that no task is answerable for. `newlyRed` are tests that passed in `previous`. */
export async function measureBaseline(
  checks: Check[],
  previous: Baseline | null,
  runner: CheckRunner,
): Promise<{ baseline: Omit<Baseline, 'chosenBy'>; newlyRed: string[] }> {
  const { baseline, newlyRed } = await measureBuildAndTests(
    checks.filter((check) => !isLint(check)),
    previous,
    runner,
  );
  const linters = baseline.results.some(failedWithoutTestNames) ? [] : checks.filter(isLint);
  const known = previous?.results.filter(({ outcome, rewrote }) => outcome === 'passed' || rewrote) ?? [];
  const lint = await runLint(linters, known, previous?.unlintedTestFiles ?? {}, runner);
  const results = [...baseline.results, ...lint.results];
  return { baseline: { ...baseline, checks, results, unlintedTestFiles: lint.setAside }, newlyRed };
}

async function measureBuildAndTests(
  checks: Check[],
  previous: Baseline | null,
  runner: CheckRunner,
): Promise<{ baseline: Omit<Baseline, 'chosenBy' | 'unlintedTestFiles'>; newlyRed: string[] }> {
  let results = await runner.run(checks);
  if (previous) results = withKnownFailures(previous, results);
  let excludedTestFiles: Baseline['excludedTestFiles'] = {};
  const hadExcludedFiles = previous !== null && Object.keys(previous.excludedTestFiles).length > 0;
  if (hadExcludedFiles && results.some(failedWithoutTestNames)) {
    excludedTestFiles = previous.excludedTestFiles;
    results = await runner.runInCopy(withoutExpectedFailures(overridesFor(excludedTestFiles)), checks);
  }
  if (!previous || results.some(failedWithoutTestNames)) {
    const expectedFailures = previous?.expectedFailures ?? [];
    return { baseline: { checks, results, expectedFailures, excludedTestFiles }, newlyRed: [] };
  }

  const statusBefore = new Map(testsOf(previous.results).map(({ id, status }) => [id, status]));
  const wasExpected = new Set(previous.expectedFailures);
  const isExpected = ({ id, suite }: TestResult): boolean => {
    // A test whose file could not load, or was left out, had no name to be listed under.
    const wasHidden = !statusBefore.has(id) && (hadExcludedFiles || wasExpected.has(suite));
    return wasExpected.has(id) || wasHidden;
  };
  const red = testsOf(results).filter(isRed);
  const expectedFailures = red.filter(isExpected).map(({ id }) => id);
  const newlyRed = red.filter(({ id }) => statusBefore.get(id) === 'passed').map(({ id }) => id);
  return { baseline: { checks, results, expectedFailures, excludedTestFiles }, newlyRed };
}
