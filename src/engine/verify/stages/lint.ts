import { allows, type Permissions } from '../../checklist/permissions.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  dataOfResult,
  describeResult,
  hasPassed,
  isLint,
  overridesFor,
  withoutExpectedFailures,
  withoutOutput,
} from '../checks.ts';
import { combine, failed, type Judgement, passed, skipped } from '../judgement.ts';
import type { CheckRunner } from '../ports.ts';
import { formerTexts } from './build-and-tests.ts';
import type { Stage, StageInput } from './stage.ts';

type FormerTexts = Baseline['excludedTestFiles'];

interface LintRun {
  results: CheckResult[];
  /** The test files without which these results were had. Empty if they were had on the tree as it is. */
  setAside: FormerTexts;
}

/** The type checker and the linter. One that passed at the baseline must pass, and one that was red blocks nothing. */
export const lint: Stage = {
  id: 'lint',
  runsProjectChecks: true,
  async judge(input, { permissions, settings }, runner) {
    const { baseline, next, checks } = input;
    const before = baseline.results.filter(isLint);
    const run = input.areResultsKnown
      ? { results: before, setAside: baseline.unlintedTestFiles }
      : await runLint(checks.filter(isLint), before, await filesOfExpectedFailures(input, permissions), runner);
    const results = [...next.results, ...run.results.map(withoutOutput)];
    const isNoCheck = ({ name, rewrote }: CheckResult): boolean =>
      rewrote !== undefined ||
      (!hasPassed(before, name) && checks.some((check) => check.name === name && check.isFromCi));
    // A task may be meant to replace a checker, which only a reader can tell.
    const isForReview = ({ name }: CheckResult): boolean =>
      settings.phases.review && input.undeclared.some((check) => check.name === name);
    const judge = (isChosen: (result: CheckResult) => boolean): Judgement =>
      judgeLint(before, { ...run, results: run.results.filter((result) => !isNoCheck(result) && isChosen(result)) });
    const { failure } = judge(isForReview);
    return {
      ...judge((result) => !isForReview(result)),
      suspicion: failure
        ? { ...failure, message: `${failure.message}, as the project no longer declares it` }
        : undefined,
      next: { results, unlintedTestFiles: run.setAside },
    };
  },
};

/** With the content that each had before those tests were written. Empty once no such test is left. */
async function filesOfExpectedFailures(
  { baseline, next, edits }: StageInput,
  permissions: Permissions,
): Promise<FormerTexts> {
  const own = allows(permissions, 'failing-tests') ? await formerTexts(edits) : {};
  const areStillRed = next.expectedFailures.length > 0 || Object.keys(next.excludedTestFiles).length > 0;
  return { ...own, ...(areStillRed ? baseline.unlintedTestFiles : {}), ...next.excludedTestFiles };
}

/** `expectedFailureFiles` may call code that does not exist yet. */
export async function runLint(
  checks: Check[],
  before: CheckResult[],
  expectedFailureFiles: FormerTexts,
  runner: CheckRunner,
): Promise<LintRun> {
  // One that hung at the baseline would cost every task its whole time limit, and one that rewrote files is no check.
  const isUnfit = (name: string): boolean =>
    before.some((result) => result.name === name && (result.outcome === 'timeout' || result.rewrote));
  const toRun = checks.filter(({ name, isFromCi }) => (isFromCi ? hasPassed(before, name) : !isUnfit(name)));
  const left = before.filter((result) => checks.some((check) => check.name === result.name && !toRun.includes(check)));
  const results = [...(toRun.length > 0 ? await runner.run(toRun) : []), ...left];
  const broken = toRun.filter(({ name }) => hasPassed(before, name) && !hasPassed(results, name));
  if (broken.length === 0 || Object.keys(expectedFailureFiles).length === 0) return { results, setAside: {} };
  const without = await runner.runInCopy(withoutExpectedFailures(overridesFor(expectedFailureFiles)), broken);
  const better = (result: CheckResult): CheckResult => without.find(({ name }) => name === result.name) ?? result;
  return { results: results.map(better), setAside: expectedFailureFiles };
}

function judgeLint(before: CheckResult[], { results, setAside }: LintRun): Judgement {
  const without = Object.keys(setAside).length > 0 ? ', without the tests that are red on purpose' : '';
  const judgements = results.map((result) => {
    const { name, outcome, output } = result;
    const data = dataOfResult(result);
    const said = describeResult(result);
    if (outcome === 'passed') return passed(name, said + without, { data });
    if (!hasPassed(before, name)) return skipped(name, `${said}, and did not pass before the task either`, { data });
    return failed(name, { kind: 'BuildFailed', message: `${name} passed before, and now ${said}`, output }, { data });
  });
  return combine(...judgements);
}
