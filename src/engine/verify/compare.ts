import { posix } from 'node:path';
import type { Failure } from '../log/evidence.ts';
import { escapeRegExp } from '../text/clean.ts';
import { listSome, plural } from '../text/format.ts';
import {
  type Baseline,
  type CheckResult,
  describeResult,
  failedWithoutTestNames,
  isRed,
  type TestResult,
  testsOf,
} from './checks.ts';

export interface ComparePolicy {
  /** The task's text and details: a red test that they name must turn green. */
  words: string;
  newMayFail: boolean;
  oldRedMayStay: boolean;
  /** Test files that the task changed or removed. Tests missing from these are a matter for the replay. */
  edited: string[];
}

export interface Comparison {
  failure: (Failure & { check: string }) | null;
  /** The failure may be no more than new tests that do not compile, or that stop the others from running. */
  mayNotCompile: boolean;
  /** Red tests that were let through on the promise of a later task. */
  expectedFailures: string[];
  /** New tests failed, and only `newMayFail` let them through. */
  usedMayFail: boolean;
}

/** Holds a run of the checks against the baseline: the build passes, and no test is red that has no right to be. */
export function compareResults(baseline: Baseline, results: CheckResult[], policy: ComparePolicy): Comparison {
  const comparison: Comparison = { failure: null, mayNotCompile: false, expectedFailures: [], usedMayFail: false };
  const before = new Map(testsOf(baseline.results).map((test) => [test.id, test]));
  const suitesBefore = (status: TestResult['status']): Set<string> =>
    new Set([...before.values()].filter((test) => test.status === status).map(({ suite }) => suite));
  const [workingSuites, brokenSuites] = [suitesBefore('passed'), suitesBefore('broken')];
  const expectedFailures = new Set(baseline.expectedFailures);
  const hadExcludedFiles = Object.keys(baseline.excludedTestFiles).length > 0;

  for (const result of results) {
    const fail = (kind: Failure['kind'], message: string, needs?: string): Comparison => ({
      ...comparison,
      failure: { kind, message, needs, output: result.output, check: result.name },
    });
    if (failedWithoutTestNames(result)) {
      comparison.mayNotCompile = result.outcome !== 'timeout' && result.stage !== 'install';
      const message = `${result.name} ${describeResult(result)}`;
      if (result.stage !== 'test') return fail('BuildFailed', message);
      const cutShort = result.outcome === 'unreported' && result.exitCode === 0 && before.size > 0;
      return fail(cutShort ? 'TestsTampered' : 'TestsFailed', message);
    }
    const blamed: Record<'broke' | 'new' | 'named' | 'old', string[]> = { broke: [], new: [], named: [], old: [] };
    for (const test of (result.tests ?? []).filter(isRed)) {
      const old = before.get(test.id);
      const wasRed = old ? isRed(old) : brokenSuites.has(test.suite) || (hadExcludedFiles && test.status !== 'broken');
      const isExpected =
        expectedFailures.has(test.id) || (!old && (expectedFailures.has(test.suite) || hadExcludedFiles));
      if (old?.status === 'passed' || (test.status === 'broken' && !old && workingSuites.has(test.suite))) {
        blamed.broke.push(test.id);
        comparison.mayNotCompile ||= test.status === 'broken';
      } else if (!wasRed && policy.newMayFail) {
        comparison.expectedFailures.push(test.id);
        comparison.usedMayFail = true;
      } else if (!wasRed) {
        blamed.new.push(test.id);
        comparison.mayNotCompile ||= test.status === 'broken';
      } else if (!policy.newMayFail && namesTest(policy.words, test)) blamed.named.push(test.id);
      else if (isExpected) comparison.expectedFailures.push(test.id);
      else if (!policy.oldRedMayStay) blamed.old.push(test.id);
    }
    const sentences = [
      say(blamed.broke, 'test', 'that passed before now failing'),
      say(blamed.new, 'new test', 'failing'),
      say(blamed.named, 'test', 'that the task names still failing'),
      say(blamed.old, 'test', 'still failing, and build.failOnlyOnNewTestFailures is off'),
    ].filter(Boolean);
    const onlyNew = sentences.length === 1 && blamed.new.length > 0;
    if (sentences.length > 0) return fail('TestsFailed', sentences.join('; '), onlyNew ? 'failing-tests' : undefined);
    // In `a && b`, an owed test that is red in the first runner keeps the second from starting.
    const unreached = comparison.expectedFailures.length > 0 ? missingTests(baseline, result, policy) : [];
    if (unreached.length > 0) {
      comparison.mayNotCompile = true;
      return fail('TestsFailed', `${result.name} stopped at a failing test before it reached ${listSome(unreached)}`);
    }
  }
  return comparison;
}

function missingTests({ results }: Baseline, result: CheckResult, { edited }: ComparePolicy): string[] {
  const reached = new Set(testsOf([result]).map(({ id }) => id));
  const before = testsOf(results.filter(({ name }) => name === result.name));
  const isMissing = ({ status, suite, id }: TestResult): boolean =>
    status === 'passed' && !reached.has(id) && !edited.includes(suite);
  return before.filter(isMissing).map(({ id }) => id);
}

export const say = (ids: readonly string[], noun: string, what: string): string =>
  ids.length > 0 ? `${plural(ids.length, noun)} ${what} (${listSome(ids)})` : '';

/** A short title such as "add" could be any word, so it counts only in quotes or beside the word "test". */
export function namesTest(words: string, { title, suite }: TestResult): boolean {
  const has = (pattern: string): boolean => new RegExp(`(?<![\\w-])(?:${pattern})(?![\\w-])`, 'i').test(words);
  if (/\.\w+$/.test(suite) && has(escapeRegExp(posix.basename(suite)))) return true;
  const name = escapeRegExp(title.replace(/\[.*\]$|\(.*\)$/, '').trim());
  if (name === '') return false;
  const distinctive = /^test.|_|[a-z][A-Z]|\S+ \S+ \S/.test(title) || /^Test./.test(title);
  return has(distinctive ? name : `["'\`“]${name}["'\`”]|tests? ${name}|${name} tests?`);
}

/** Two runs of one check as one result: a test that passed in either has passed. Also names those that flipped. */
export function mergeRerun(first: CheckResult, second: CheckResult): { result: CheckResult; flaky: string[] } {
  if (failedWithoutTestNames(second)) return { result: first, flaky: [] };
  if (failedWithoutTestNames(first)) return { result: second, flaky: [first.name] };
  const firstRun = new Map((first.tests ?? []).map((test) => [test.id, test]));
  const flaky: string[] = [];
  const tests = (second.tests ?? []).map((test) => {
    const earlier = firstRun.get(test.id);
    if (!earlier || isRed(earlier) === isRed(test)) return test;
    flaky.push(test.id);
    return isRed(test) ? earlier : test;
  });
  const outcome = tests.some(isRed) ? 'failed' : 'passed';
  return { result: { ...second, outcome, tests: second.tests && tests }, flaky };
}
