import { verifyCommandsOf } from '../../checklist/model.ts';
import { listSome } from '../../text/format.ts';
import { type Change, pathsOf } from '../changes.ts';
import { type Baseline, type Check, type CheckResult, describeList, idsOf, isLint, testsOf } from '../checks.ts';
import { isNamedAsTest } from '../file-kinds.ts';
import { combine, failed, flagged, type Judgement, type Policy, skipped } from '../judgement.ts';
import type { BaseFiles } from '../ports.ts';
import { skipsThatMoved } from '../tampering/lost-tests.ts';
import type { Stage, StageInput } from './stage.ts';

/** What a tick will not stand for, because nothing checks it. */
export const unchecked: Stage = {
  id: 'unchecked',
  judge: async (input, policy, { base }) =>
    combine(
      flagUndeclaredLinters(input.undeclared),
      flagNewSkips(input.baseline, input.next),
      await judgeAbsence(input, policy, base),
    ),
};

/** Such a check has passed, but as a script that mends what it finds, or that no longer looks. */
const flagUndeclaredLinters = (undeclared: Check[]): Judgement =>
  flagged(
    undeclared.filter(isLint).map(({ name }) => ({
      kind: 'weakenedChecks',
      message: `the check "${name}" is gone or now rewrites files, so later tasks are not held to it`,
    })),
  );

function flagNewSkips(baseline: Baseline, next: Baseline): Judgement {
  const known = new Set([...idsOf(testsOf(baseline.results)), ...idsOf(skipsThatMoved(baseline, next.results))]);
  const skips = testsOf(next.results).filter(({ id, status }) => status === 'skipped' && !known.has(id));
  const message = describeList(idsOf(skips), 'new test', 'skipped');
  return flagged(skips.length > 0 ? [{ kind: 'skippedTests', message }] : []);
}

async function judgeAbsence(
  { checks, next, changes }: StageInput,
  { task, settings: { build } }: Policy,
  base: BaseFiles,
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
  return skipped('Checks', message, {
    flags: verifyCommandsOf(task).length === 0 ? [{ kind: 'noChecks', message }] : [],
  });
}

async function pathsAfter(changes: Change[], base: BaseFiles): Promise<string[]> {
  const changed = new Set(pathsOf(changes));
  const unchanged = (await base.paths()).filter((path) => !changed.has(path));
  return [...unchanged, ...changes.filter(({ after }) => after !== null).map(({ path }) => path)];
}

/** Says so if the project has test files, and its checks ran none. A test command that gives no names may have. */
export async function describeUnrunTests(
  results: CheckResult[],
  paths: () => Promise<string[]>,
): Promise<string | null> {
  const mayHaveRun = results.some(({ stage, tests }) => stage === 'test' && tests === null);
  const hasRun = testsOf(results).some(({ status }) => status !== 'skipped');
  if (results.length === 0 || mayHaveRun || hasRun) return null;
  const testFiles = (await paths()).filter(isNamedAsTest);
  return testFiles.length > 0
    ? `the project has test files (${listSome(testFiles, 3)}), but its checks ran no test`
    : null;
}
