import { isDeepStrictEqual } from 'node:util';
import type { Baseline, Check, CheckResult, TestResult } from './checks.ts';
import { failedWithoutTestNames, idsOf, testsById } from './checks.ts';

// What two lines of work must pass once they are merged: all that passes on either, unless the other has removed it.

/** `fork` is what both began from. */
export function baselineOfBoth({ work, base, fork }: Record<'work' | 'base' | 'fork', Baseline>): Baseline {
  const checks = checksOfBoth(work.checks, base.checks, fork.checks);
  const results = checks.flatMap(({ name }) => {
    const [ofWork, ofBase, ofFork] = [work, base, fork].map((side) => side.results.find((each) => each.name === name));
    return (ofWork && ofBase ? resultOfBoth(ofWork, ofBase, ofFork) : (ofWork ?? ofBase)) ?? [];
  });
  return { ...work, checks, results };
}

function checksOfBoth(work: Check[], base: Check[], fork: Check[]): Check[] {
  const named = (checks: Check[], { name }: Check): Check | undefined => checks.find((each) => each.name === name);
  const kept = work.flatMap((own) => {
    const [theirs, old] = [named(base, own), named(fork, own)];
    // An install stands for what is installed in the run's worktree.
    if (own.stage === 'install') return own;
    if (!theirs) return old ? [] : own;
    return isDeepStrictEqual(theirs, old) ? own : theirs;
  });
  return [...kept, ...base.filter((each) => each.stage !== 'install' && !named(work, each) && !named(fork, each))];
}

function resultOfBoth(work: CheckResult, base: CheckResult, fork: CheckResult | undefined): CheckResult {
  const better = work.outcome !== 'passed' && (base.outcome === 'passed' || failedWithoutTestNames(work)) ? base : work;
  if (!work.tests || !base.tests) return { ...better, tests: work.tests ?? base.tests };
  const old = fork?.tests ?? [];
  const present = new Set(idsOf([...work.tests, ...base.tests]));
  // Names that differ from run to run, as with a time in them, would count twice.
  const unsteady = new Set(old.filter(({ id }) => !present.has(id)).map(({ suite }) => suite));
  const ofWork = testsById([work]);
  const ofBase = base.tests.filter(({ id, suite }) => ofWork.has(id) || !unsteady.has(suite));
  const tests = new Map<string, TestResult>();
  for (const test of [...work.tests.filter(isKeptBy(base, old)), ...ofBase.filter(isKeptBy(work, old))])
    if (tests.get(test.id)?.status !== 'passed') tests.set(test.id, test);
  return { ...better, tests: [...tests.values()] };
}

/** A side has removed a test if that, or its whole suite, ran at the fork and does not run there. A broken run removes none. */
function isKeptBy(side: CheckResult, fork: TestResult[]): (test: TestResult) => boolean {
  if (failedWithoutTestNames(side)) return () => true;
  const now = testsById([side]);
  const before = new Map(fork.map((test) => [test.id, test]));
  const suitesOf = (tests: TestResult[]): Set<string> => new Set(tests.map(({ suite }) => suite));
  const [oldSuites, suites] = [suitesOf(fork), suitesOf([...now.values()])];
  const broken = suitesOf([...now.values()].filter(({ status }) => status === 'broken'));
  return ({ id, suite }) => {
    const [was, is] = [before.get(id)?.status, now.get(id)?.status];
    if (is !== undefined) return is !== 'skipped' || was === undefined || was === 'skipped';
    if (was !== undefined) return broken.has(suite);
    return suites.has(suite) || !oldSuites.has(suite);
  };
}
