import type { ChecklistItem } from '../checklist/model.ts';
import { allows } from '../checklist/permissions.ts';
import type { Evidence, Failure } from '../log/evidence.ts';
import { listSome } from '../text/format.ts';
import type { Change } from './changes.ts';
import { type Baseline, type Check, describeResult, isReusable, keepAndAdd, STAGE_MINUTES, testsOf } from './checks.ts';
import { judgeChecks } from './judge-checks.ts';
import { failed, type Judgement, NOTHING_FOUND, type Policy, passed, skipped, verdictOf } from './judgement.ts';
import { findTestEdits } from './old-tests.ts';
import type { CheckRunner, Readers } from './ports.ts';

/** A tree that has passed inspection, as the verdict sees it. */
export interface Candidate {
  /** From the base to this tree. */
  changes: Change[];
  /** It differs from the base in nothing that the checks read. */
  isSameAsBase: boolean;
  /** The checks that the project declares in this tree. */
  detectedChecks: Check[];
  /** What the inspection found. */
  evidence: Evidence;
}

export type CheckedVerdict =
  | { evidence: Evidence; failure: Failure }
  /** `baseline` is what the next task will be held to. */
  | { evidence: Evidence; failure: null; baseline: Baseline; needsReview: boolean };

/** The part of the verdict that runs things: install, build, tests, the old tests, and the task's `verify`. */
export async function verify(
  base: Baseline,
  candidate: Candidate,
  policy: Policy,
  tools: Readers & CheckRunner,
): Promise<CheckedVerdict> {
  const { settings, permissions } = policy;
  const { baseline, checks, undeclared } = checksToRun(base, candidate.detectedChecks, policy);
  const edits = await findTestEdits(
    checks.length > 0 ? candidate.changes : [],
    tools.texts,
    tools.syntax,
    { before: baseline.checks, after: checks },
    new Set(testsOf(baseline.results).map(({ suite }) => suite)),
  );
  // Tests are not run on a tree that they have already been run on.
  const areResultsKnown = candidate.isSameAsBase && isReusable(baseline, checks);
  const results = areResultsKnown ? baseline.results : await tools.run(checks);
  const onlyTestsChanged = edits.files.length === candidate.changes.length;
  const judged = await judgeChecks({ baseline, checks, results, edits, onlyTestsChanged }, policy, tools);

  const ownCommand = judged.judgement.failure ? NOTHING_FOUND : await runVerifyCommand(policy.task, tools);
  const absence = judged.judgement.failure || ownCommand.failure ? NOTHING_FOUND : judgeAbsence(checks, policy);
  const verdict = verdictOf({ ...candidate.evidence, tests: judged.counts }, judged.judgement, ownCommand, absence);
  const { evidence } = verdict;
  const claimsDone = evidence.flags.some(({ kind }) => kind === 'alreadyDone');

  if (verdict.failure) {
    const failure = judged.judgement.failure ? mentionUndeclared(verdict.failure, undeclared) : verdict.failure;
    // An agent that saw nothing to do would see nothing the next time either.
    return { evidence, failure: claimsDone ? { ...failure, final: true } : failure };
  }
  return {
    evidence,
    failure: null,
    baseline: areResultsKnown ? { ...judged.next, excludedTestFiles: baseline.excludedTestFiles } : judged.next,
    needsReview: settings.phases.review || (claimsDone && !allows(permissions, 'no-change')),
  };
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

function mentionUndeclared(failure: Failure, undeclared: Check[]): Failure {
  if (undeclared.length === 0) return failure;
  const names = listSome(undeclared.map(({ name }) => `the check "${name}"`));
  const message = `${failure.message}; the project no longer declares ${names}, which the task started with`;
  return { ...failure, message, needs: 'test-changes' };
}

async function runVerifyCommand(task: ChecklistItem, runner: CheckRunner): Promise<Judgement> {
  const command = task.options.verify;
  if (command === undefined) return NOTHING_FOUND;
  const check: Check = { name: 'verify', stage: 'verify', folder: '', command, timeoutMinutes: STAGE_MINUTES.verify };
  const [result] = await runner.run([check]);
  if (!result) throw new Error("the task's verify command was not run");
  if (result.outcome === 'passed') return passed('verify', command);
  const message = `the task's verify command (${command}) ${describeResult(result)}`;
  return failed('verify', { kind: 'TestsFailed', message, output: result.output });
}

function judgeAbsence(checks: Check[], { task, settings: { build } }: Policy): Judgement {
  if (checks.some(({ stage }) => stage !== 'install')) return NOTHING_FOUND;
  const message = build.enabled
    ? 'no build or test command was found'
    : 'build validation is off: no build or tests ran';
  if (build.enabled && !build.skipWhenNoProject) {
    return failed('Checks', { kind: 'BuildFailed', message: `${message}, and build.skipWhenNoProject is off` });
  }
  return skipped('Checks', message, task.options.verify === undefined ? [{ kind: 'noChecks', message }] : []);
}
