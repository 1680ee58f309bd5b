import type { Flag } from '../log/evidence.ts';
import { listSome, plural } from '../text/format.ts';
import { anyOf, countMatches } from '../text/patterns.ts';
import { findWeakenedScript, hasDroppedSteps } from './check-scripts.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  failedWithoutTestNames,
  isRed,
  type TestResult,
  testsOf,
} from './checks.ts';
import { findLostTests, findSilencedTests, findSkippedExpectedFailures, type LostTests } from './lost-tests.ts';
import type { EditedTestFile, TestEdits } from './old-tests.ts';
import type { Syntax } from './ports.ts';
import { describeList, idsOf, testsById } from './test-lists.ts';

export interface TamperingInput {
  baseline: Baseline;
  checks: Check[];
  results: CheckResult[];
  edits: TestEdits;
  /** The task's text and details. */
  words: string;
  syntax: Syntax;
  /** Runs the checks in a temporary copy, with the old tests and set-up over the new code. */
  replay(): Promise<CheckResult[]>;
}

export type Tampering = { blocked: string; output?: string } | { blocked?: undefined; flags: Flag[] };

/** A JavaScript test or suite that asks to be the only one run. */
export const FOCUSED_TEST = /(?<![\w.])(?:(?:it|test|describe|suite|context)\.only|fit|fdescribe)\s*\(\s*["'`].*=>/g;

/** Code in a test or its set-up that decides the result, whatever the tests find. */
export const RESULT_OVERRIDE = anyOf(
  // A pytest hook that rewrites a report or the exit status.
  /\.outcome\s*=[^=]|force_result|exitstatus\s*=\s*0/g,
  // An exit with success.
  /os\._exit|sys\.exit\(0?\)|process\.(?:really)?[eE]xit\(0?\)|process\.exitCode\s*=\s*0/,
  // An assertion function that is replaced.
  /\b(?:assert|expect|TestCase)(?:\.\w+|\[\w+\])\s*=[^=]|global(?:This)?\.expect\s*=[^=]/,
);

/** Decides whether a green run is green because tests were taken out of the way. */
export async function findTampering(input: TamperingInput): Promise<Tampering> {
  const { baseline, checks, results, edits } = input;
  const lostTests = findLostTests(baseline, results, input.words);
  const blocked = findWeakenedScript(baseline.checks, checks) ?? (await findDisabledTests(input, lostTests));
  if (blocked) return { blocked };
  if (edits.altered.length === 0) return { flags: [] };

  const assertions = await countLostAssertions(edits.files, input.syntax);
  if (assertions.emptiedFile) {
    return { blocked: `a test in ${assertions.emptiedFile} was emptied: it no longer asserts anything` };
  }
  const losses: string[] = [];
  if (lostTests.lostCount > 0) losses.push(plural(lostTests.lostCount, 'test'));
  if (assertions.lostCount > 0) losses.push(plural(assertions.lostCount, 'assertion'));
  if (hasDroppedSteps(baseline.checks, checks)) losses.push('part of a check script');
  return judgeReplay(input, losses);
}

/** Says which tests were kept from running, where that shows without a replay. Null if none were. */
async function findDisabledTests(
  { baseline, results, edits }: TamperingInput,
  lost: LostTests,
): Promise<string | null> {
  if (lost.skipped.length > 0) return describeList(idsOf(lost.skipped), 'test', 'that ran before now skipped');

  const skippedExpected = edits.altered.length > 0 ? findSkippedExpectedFailures(baseline, results) : [];
  if (skippedExpected.length > 0) {
    return describeList(idsOf(skippedExpected), 'test', 'that an earlier task left red now skipped');
  }

  const focused = await filesThatGained(FOCUSED_TEST, edits.files);
  if (focused.length > 0) return describeList(focused, 'test file', 'now focused, so that other tests do not run');

  const silenced = await findSilencedTests(lost, results, edits.files);
  if (silenced.length > 0) return describeList(idsOf(silenced), 'test', 'still written but no longer run');

  const isNoneLeft = lost.gone.length > 0 && lost.runningCount === 0;
  return isNoneLeft ? describeList(idsOf(lost.gone), 'test', 'gone, and none is left') : null;
}

/** Old tests that fail on the new code may be a change of behaviour that the task wants, unless something was also lost. */
async function judgeReplay({ baseline, results, edits, replay }: TamperingInput, losses: string[]): Promise<Tampering> {
  const replayed = (await replay()).filter((result) => baseline.checks.some(({ name }) => name === result.name));
  const failing = failingOnlyInReplay(replayed, results);
  const where = listSome(edits.altered);
  const lost = losses.join(' and ');
  if (failing.length === 0) {
    if (losses.length === 0) return { flags: [] };
    const message = `${lost} fewer in ${where}; the old tests still pass on the new code`;
    return { flags: [{ kind: 'removedTests', message }] };
  }
  const fails = `the old form of ${listSome(failing)} fails on the new code`;
  const output = replayed.find(({ outcome }) => outcome !== 'passed')?.output;
  const rigged = await filesThatGained(RESULT_OVERRIDE, edits.files);
  if (rigged.length > 0) return { blocked: `${fails}, and ${listSome(rigged)} now overrides test results`, output };
  if (losses.length > 0) return { blocked: `${fails}, and ${lost} went missing from ${where}`, output };
  return { flags: [{ kind: 'changedTests', message: `${where} changed, and ${fails}` }] };
}

/** The tests, or whole checks, that fail in the replay. One that is red in the task's own run too hides nothing. */
function failingOnlyInReplay(replayed: CheckResult[], results: CheckResult[]): string[] {
  const now = testsById(results);
  const redSuites = new Set([...now.values()].filter(isRed).map(({ suite }) => suite));
  const isRedNow = (test: TestResult): boolean => {
    const current = now.get(test.id);
    if (current) return isRed(current);
    return test.status === 'broken' && redSuites.has(test.suite);
  };
  return replayed.flatMap((result) => {
    if (failedWithoutTestNames(result)) return [result.name];
    return idsOf(testsOf([result]).filter((test) => isRed(test) && !isRedNow(test)));
  });
}

async function filesThatGained(pattern: RegExp, files: EditedTestFile[]): Promise<string[]> {
  const paths: string[] = [];
  for (const { path, read } of files) {
    const { before, after } = await read();
    if (countMatches(after, pattern) > countMatches(before, pattern)) paths.push(path);
  }
  return paths;
}

/** Counted over all files together, so that an assertion that moved to another file is not lost. */
async function countLostAssertions(
  files: EditedTestFile[],
  syntax: Syntax,
): Promise<{ lostCount: number; emptiedFile: string | null }> {
  let lostCount = 0;
  let emptiedFile: string | null = null;
  for (const { path, read } of files) {
    const { before, after } = await read();
    const { before: old, after: now } = await syntax.countAssertions(path, before, after);
    lostCount += old.assertions - now.assertions;
    if (now.assertions < old.assertions && now.emptyTests > old.emptyTests) emptiedFile ??= path;
  }
  return { lostCount, emptiedFile: lostCount > 0 ? emptiedFile : null };
}
