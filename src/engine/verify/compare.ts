import type { Failure } from '../log/evidence.ts';
import { listSome } from '../text/format.ts';
import {
  type Baseline,
  type CheckResult,
  describeList,
  describeResult,
  failedWithoutTestNames,
  idsOf,
  isRed,
  namesTest,
  type TestResult,
  testsById,
  testsOf,
} from './checks.ts';

export interface ComparePolicy {
  /** The task's text and details: a red test that they name must turn green. */
  words: string;
  /** The task may add tests that fail. */
  newMayFail: boolean;
  /** Tests that earlier tasks left red on purpose must pass now. */
  areExpectedFailuresDue: boolean;
  /** Tests that were red before the task may stay red. */
  oldRedMayStay: boolean;
  /** Test files that the task changed or removed. Tests that are missing from these are judged by the replay. */
  edited: string[];
}

export interface Comparison {
  failure: (Failure & { check: string }) | null;
  /** The failure may be no more than new tests that do not compile, or that stop the others from running. */
  mayNotCompile: boolean;
  /** Tests that are red on purpose, until a later task builds what they test. */
  expectedFailures: string[];
  /** New tests failed, and only `newMayFail` let them through. */
  usedMayFail: boolean;
}

/** The causes of a red test that fail the task, in the order of the message. */
const BLAME = [
  { cause: 'regression', noun: 'test', what: 'that passed before now failing' },
  { cause: 'new', noun: 'new test', what: 'failing' },
  { cause: 'namedByTask', noun: 'test', what: 'that the task names still failing' },
  { cause: 'due', noun: 'test', what: 'left red on purpose by an earlier task, now due and still failing' },
  { cause: 'old', noun: 'test', what: 'still failing, and build.failOnlyOnNewTestFailures is off' },
] as const;

/** Why a test is red. */
type Cause = (typeof BLAME)[number]['cause'] | 'newlyExpected' | 'stillExpected' | 'tolerated';

/** Holds a run of the checks against the baseline: the build passes, and no test is red that has no right to be. */
export function compareResults(baseline: Baseline, results: CheckResult[], policy: ComparePolicy): Comparison {
  const comparison: Comparison = { failure: null, mayNotCompile: false, expectedFailures: [], usedMayFail: false };
  const causeOf = redTestClassifier(baseline, policy);

  for (const result of results) {
    const fail = (kind: Failure['kind'], message: string, needs?: string): Comparison => ({
      ...comparison,
      failure: { kind, message, needs, output: result.output, check: result.name },
    });
    if (failedWithoutTestNames(result)) {
      comparison.mayNotCompile = result.outcome !== 'timeout' && result.stage !== 'install';
      return fail(kindOfWholeFailure(baseline, result), `${result.name} ${describeResult(result)}`);
    }

    const red = testsOf([result])
      .filter(isRed)
      .map((test) => ({ ...test, cause: causeOf(test) }));
    for (const { id, status, cause } of red) {
      if (cause === 'newlyExpected' || cause === 'stillExpected') comparison.expectedFailures.push(id);
      if (cause === 'newlyExpected') comparison.usedMayFail = true;
      if (status === 'broken' && (cause === 'regression' || cause === 'new')) comparison.mayNotCompile = true;
    }
    const groups = BLAME.map((blame) => ({ ...blame, ids: idsOf(red.filter(({ cause }) => cause === blame.cause)) }));
    const blamed = groups.filter(({ ids }) => ids.length > 0);
    if (blamed.length > 0) {
      const message = blamed.map(({ ids, noun, what }) => describeList(ids, noun, what)).join('; ');
      const areAllNew = blamed.every(({ cause }) => cause === 'new');
      return fail('TestsFailed', message, areAllNew ? 'failing-tests' : undefined);
    }

    const before = baseline.results.find(({ name }) => name === result.name);
    if (result.rest === 'failed' && (before?.outcome === 'passed' || before?.rest === 'passed')) {
      comparison.mayNotCompile = comparison.expectedFailures.length > 0;
      return fail(
        'TestsFailed',
        `${result.name} has a new failure besides its red tests, as in a command that runs after them`,
      );
    }

    // A runner that cannot be made to go on after an expected failure keeps the rest of `a && b` from starting.
    const unreached = comparison.expectedFailures.length > 0 ? missingTests(baseline, result, policy) : [];
    if (unreached.length > 0) {
      comparison.mayNotCompile = true;
      return fail('TestsFailed', `${result.name} stopped at a failing test before it reached ${listSome(unreached)}`);
    }
  }
  return comparison;
}

function kindOfWholeFailure(baseline: Baseline, { stage, outcome, exitCode }: CheckResult): Failure['kind'] {
  if (stage !== 'test') return 'BuildFailed';
  const exitedEarlyWithSuccess = outcome === 'unreported' && exitCode === 0;
  return exitedEarlyWithSuccess && testsOf(baseline.results).length > 0 ? 'TestsTampered' : 'TestsFailed';
}

function redTestClassifier(baseline: Baseline, policy: ComparePolicy): (test: TestResult) => Cause {
  const before = testsById(baseline.results);
  const suitesWith = (status: TestResult['status']): Set<string> =>
    new Set([...before.values()].filter((test) => test.status === status).map(({ suite }) => suite));
  const workingSuites = suitesWith('passed');
  const brokenSuites = suitesWith('broken');
  const expectedFailures = new Set(baseline.expectedFailures);
  const hadExcludedFiles = Object.keys(baseline.excludedTestFiles).length > 0;

  return (test) => {
    const old = before.get(test.id);
    const stoppedLoading = !old && test.status === 'broken' && workingSuites.has(test.suite);
    if (old?.status === 'passed' || stoppedLoading) return 'regression';

    // The baseline has no names for the tests of a file that did not load, or that it left out.
    const wasUnnamed = brokenSuites.has(test.suite) || (hadExcludedFiles && test.status !== 'broken');
    const wasRed = old ? isRed(old) : wasUnnamed;
    if (!wasRed) return policy.newMayFail ? 'newlyExpected' : 'new';
    if (!policy.newMayFail && namesTest(policy.words, test)) return 'namedByTask';

    const isInExpectedFile = !old && (expectedFailures.has(test.suite) || hadExcludedFiles);
    if (expectedFailures.has(test.id) || isInExpectedFile)
      return policy.areExpectedFailuresDue ? 'due' : 'stillExpected';
    return policy.oldRedMayStay ? 'tolerated' : 'old';
  };
}

/** The tests that passed in this check before, and that it did not report now although their files are untouched. */
function missingTests({ results }: Baseline, result: CheckResult, { edited }: ComparePolicy): string[] {
  const reached = testsById([result]);
  const before = testsOf(results.filter(({ name }) => name === result.name));
  const editedSuites = new Set(edited);
  const isMissing = ({ status, suite, id }: TestResult): boolean =>
    status === 'passed' && !reached.has(id) && !editedSuites.has(suite);
  return idsOf(before.filter(isMissing));
}

/** A task that mends the last red test is not blamed for a later part of the same command, if that failed before too. */
export const withKnownFailures = ({ results: before }: Baseline, results: CheckResult[]): CheckResult[] =>
  results.map((result) => {
    const hasFailedBefore = before.some(({ name, rest }) => name === result.name && rest === 'failed');
    const isAfterTests = result.outcome === 'failed' && result.tests?.length && !result.tests.some(isRed);
    return hasFailedBefore && isAfterTests ? { ...result, rest: 'failed' } : result;
  });

/** Two runs of one check as one result: a test that passed in either has passed. Also names those that flipped. */
export function mergeRerun(first: CheckResult, second: CheckResult): { result: CheckResult; flaky: string[] } {
  if (failedWithoutTestNames(second)) return { result: first, flaky: [] };
  if (failedWithoutTestNames(first)) return { result: second, flaky: [first.name] };
  const firstRun = testsById([first]);
  const flaky: string[] = [];
  const tests = (second.tests ?? []).map((test) => {
    const earlier = firstRun.get(test.id);
    if (!earlier || isRed(earlier) === isRed(test)) return test;
    flaky.push(test.id);
    return isRed(test) ? earlier : test;
  });
  if (first.rest === 'failed' && second.rest === 'passed') flaky.push(first.name);
  const outcome = tests.some(isRed) || second.rest === 'failed' ? 'failed' : 'passed';
  return { result: { ...second, outcome, tests: second.tests && tests }, flaky };
}

/** The tests that are red, and the checks that fail as a whole, other than those that did so in the baseline. */
export function newFailures(baseline: Baseline, results: CheckResult[]): string[] {
  const failuresOf = (result: CheckResult): string[] => {
    const red = idsOf(testsOf([result]).filter(isRed));
    return red.length > 0 || result.outcome === 'passed' || result.outcome === 'empty' ? red : [result.name];
  };
  const known = new Set(baseline.results.flatMap(failuresOf));
  return results.flatMap(failuresOf).filter((name) => !known.has(name));
}
