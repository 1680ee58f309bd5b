import { verifyCommandsOf } from '../checklist/model.ts';
import { allows, areExpectedFailuresDue } from '../checklist/permissions.ts';
import type { Evidence, Failure } from '../log/evidence.ts';
import { listSome } from '../text/format.ts';
import type { Change } from './changes.ts';
import { type Baseline, type Check, isLint, isReusable, keepAndAdd, testsOf } from './checks.ts';
import { isGenerated } from './file-kinds.ts';
import { type Policy, verdictOf } from './judgement.ts';
import type { Readers } from './ports.ts';
import { changedSource } from './proof/source.ts';
import { owesCode } from './review.ts';
import type { StageInput, Tools } from './stages/stage.ts';
import { STAGES } from './stages/stages.ts';
import { findTestEdits } from './tampering/test-edits.ts';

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
  /** It merges two lines of work, and the base is what `baselineOfBoth` makes of them. */
  isMerge?: boolean;
  /** What the inspection found. */
  evidence: Evidence;
}

export type CheckedVerdict =
  | { evidence: Evidence; failure: Failure }
  /** `baseline` is what the next task will be held to. */
  | { evidence: Evidence; failure: null; baseline: Baseline; needsProof: boolean; needsReview: boolean };

/** The part of the verdict that runs things. It puts the work through `STAGES`, up to the first that fails. */
export async function verify(
  base: Baseline,
  candidate: InspectedWork,
  policy: Policy,
  tools: Tools,
): Promise<CheckedVerdict> {
  const { settings, permissions } = policy;
  const input = await inputOfStages(base, candidate, policy, tools);
  let { evidence } = candidate;
  let next: Baseline = { ...input.baseline, checks: input.checks, results: [] };
  const claimsDone = evidence.flags.some(({ kind }) => kind === 'alreadyDone');
  const mayOweWork = (claimsDone && !allows(permissions, 'no-change')) || owesCode(permissions, evidence.flags);
  let needsReview = settings.phases.review || mayOweWork;

  for (const stage of STAGES) {
    const result = await stage.judge({ ...input, next }, policy, tools);
    const { tests = evidence.tests } = result;
    const findings = result.findings.map((finding) => ({ ...finding, stage: stage.id }));
    evidence = verdictOf({ ...evidence, tests }, { ...result, findings }).evidence;
    if (result.failure) {
      const hasFailed = ({ name }: Check): boolean =>
        findings.some((each) => each.name === name && each.result === 'failed');
      const undeclared = input.undeclared.filter((check) => (stage.id === 'lint' ? hasFailed(check) : !isLint(check)));
      const failure = stage.runsProjectChecks ? mentionUndeclared(result.failure, undeclared) : result.failure;
      // An agent that saw nothing to do would see nothing the next time either.
      return { evidence, failure: claimsDone ? { ...failure, final: true } : failure };
    }
    next = { ...next, ...result.next };
    needsReview ||= result.needsReview ?? false;
  }
  // A task that leaves new tests red on purpose is not the one that they need.
  const wroteRedTests =
    allows(permissions, 'failing-tests') &&
    next.expectedFailures.length + Object.keys(next.excludedTestFiles).length > 0;
  const canBeProven = testsOf(next.results).length > 0 && input.source.some(({ path }) => !isGenerated(path));
  const needsProof = settings.verification.proof && canBeProven && !wroteRedTests && !input.isMerge;
  return { evidence, failure: null, baseline: next, needsProof, needsReview: needsReview || 'suspicion' in evidence };
}

async function inputOfStages(
  base: Baseline,
  candidate: InspectedWork,
  policy: Policy,
  readers: Readers,
): Promise<Omit<StageInput, 'next'>> {
  const { baseline, checks, undeclared } = checksToRun(base, candidate.detectedChecks, policy);
  const { changes, isMerge = false } = candidate;
  const isAnythingRun = checks.length > 0 || verifyCommandsOf(policy.task).length > 0;
  const edits = await findTestEdits(isAnythingRun ? changes : [], readers, baseline, checks);
  const source = await changedSource(changes, edits, readers);
  const areDue = areExpectedFailuresDue(policy.permissions, candidate.isLastTask);
  // Checks are not run on a tree that they have already been run on, unless files that are now due were left out then.
  const leftFilesOut = Object.keys({ ...baseline.excludedTestFiles, ...baseline.unlintedTestFiles }).length > 0;
  const areResultsKnown =
    candidate.isSameAsBase && !isMerge && isReusable(baseline, checks) && !(areDue && leftFilesOut);
  return {
    baseline,
    checks,
    undeclared,
    changes,
    edits,
    source,
    areResultsKnown,
    areExpectedFailuresDue: areDue,
    isMerge,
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
  const message = `${failure.message}; the project no longer declares ${names}, which the task started with (a script that rewrites files is no check)`;
  return { ...failure, message, needs: 'test-changes' };
}
