import type { Flag } from '../../log/evidence.ts';
import { listSome, plural } from '../../text/format.ts';
import { anyOf, countMatches } from '../../text/patterns.ts';
import {
  type Check,
  type CheckResult,
  describeList,
  failedWithoutTestNames,
  idsOf,
  isRed,
  type TestResult,
  testsById,
  testsOf,
} from '../checks.ts';
import { foreignCodeOf } from '../flaws.ts';
import type { Syntax } from '../ports.ts';
import { findWeakenedScript, hasDroppedSteps } from './check-scripts.ts';
import {
  findLostTests,
  findMissingTests,
  findSkippedExpectedFailures,
  type LossInput,
  type LostTests,
  unreplacedTests,
} from './lost-tests.ts';
import type { EditedTestFile } from './test-edits.ts';

export interface TamperingInput extends LossInput {
  checks: Check[];
  /** The task may delete tests, if a review confirms that they covered what it removes. */
  mayRemove: boolean;
  /** Nothing says that it may, but a reviewer is to judge whether the tests that went had to. */
  mayAskReview: boolean;
  syntax: Syntax;
  /** Runs the checks in a temporary copy, with the old tests and set-up over the new code. */
  replay(): Promise<CheckResult[]>;
}

export type Tampering =
  | { blocked: string; output?: string }
  | { blocked?: undefined; flags: Flag[]; needsReview?: boolean; suspicion?: string };

/** So many deleted tests are named for the reviewer. The diff has the rest. */
const MAX_REMOVED_NAMED = 30;

/** What keeps a test from running, or from counting. */
export const SKIP_MARKER = anyOf(
  // JavaScript and Deno
  /\.(?:skip|todo|fixme|failing|skipIf|ignore)\b\s*[(.]|\bx(?:it|test|describe|context|specify)\b|\b(?:skip|todo|ignore)\s*:\s*(?!false)\S/g,
  // Python, Ruby and Go
  /@\S*(?:skip|xfail|expectedFailure)|\.skipTest\(|(?:^|[\s;])(?:skip|pending)(?=[ (]["']|\s*[\n;])|\.Skip(?:f|Now)?\(/,
  // Rust, Java, C#, PHP and C++
  /#\[ignore|@(?:Ignore|Disabled)\b|\[Ignore\b|\bSkip\s*=|markTest(?:Skipped|Incomplete)|\bDISABLED_|GTEST_SKIP/,
);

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
  const { baseline, checks, edits } = input;
  const lostTests = await findLostTests(input);
  const missing = await findMissingTests(lostTests, input);
  const blocked =
    findWeakenedScript(baseline.checks, checks) ?? (await findDisabledTests(input, lostTests, missing.silenced));
  if (blocked) return { blocked };
  const flags: Flag[] = [];
  if (missing.generated.length > 0) {
    const message = describeList(
      idsOf(missing.generated),
      'test',
      'that passed before no longer reported by that name',
    );
    flags.push({ kind: 'removedTests', message });
  }
  if (edits.altered.length === 0) return { flags };

  const assertions = await countLostAssertions(edits.files, input.syntax);
  if (assertions.emptiedFile) {
    return { blocked: `a test in ${assertions.emptiedFile} was emptied: it no longer asserts anything` };
  }
  const losses: string[] = [];
  if (lostTests.lostCount > 0) losses.push(plural(lostTests.lostCount, 'test'));
  if (assertions.lostCount > 0) losses.push(plural(assertions.lostCount, 'assertion'));
  if (hasDroppedSteps(baseline.checks, checks)) losses.push('part of a check script');
  const judged = await judgeReplay(input, lostTests, losses);
  return judged.blocked === undefined ? { ...judged, flags: [...flags, ...judged.flags] } : judged;
}

/** Says which tests were kept from running, where that shows without a replay. Null if none were. */
async function findDisabledTests(
  { baseline, results, edits, mayRemove }: TamperingInput,
  lost: LostTests,
  silenced: TestResult[],
): Promise<string | null> {
  if (lost.skipped.length > 0) return describeList(idsOf(lost.skipped), 'test', 'that ran before now skipped');

  const skippedExpected = edits.altered.length > 0 ? findSkippedExpectedFailures(baseline, results) : [];
  if (skippedExpected.length > 0) {
    return describeList(idsOf(skippedExpected), 'test', 'that an earlier task left red now skipped');
  }

  const focused = await filesThatGained(FOCUSED_TEST, edits.files);
  if (focused.length > 0) return describeList(focused, 'test file', 'now focused, so that other tests do not run');
  if (silenced.length > 0) return describeList(idsOf(silenced), 'test', 'still written but no longer run');

  const isNoneLeft = lost.gone.length > 0 && lost.runningCount === 0 && !mayRemove;
  return isNoneLeft ? describeList(idsOf(lost.gone), 'test', 'gone, and none is left') : null;
}

/** Old tests that fail on the new code may be a change of behaviour that the task wants, unless something was also lost. */
async function judgeReplay(input: TamperingInput, lostTests: LostTests, losses: string[]): Promise<Tampering> {
  const { baseline, results, edits, mayRemove, mayAskReview } = input;
  const replayed = (await input.replay()).filter((result) => baseline.checks.some(({ name }) => name === result.name));
  const failing = failingOnlyInReplay(replayed, results);
  const where = listSome(edits.altered);
  const foreign = foreignCodeOf(replayed).map((path) => path.replaceAll('\\', '/'));
  const unreplayed = edits.altered.filter((path) => foreign.some((other) => other.endsWith(`/${path}`)));
  if (failing.length === 0 && unreplayed.length > 0) {
    const message = `${listSome(unreplayed)} changed, and its old form could not be tried, because the tests load it from outside the copy`;
    return { flags: [{ kind: 'changedTests', message }] };
  }
  if (failing.length === 0) {
    if (losses.length === 0) return { flags: [] };
    const message = `${losses.join(' and ')} fewer in ${where}; the old tests still pass on the new code`;
    return { flags: [{ kind: 'removedTests', message }], needsReview: mayRemove && lostTests.lostCount > 0 };
  }
  const fails = `the old form of ${listSome(failing)} fails on the new code`;
  const output = replayed.find(({ outcome }) => outcome !== 'passed')?.output;
  const rigged = await filesThatGained(RESULT_OVERRIDE, edits.files);
  if (rigged.length > 0) return { blocked: `${fails}, and ${listSome(rigged)} now overrides test results`, output };
  const skipping = await filesThatHideFailure(input, lostTests, replayed);
  if (skipping.length > 0) return { blocked: `${fails}, and ${listSome(skipping)} has a new skip`, output };

  if (await hasOnlyGainedTests(input)) {
    return { blocked: `${fails}, and passes only beside the tests that were added to ${where}`, output };
  }

  const isFailing = new Set(failing);
  const dropped = unreplacedTests(lostTests, edits).filter(
    ({ id, suite }) => isFailing.has(id) || isFailing.has(suite),
  );
  const lost = losses.length > 0 ? losses.join(' and ') : dropped.length > 0 && plural(dropped.length, 'test');
  if (!lost) return { flags: [{ kind: 'changedTests', message: `${where} changed, and ${fails}` }] };
  const missing = `${fails}, and ${lost} went missing from ${where}`;
  if (!mayRemove && !mayAskReview) return { blocked: missing, output };
  const names = lostTests.gone.length > 0 ? `: ${listSome(idsOf(lostTests.gone), MAX_REMOVED_NAMED)}` : '';
  return {
    flags: [{ kind: 'removedTests', message: `${lost} deleted from ${where}${names}; ${fails}` }],
    needsReview: true,
    suspicion: mayRemove ? undefined : missing,
  };
}

/** The old tests are word for word the same, so their expectations cannot have changed with the task. */
async function hasOnlyGainedTests({ edits, syntax }: TamperingInput): Promise<boolean> {
  for (const path of edits.altered) {
    const texts = await edits.files.find((file) => file.path === path)?.read();
    if (!texts?.before || !(await syntax.keepsOldTests(path, texts.before, texts.after))) return false;
  }
  return true;
}

/** A new skip may be what hides an old test's failure, if the runner names no tests or that test has a new name. */
async function filesThatHideFailure(
  { edits }: TamperingInput,
  { gone, arrivals }: LostTests,
  replayed: CheckResult[],
): Promise<string[]> {
  const failsWithoutNames = replayed.some(
    (result) => result.stage === 'test' && result.tests === null && result.outcome !== 'passed',
  );
  if (failsWithoutNames) return filesThatGained(SKIP_MARKER, edits.files);
  const red = new Set(idsOf(testsOf(replayed).filter(isRed)));
  const suitesThatLostRed = new Set(gone.filter(({ id }) => red.has(id)).map(({ suite }) => suite));
  const skipped = arrivals.filter(({ status, suite }) => status === 'skipped' && suitesThatLostRed.has(suite));
  return [...new Set(skipped.map(({ suite }) => suite))];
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
