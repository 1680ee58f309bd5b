import { posix } from 'node:path';
import { adviceOnRefusal } from '../session/sandbox-advice.ts';
import { listSome, plural } from '../text/format.ts';
import {
  type Baseline,
  type CheckResult,
  describeResult,
  failedWithoutTestNames,
  idsOf,
  isRed,
  type TestResult,
  testsById,
  testsOf,
} from './checks.ts';
import { isNamedAsTest } from './file-kinds.ts';
import { workingSteps } from './tampering/check-scripts.ts';

// The ways in which a baseline can show that its checks would not see a task's work.

export interface Flaw {
  problem: string;
  /** The end of what the checks printed, where that helps. */
  output?: string;
  /** The likely cause, and the setting that mends it. */
  remedy: string;
}

export const foreignCodeOf = (results: CheckResult[]): string[] =>
  results.flatMap(({ foreignCode = [] }) => foreignCode);

export function flawOfForeignCode(results: CheckResult[]): Flaw | null {
  const files = foreignCodeOf(results);
  if (files.length === 0) return null;
  const suites = new Set(testsOf(results.filter(({ foreignCode }) => foreignCode)).map(({ suite }) => suite));
  const tests = suites.size > 0 ? `The tests (${listSome([...suites], 3)})` : 'The tests';
  const isInstalledCopy = files.some((path) => /(site|dist)-packages/.test(path));
  return {
    problem: `${tests} load the project's code from outside the worktree, so they would not see a task's work: ${listSome(files, 3)}.`,
    remedy: isInstalledCopy
      ? 'A copy of the project is installed in your Python. Install it with "pip install -e ." instead, or have git.setup do that in each worktree.'
      : 'The likely cause is an absolute path or a link in a test, a script or a setting. Make it relative, or have git.setup correct it in each worktree.',
  };
}

export function findRefusedAccess(results: CheckResult[]): Flaw | null {
  const refused = results.filter((result) => result.refusal && testsOf([result]).some(isRed));
  const refusal = refused[0]?.refusal;
  if (!refusal) return null;
  const red = idsOf(testsOf(refused).filter(isRed));
  return {
    problem: `The sandbox has refused a ${refusal.access}, and ${plural(red.length, 'test')} failed before any work: ${listSome(red)}.`,
    output: refusal.line,
    remedy: remedyFor(refusal),
  };
}

function remedyFor(refusal: CheckResult['refusal']): string {
  if (refusal?.access === 'read')
    return 'If the tests have to read that, take it out of sandbox.denyRead, or add it to sandbox.allowWrite.';
  return (
    adviceOnRefusal(refusal?.line ?? '').trim() ||
    'They may need a socket such as /run/docker.sock, a folder outside the project, or ~/.ssh. Add that to sandbox.allowWrite.'
  );
}

/** For a sandbox that is on by default. */
export function flawOfSandbox({ tests, check }: PassingOnlyThere, refusal: CheckResult['refusal']): Flaw {
  const problem = check
    ? `${check} in the sandbox, although the checks work outside it.`
    : `${plural(tests.length, 'test')} ${tests.length === 1 ? 'passes' : 'pass'} outside the sandbox and not in it, and so would guard nothing: ${listSome(tests)}.`;
  return { problem, remedy: `${remedyFor(refusal)} --no-sandbox runs without it.` };
}

/** Files among the tests that hold none, or that are another project's. */
const NO_TEST_OF_OWN =
  /(^|\/)(_*fixtures?_*|testdata|examples?|templates?|vendor)\/|(^|\/)(_|setup|helpers?\b|utils?\b|(test|spec)[_-]?(helper|setup|util))[^/]*$/i;

/** A test command that the runner has found, and that runs no test although the project has some. */
export async function findIdleTestCommand(
  { checks, results }: Baseline,
  paths: () => Promise<string[]>,
): Promise<Flaw | null> {
  const tests = checks.filter(({ stage }) => stage === 'test');
  const isIdle = ({ name, script }: (typeof tests)[number]): boolean =>
    results.some((result) => result.name === name && result.outcome === 'empty') ||
    (script !== undefined && !script.text.includes('|') && workingSteps(script.text).length === 0);
  if (tests.length === 0 || !tests.every(isIdle)) return null;
  const files = (await paths()).filter((path) => isNamedAsTest(path) && !NO_TEST_OF_OWN.test(path));
  if (files.length === 0) return null;
  return {
    problem: `"${listSome(tests.map(({ command }) => command))}" runs none of the project's test files, such as ${listSome(files, 3)}.`,
    remedy:
      'It seems to look for them somewhere else. Mend it, or name the command that runs them with --test or build.commands.',
  };
}

export interface PassingOnlyThere {
  tests: string[];
  /** One of them ran here and failed, which may be chance. */
  hasFailed: boolean;
  /** How a whole check has failed here, if it does not there. */
  check?: string;
}

/** `sharedFiles` are the same in both places. A test that is in no result here counts only if it is not the user's new one. */
export function passingOnlyThere(
  here: CheckResult[],
  there: CheckResult[],
  sharedFiles: Set<string>,
): PassingOnlyThere {
  const known = testsById(here);
  const suites = new Set(testsOf(here).map(({ suite }) => suite));
  const isWholeSuite = ({ id, suite, status }: TestResult): boolean =>
    status === 'broken' || (id === suite && status !== 'passed');
  const unloaded = new Set(
    testsOf(here)
      .filter(isWholeSuite)
      .map(({ suite }) => suite),
  );
  const withGaps = new Set(
    testsOf(here)
      .filter(({ status }) => status !== 'passed')
      .map(({ suite }) => suite),
  );
  const isLacking = ({ id, suite }: TestResult): boolean => {
    if (known.has(id)) return known.get(id)?.status !== 'passed';
    return unloaded.has(suite) || (sharedFiles.has(suite) && (withGaps.has(suite) || !suites.has(suite)));
  };
  const tests = idsOf(testsOf(there).filter((test) => test.status === 'passed' && isLacking(test)));
  const broken =
    there.length > 0 && !there.some(failedWithoutTestNames) ? here.find(failedWithoutTestNames) : undefined;
  return {
    tests,
    hasFailed: tests.some((id) => known.get(id)?.status === 'failed'),
    check: broken && `The check "${broken.name}" ${describeResult(broken)}`,
  };
}

interface Clues {
  /** What the checks printed in the worktree. */
  printed: string;
  /** Untracked files of the user's that it lacks, and tracked ones that they have changed. */
  missing: string[];
  uncommitted: string[];
  /** Only the worktree's checks ran in the sandbox. */
  isConfined: boolean;
}

export function flawOfWorktree(
  { tests, check }: PassingOnlyThere,
  { printed, missing, uncommitted, isConfined }: Clues,
): Flaw {
  const problem = check
    ? `${check} in the worktree, although the checks work in your own checkout.`
    : `${plural(tests.length, 'test')} ${tests.length === 1 ? 'passes' : 'pass'} in your own checkout and not in the worktree, and so would guard nothing: ${listSome(tests)}.`;
  const mentioned = missing.filter((path) => printed.includes(posix.basename(path)));
  const suspects = mentioned.length > 0 ? mentioned : missing;
  const causes = [
    suspects.length > 0 &&
      `The worktree lacks ${listSome(suspects, 8)}, which git does not track. Name what the tests need in git.copyFiles or .worktreeinclude, or make it with git.setup.`,
    uncommitted.length > 0 &&
      `A worktree starts from your last commit, and you have changed ${listSome(uncommitted)} since. If the tests need that, commit it.`,
  ].filter(Boolean);
  const otherwise =
    "They may depend on the project's path, or on something that was set up by hand. git.setup can prepare each worktree.";
  const orSandbox = isConfined ? ' The cause may also be the sandbox, which sandbox.allowWrite opens further.' : '';
  return { problem, remedy: (causes.join(' ') || otherwise) + orSandbox };
}
