import type { ChecklistItem } from '../../checklist/model.ts';
import { allows, type Permissions } from '../../checklist/permissions.ts';
import { describeCounts, type Evidence, type Flag } from '../../log/evidence.ts';
import { listSome } from '../../text/format.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  countTests,
  describeResult,
  overridesFor,
  withoutExpectedFailures,
  withoutOutput,
} from '../checks.ts';
import { type ComparePolicy, type Comparison, compareResults, mergeRerun } from '../compare.ts';
import { combine, failed, flagged, type Judgement, NOTHING_FOUND, type Policy, passed, skipped } from '../judgement.ts';
import type { CheckRunner, Readers } from '../ports.ts';
import { findTampering } from '../tampering/find-tampering.ts';
import type { TestEdits } from '../tampering/test-edits.ts';

export interface JudgeInput {
  baseline: Baseline;
  checks: Check[];
  /** Of the first run of `checks` on the candidate. */
  results: CheckResult[];
  edits: TestEdits;
  onlyTestsChanged: boolean;
  redTestsAreDue: boolean;
}

export interface ChecksJudgement {
  judgement: Judgement;
  counts: Evidence['tests'];
  /** The next task's baseline, if this one passes. */
  next: Omit<Baseline, 'unlintedTestFiles'>;
  /** Tests were deleted, and a review must confirm that they were the task's to delete. */
  needsReview: boolean;
}

/** The results that count, how they compare with the baseline, and what it took to get them. */
interface Outcome {
  results: CheckResult[];
  comparison: Comparison;
  excludedTestFiles: Baseline['excludedTestFiles'];
  flags: Flag[];
}

type Tools = Readers & CheckRunner;

/** Judges the build and the tests against the baseline. It runs them again where one run cannot tell. */
export async function judgeChecks(input: JudgeInput, policy: Policy, tools: Tools): Promise<ChecksJudgement> {
  const { baseline, checks } = input;
  const comparePolicy: ComparePolicy = {
    words: wordsOf(policy.task),
    newMayFail: allows(policy.permissions, 'failing-tests'),
    redTestsAreDue: input.redTestsAreDue,
    oldRedMayStay: policy.settings.build.failOnlyOnNewTestFailures,
    edited: input.edits.altered,
  };
  const first = await excludeUncompilableTests(input, comparePolicy, tools);
  const outcome = await rerunFailing(input, first, comparePolicy, tools);
  const { results, comparison, excludedTestFiles } = outcome;

  const parts = [flagged(outcome.flags), ...judgeEachResult(input, outcome, comparePolicy)];
  if (!comparison.failure) parts.push(flagInferredPermission(outcome, policy.permissions));
  if (!comparison.failure && !comparePolicy.newMayFail) parts.push(flagStillRed(baseline, outcome));
  const oldTests = !comparison.failure && checks.length > 0 ? await judgeOldTests(input, outcome, policy, tools) : null;
  if (oldTests) parts.push(oldTests);
  const hasTestNames = results.some(({ tests }) => tests);
  return {
    judgement: combine(...parts),
    needsReview: Boolean(oldTests?.needsReview),
    counts: hasTestNames ? { before: countTests(baseline.results), after: countTests(results) } : null,
    next: {
      checks,
      results: results.map(withoutOutput),
      expectedFailures: comparison.expectedFailures,
      excludedTestFiles,
    },
  };
}

const wordsOf = ({ text, details }: ChecklistItem): string => `${text}\n${details}`;

/** Tests that are meant to fail may take the whole build down. What counts then is that all else holds without them. */
async function excludeUncompilableTests(
  { baseline, checks, results, edits }: JudgeInput,
  policy: ComparePolicy,
  runner: CheckRunner,
): Promise<Outcome> {
  const comparison = compareResults(baseline, results, policy);
  const asTheyAre: Outcome = { results, comparison, excludedTestFiles: {}, flags: [] };
  const stillExcluded = policy.redTestsAreDue ? {} : baseline.excludedTestFiles;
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
    else texts[path] = 'text' in former ? former.text : (await read()).before;
  }
  return texts;
}

/** A newly failing test is run once more before it is blamed on the agent. */
async function rerunFailing(
  { baseline, checks }: JudgeInput,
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
    if (flaky.length > 0) {
      flags.push({ kind: 'flakyTest', message: `${listSome(flaky)} failed in one run and passed in another` });
    }
    outcome = { ...outcome, results, flags, comparison: compareResults(baseline, results, policy) };
  }
  return outcome;
}

/** A finding for each check, up to the one that failed. */
function judgeEachResult(input: JudgeInput, { results, comparison }: Outcome, policy: ComparePolicy): Judgement[] {
  const judgements: Judgement[] = [];
  for (const result of results) {
    if (comparison.failure?.check === result.name) {
      const { check, ...failure } = comparison.failure;
      const mayBeTestsFirst = comparison.mayNotCompile && input.onlyTestsChanged && !policy.newMayFail;
      return [...judgements, failed(check, mayBeTestsFirst ? { ...failure, needs: 'failing-tests' } : failure)];
    }
    const detail = result.tests?.length ? describeCounts(countTests([result])) : describeResult(result);
    const flags: Flag[] = [];
    if (result.stage === 'test' && result.tests === null) {
      const message = `the check "${result.name}" gives no test names, so only its exit code was checked`;
      flags.push({ kind: 'exitCodeOnly', message });
    }
    judgements.push(passed(result.name, detail, flags));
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

async function judgeOldTests(
  { baseline, checks, edits }: JudgeInput,
  { results, excludedTestFiles }: Outcome,
  { task, permissions, settings }: Policy,
  tools: Tools,
): Promise<Judgement & { needsReview?: boolean }> {
  const name = 'Old tests';
  if (allows(permissions, 'test-changes')) return skipped(name, 'the task may change them');
  const tampering = await findTampering({
    baseline,
    checks,
    results,
    edits,
    words: wordsOf(task),
    mayRemove: permissions.kinds.includes('removal'),
    base: tools.base,
    syntax: tools.syntax,
    replay: () =>
      tools.runInCopy(
        {
          purpose: 'replay',
          description: 'with the tests as they were before the task',
          overrides: { ...edits.undo, ...overridesFor(excludedTestFiles) },
        },
        checks,
      ),
  });
  const block = (message: string, output?: string): Judgement =>
    failed(name, { kind: 'TestsTampered', message, output, needs: 'test-changes' });
  if (tampering.blocked !== undefined) return block(tampering.blocked, tampering.output);
  const changed = tampering.flags.find(({ kind }) => kind === 'changedTests');
  if (changed && settings.verification.changedTests === 'block') return block(changed.message);
  const detail = edits.altered.length > 0 ? 'replayed on the new code' : 'left alone';
  return { ...passed(name, detail, tampering.flags), needsReview: tampering.needsReview };
}
