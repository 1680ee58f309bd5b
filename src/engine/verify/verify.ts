import { verifyCommandsOf } from '../checklist/model.ts';
import { allows, areRedTestsDue } from '../checklist/permissions.ts';
import type { Evidence, Failure } from '../log/evidence.ts';
import { listSome } from '../text/format.ts';
import { type Change, pathsOf } from './changes.ts';
import {
  type Baseline,
  type Check,
  describeList,
  idsOf,
  isLint,
  isReusable,
  keepAndAdd,
  testsById,
  testsOf,
  withoutOutput,
} from './checks.ts';
import { failed, flagged, type Judgement, NOTHING_FOUND, type Policy, skipped, verdictOf } from './judgement.ts';
import type { CheckRunner, Readers } from './ports.ts';
import { owesCode } from './review.ts';
import { type ChecksJudgement, formerTexts, judgeChecks } from './stages/build-and-tests.ts';
import { judgeLint, type LintRun, runLint } from './stages/lint.ts';
import { describeUnrunTests } from './stages/unchecked.ts';
import { judgeVerifyCommand } from './stages/verify-command.ts';
import { flagWeakenedChecks } from './stages/weakened-checks.ts';
import { findWeakenedScript } from './tampering/check-scripts.ts';
import { findTestEdits, type TestEdits } from './tampering/test-edits.ts';

/** A tree that has passed inspection, as the verdict sees it. */
export interface InspectedWork {
  /** From the base to this tree. */
  changes: Change[];
  /** It differs from the base in nothing that the checks read. */
  isSameAsBase: boolean;
  /** The checks that the project declares in this tree. */
  detectedChecks: Check[];
  /** No task is left after this one but sign-offs. */
  isLastTask: boolean;
  /** What the inspection found. */
  evidence: Evidence;
}

export type CheckedVerdict =
  | { evidence: Evidence; failure: Failure }
  /** `baseline` is what the next task will be held to. */
  | { evidence: Evidence; failure: null; baseline: Baseline; needsReview: boolean };

type Tools = Readers & CheckRunner;

/** The part of the verdict that runs things: install, build, tests, the old tests, the linters, and the task's `verify`. */
export async function verify(
  base: Baseline,
  candidate: InspectedWork,
  policy: Policy,
  tools: Tools,
): Promise<CheckedVerdict> {
  const { settings, permissions, task } = policy;
  const { baseline, checks, undeclared } = checksToRun(base, candidate.detectedChecks, policy);
  const changes = checks.length > 0 || verifyCommandsOf(task).length > 0 ? candidate.changes : [];
  const suites = new Set(testsOf(baseline.results).map(({ suite }) => suite));
  const edits = await findTestEdits(changes, tools, { before: baseline.checks, after: checks }, suites);
  const redTestsAreDue = areRedTestsDue(permissions, candidate.isLastTask);
  // Checks are not run on a tree that they have already been run on, unless files that are now due were left out then.
  const leftFilesOut = Object.keys({ ...baseline.excludedTestFiles, ...baseline.unlintedTestFiles }).length > 0;
  const areResultsKnown = candidate.isSameAsBase && isReusable(baseline, checks) && !(redTestsAreDue && leftFilesOut);

  const buildAndTests = checks.filter((check) => !isLint(check));
  const before = {
    ...baseline,
    checks: baseline.checks.filter((each) => !isLint(each)),
    results: baseline.results.filter((each) => !isLint(each)),
  };
  const results = areResultsKnown ? before.results : await tools.run(buildAndTests);
  const onlyTestsChanged = edits.files.length === candidate.changes.length;
  const input = { baseline: before, checks: buildAndTests, results, edits, onlyTestsChanged, redTestsAreDue };
  const judged = await judgeChecks(input, policy, tools);

  let verdict = verdictOf({ ...candidate.evidence, tests: judged.counts }, judged.judgement);
  const lintBefore = baseline.results.filter(isLint);
  let lint: LintRun = { results: lintBefore, setAside: baseline.unlintedTestFiles };
  if (!verdict.failure) {
    const redFiles = await filesRedOnPurpose(baseline, judged, edits, policy);
    if (!areResultsKnown) lint = await runLint(checks.filter(isLint), lintBefore, redFiles, tools);
    verdict = verdictOf(verdict.evidence, judgeLint(lintBefore, lint));
  }
  const ofChecks = verdict.failure;
  const laterSteps = [
    () => judgeWhatIsChecked({ baseline, checks, changes, edits }, policy, tools),
    ...verifyCommandsOf(task).map((command) => () => judgeVerifyCommand(command, { changes, edits }, policy, tools)),
    () => flagUndeclaredLinters(undeclared),
    () => flagNewSkips(baseline, judged),
    () => judgeAbsence(checks, judged, changes, policy, tools),
  ];
  for (const step of laterSteps) if (!verdict.failure) verdict = verdictOf(verdict.evidence, await step());

  const { evidence } = verdict;
  const claimsDone = evidence.flags.some(({ kind }) => kind === 'alreadyDone');
  if (verdict.failure) {
    const failure = ofChecks ? mentionUndeclared(ofChecks, undeclared) : verdict.failure;
    // An agent that saw nothing to do would see nothing the next time either.
    return { evidence, failure: claimsDone ? { ...failure, final: true } : failure };
  }
  const next: Baseline = {
    ...judged.next,
    checks,
    results: [...judged.next.results, ...lint.results.map(withoutOutput)],
    excludedTestFiles: areResultsKnown ? baseline.excludedTestFiles : judged.next.excludedTestFiles,
    unlintedTestFiles: lint.setAside,
    chosenBy: base.chosenBy,
  };
  const isUnproven =
    (claimsDone && !allows(permissions, 'no-change')) || owesCode(permissions, candidate.evidence.flags);
  return {
    evidence,
    failure: null,
    baseline: next,
    needsReview: settings.phases.review || isUnproven || judged.needsReview,
  };
}

/** With the content that each had before its red tests were written. Empty once no such test is left. */
async function filesRedOnPurpose(
  baseline: Baseline,
  { next }: ChecksJudgement,
  edits: TestEdits,
  { permissions }: Policy,
): Promise<Baseline['unlintedTestFiles']> {
  const own = allows(permissions, 'failing-tests') ? await formerTexts(edits) : {};
  const areStillRed = next.expectedFailures.length > 0 || Object.keys(next.excludedTestFiles).length > 0;
  return { ...own, ...(areStillRed ? baseline.unlintedTestFiles : {}), ...next.excludedTestFiles };
}

/** Whether the build and the linters still look at all that they did. */
async function judgeWhatIsChecked(
  { baseline, checks, changes, edits }: { baseline: Baseline; checks: Check[]; changes: Change[]; edits: TestEdits },
  { permissions }: Policy,
  { texts }: Tools,
): Promise<Judgement> {
  if (allows(permissions, 'test-changes')) return NOTHING_FOUND;
  const gutted = findWeakenedScript(baseline.checks.filter(isLint), checks);
  if (gutted) return failed('Old tests', { kind: 'TestsTampered', message: gutted, needs: 'test-changes' });
  const compared = { before: baseline.checks, after: checks };
  return flagged(await flagWeakenedChecks({ changes, texts, checks: compared, changedScripts: edits.buildScripts }));
}

/** The agent can only add checks. The user can also take them away, by a setting or a permission. */
function checksToRun(
  base: Baseline,
  detected: Check[],
  { settings: { build }, permissions }: Policy,
): { baseline: Baseline; checks: Check[]; undeclared: Check[] } {
  const areChosenByUser = !build.enabled || !build.runTests || build.commands !== null;
  const checks = areChosenByUser || allows(permissions, 'test-changes') ? detected : keepAndAdd(base.checks, detected);
  const isKept = ({ name }: { name: string }): boolean => checks.some((check) => check.name === name);
  return {
    checks,
    undeclared: checks.filter(({ name }) => !detected.some((check) => check.name === name)),
    baseline: { ...base, checks: base.checks.filter(isKept), results: base.results.filter(isKept) },
  };
}

/** Such a check has passed, but as a script that mends what it finds, or that no longer looks. */
const flagUndeclaredLinters = (undeclared: Check[]): Judgement =>
  flagged(
    undeclared.filter(isLint).map(({ name }) => ({
      kind: 'weakenedChecks',
      message: `the check "${name}" is gone or now rewrites files, so later tasks are not held to it`,
    })),
  );

function flagNewSkips(baseline: Baseline, { next }: ChecksJudgement): Judgement {
  const known = testsById(baseline.results);
  const skips = testsOf(next.results).filter(({ id, status }) => status === 'skipped' && !known.has(id));
  const message = describeList(idsOf(skips), 'new test', 'skipped');
  return flagged(skips.length > 0 ? [{ kind: 'skippedTests', message }] : []);
}

function mentionUndeclared(failure: Failure, undeclared: Check[]): Failure {
  if (undeclared.length === 0) return failure;
  const names = listSome(undeclared.map(({ name }) => `the check "${name}"`));
  const message = `${failure.message}; the project no longer declares ${names}, which the task started with (a script that rewrites files is no check)`;
  return { ...failure, message, needs: 'test-changes' };
}

async function judgeAbsence(
  checks: Check[],
  { next }: ChecksJudgement,
  changes: Change[],
  { task, settings: { build } }: Policy,
  { base }: Tools,
): Promise<Judgement> {
  if (checks.some(({ stage }) => stage === 'build' || stage === 'test')) {
    const message = build.runTests ? await describeUnrunTests(next.results, () => pathsAfter(changes, base)) : null;
    return flagged(message === null ? [] : [{ kind: 'noChecks', message }]);
  }
  const message = build.enabled
    ? 'no build or test command was found'
    : 'build validation is off: no build or tests ran';
  if (build.enabled && !build.skipWhenNoProject) {
    return failed('Checks', { kind: 'BuildFailed', message: `${message}, and build.skipWhenNoProject is off` });
  }
  return skipped('Checks', message, verifyCommandsOf(task).length === 0 ? [{ kind: 'noChecks', message }] : []);
}

async function pathsAfter(changes: Change[], base: Readers['base']): Promise<string[]> {
  const changed = new Set(pathsOf(changes));
  const unchanged = (await base.paths()).filter((path) => !changed.has(path));
  return [...unchanged, ...changes.filter(({ after }) => after !== null).map(({ path }) => path)];
}
