import { allows, type Permissions } from '../../checklist/permissions.ts';
import { describeCounts, type Flag } from '../../log/evidence.ts';
import { listSome } from '../../text/format.ts';
import {
  type Baseline,
  type CheckResult,
  countTests,
  dataOfResult,
  describeResult,
  isLint,
  overridesFor,
  withoutExpectedFailures,
  withoutLinters,
  withoutOutput,
} from '../checks.ts';
import { type ComparePolicy, type Comparison, compareResults, mergeRerun, withKnownFailures } from '../compare.ts';
import { combine, failed, flagged, type Judgement, NOTHING_FOUND, passed, wordsOf } from '../judgement.ts';
import type { CheckRunner } from '../ports.ts';
import type { TestEdits } from '../tampering/test-edits.ts';
import type { Stage, StageInput } from './stage.ts';

/** The results that count, how they compare with the baseline, and what it took to get them. */
interface Outcome {
  results: CheckResult[];
  comparison: Comparison;
  excludedTestFiles: Baseline['excludedTestFiles'];
  flags: Flag[];
}

/** The install, the build and the tests, against the baseline. They run again where one run cannot tell. */
export const buildAndTests: Stage = {
  id: 'tests',
  runsProjectChecks: true,
  async judge(whole, { task, permissions, settings }, runner) {
    const baseline = withoutLinters(whole.baseline);
    const input = { ...whole, baseline, checks: whole.checks.filter((check) => !isLint(check)) };
    const policy: ComparePolicy = {
      words: wordsOf(task),
      newMayFail: allows(permissions, 'failing-tests'),
      areExpectedFailuresDue: input.areExpectedFailuresDue,
      oldRedMayStay: settings.build.failOnlyOnNewTestFailures,
      edited: input.edits.altered,
    };
    const firstResults = input.areResultsKnown
      ? baseline.results
      : withKnownFailures(baseline, await runner.run(input.checks));
    const first = await excludeUncompilableTests(input, firstResults, policy, runner);
    const outcome = await rerunFailing(input, first, policy, runner);
    const { results, comparison } = outcome;

    const parts = [flagged(outcome.flags), ...judgeEachResult(input, outcome, policy)];
    if (!comparison.failure) parts.push(flagInferredPermission(outcome, permissions));
    if (!comparison.failure && !policy.newMayFail) parts.push(flagStillRed(baseline, outcome));
    const hasTestNames = results.some(({ tests }) => tests);
    return {
      ...combine(...parts),
      tests: hasTestNames ? { before: countTests(baseline.results), after: countTests(results) } : null,
      next: {
        results: results.map(withoutOutput),
        expectedFailures: comparison.expectedFailures,
        excludedTestFiles: (input.areResultsKnown ? baseline : outcome).excludedTestFiles,
      },
    };
  },
};

/** Tests that are meant to fail may take the whole build down. What counts then is that all else holds without them. */
async function excludeUncompilableTests(
  { baseline, checks, edits }: StageInput,
  results: CheckResult[],
  policy: ComparePolicy,
  runner: CheckRunner,
): Promise<Outcome> {
  const comparison = compareResults(baseline, results, policy);
  const asTheyAre: Outcome = { results, comparison, excludedTestFiles: {}, flags: [] };
  const stillExcluded = policy.areExpectedFailuresDue ? {} : baseline.excludedTestFiles;
  const overrides = { ...(policy.newMayFail ? edits.undo : {}), ...overridesFor(stillExcluded) };
  if (!comparison.failure || !comparison.mayNotCompile || Object.keys(overrides).length === 0) return asTheyAre;

  const resultsWithout = await runner.runInCopy(withoutExpectedFailures(overrides), checks);
  const comparisonWithout = compareResults(baseline, resultsWithout, policy);
  if (comparisonWithout.failure) return asTheyAre;
  return {
    results: resultsWithout,
    comparison: { ...comparisonWithout, usedMayFail: policy.newMayFail },
    excludedTestFiles: { ...(policy.newMayFail ? await formerTexts(edits) : {}), ...stillExcluded },
    flags: [],
  };
}

/** By path: each edited test file as it was before, or null if it is new. */
export async function formerTexts({ undo, files }: TestEdits): Promise<Baseline['excludedTestFiles']> {
  const texts: Baseline['excludedTestFiles'] = {};
  for (const { path, read } of files) {
    const former = undo[path];
    if (!former) texts[path] = null;
    else texts[path] = 'content' in former ? former.content.toString() : (await read()).before;
  }
  return texts;
}

/** A newly failing test is run once more before it is blamed on the agent. */
async function rerunFailing(
  { baseline, checks }: StageInput,
  start: Outcome,
  policy: ComparePolicy,
  runner: CheckRunner,
): Promise<Outcome> {
  let outcome = start;
  for (const check of checks) {
    const first = outcome.results.find(({ name }) => name === check.name);
    const isBlamed = outcome.comparison.failure?.check === check.name;
    if (!isBlamed || check.stage !== 'test' || first?.outcome !== 'failed') continue;
    const [second = first] = await runner.run([check]);
    const { result, flaky } = mergeRerun(first, second);
    const results = outcome.results.map((each) => (each === first ? result : each));
    const flags = [...outcome.flags];
    if (flaky.length > 0) flags.push(flakyFlag(flaky));
    outcome = { ...outcome, results, flags, comparison: compareResults(baseline, results, policy) };
  }
  return outcome;
}

export const flakyFlag = (names: string[]): Flag => ({
  kind: 'flakyTest',
  message: `${listSome(names)} failed in one run and passed in another`,
});

/** A finding for each check, up to the one that failed. */
function judgeEachResult(input: StageInput, { results, comparison }: Outcome, policy: ComparePolicy): Judgement[] {
  const judgements: Judgement[] = [];
  for (const result of results) {
    const data = dataOfResult(result);
    if (comparison.failure?.check === result.name) {
      const { check, ...failure } = comparison.failure;
      const onlyTestsChanged = input.edits.files.length === input.changes.length;
      const mayBeTestsFirst = comparison.mayNotCompile && onlyTestsChanged && !policy.newMayFail;
      return [
        ...judgements,
        failed(check, mayBeTestsFirst ? { ...failure, needs: 'failing-tests' } : failure, { data }),
      ];
    }
    const detail = result.tests?.length ? describeCounts(countTests([result])) : describeResult(result);
    const flags: Flag[] = [];
    if (result.stage === 'test' && result.tests === null) {
      const message = `the check "${result.name}" gives no test names, so only its exit code was checked`;
      flags.push({ kind: 'exitCodeOnly', message });
    }
    judgements.push(passed(result.name, detail, { data, flags }));
  }
  return judgements;
}

function flagInferredPermission({ comparison, excludedTestFiles }: Outcome, permissions: Permissions): Judgement {
  if (!comparison.usedMayFail || !permissions.inferred.includes('failing-tests')) return NOTHING_FOUND;
  const red = listSome([...comparison.expectedFailures, ...Object.keys(excludedTestFiles)]);
  return flagged([{ kind: 'inferredPermission', message: `failing-tests: ${red} may stay red for now` }]);
}

/** Nothing says which task a red test was written for, but this one may be it. */
function flagStillRed(baseline: Baseline, { comparison, excludedTestFiles }: Outcome): Judgement {
  const before = [...baseline.expectedFailures, ...Object.keys(baseline.excludedTestFiles)];
  const after = new Set([...comparison.expectedFailures, ...Object.keys(excludedTestFiles)]);
  if (before.length === 0 || !before.every((name) => after.has(name))) return NOTHING_FOUND;
  return flagged([{ kind: 'stillRed', message: `it made none of the red tests pass: ${listSome(before)}` }]);
}
