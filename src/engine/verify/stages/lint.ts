// The type checker and the linter. One that passed at the baseline must pass, and one that was red blocks nothing.

import {
  type Baseline,
  type Check,
  type CheckResult,
  describeResult,
  overridesFor,
  withoutExpectedFailures,
} from '../checks.ts';
import { combine, failed, type Judgement, passed, skipped } from '../judgement.ts';
import type { CheckRunner } from '../ports.ts';

type FormerTexts = Baseline['excludedTestFiles'];

export interface LintRun {
  results: CheckResult[];
  /** The test files without which these results were had. Empty if they were had on the tree as it is. */
  setAside: FormerTexts;
}

/** `redTestFiles` hold tests that are red on purpose. They may call code that does not exist yet. */
export async function runLint(
  checks: Check[],
  before: CheckResult[],
  redTestFiles: FormerTexts,
  runner: CheckRunner,
): Promise<LintRun> {
  // One that hung at the baseline would cost every task its whole time limit.
  const hung = before.filter(
    ({ name, outcome }) => outcome === 'timeout' && checks.some((check) => check.name === name),
  );
  const toRun = checks.filter((check) => !hung.some(({ name }) => name === check.name));
  const results = [...(toRun.length > 0 ? await runner.run(toRun) : []), ...hung];
  const broken = toRun.filter(({ name }) => hasPassed(before, name) && !hasPassed(results, name));
  if (broken.length === 0 || Object.keys(redTestFiles).length === 0) return { results, setAside: {} };
  const without = await runner.runInCopy(withoutExpectedFailures(overridesFor(redTestFiles)), broken);
  const better = (result: CheckResult): CheckResult => without.find(({ name }) => name === result.name) ?? result;
  return { results: results.map(better), setAside: redTestFiles };
}

export function judgeLint(before: CheckResult[], { results, setAside }: LintRun): Judgement {
  const without = Object.keys(setAside).length > 0 ? ', without the tests that are red on purpose' : '';
  const judgements = results.map((result) => {
    const { name, outcome, output } = result;
    if (outcome === 'passed') return passed(name, describeResult(result) + without);
    if (!hasPassed(before, name))
      return skipped(name, `${describeResult(result)}, and did not pass before the task either`);
    return failed(name, {
      kind: 'BuildFailed',
      message: `${name} passed before, and now ${describeResult(result)}`,
      output,
    });
  });
  return combine(...judgements);
}

const hasPassed = (results: CheckResult[], name: string): boolean =>
  results.some((result) => result.name === name && result.outcome === 'passed');
