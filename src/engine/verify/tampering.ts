import type { Flag } from '../log/evidence.ts';
import { escapeRegExp } from '../text/clean.ts';
import { listSome, plural, sum } from '../text/format.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  failedWithoutTestNames,
  isRed,
  type TestResult,
  testsOf,
} from './checks.ts';
import { namesTest, say } from './compare.ts';
import type { TestEdits } from './old-tests.ts';
import type { Syntax } from './ports.ts';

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

const FOCUS = /(?<![\w.])(?:(?:it|test|describe|suite|context)\.only|fit|fdescribe)\s*\(\s*["'`].*=>/g;
const REWRITES_OUTCOMES =
  /\.outcome\s*=[^=]|force_result|os\._exit|sys\.exit\(0?\)|process\.(?:really)?[eE]xit\(0?\)|process\.exitCode\s*=\s*0|exitstatus\s*=\s*0|\b(?:assert|expect|TestCase)(?:\.\w+|\[\w+\])\s*=[^=]|global(?:This)?\.expect\s*=[^=]/g;
const DOES_NOTHING =
  /^[@(-]*\s*(?:true|:|exit(?: 0)?|echo\b.*|node -e\s*(?:0|["']\s*(?:0|process\.exit\(0?\);?)?\s*["'])|)\)?$/;
/** At the end of a script or at its start, where it decides the exit code whatever the steps do. */
const SWALLOWS_FAILURE = /(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^;&\n]*)\s*$|^\s*(?:exit(?: 0)?\s*[;&]|true\s*\|\|)/;

/** Decides whether a green run is green because tests were taken out of the way. */
export async function findTampering(input: TamperingInput): Promise<Tampering> {
  const { baseline, results, edits } = input;
  const before = testsOf(baseline.results).filter(({ status }) => status !== 'skipped');
  const now = new Map(testsOf(results).map((test) => [test.id, test]));
  const guarded = before.filter(
    (test) =>
      test.status === 'passed' ||
      (test.status === 'failed' && (baseline.expectedFailures.includes(test.id) || namesTest(input.words, test))),
  );
  const { skipped, gone } = followTests(guarded, before, now);
  const running = [...now.values()].filter(({ status }) => status === 'passed' || status === 'failed').length;
  const lostTests = before.filter(({ status }) => status !== 'broken').length - running;

  const suites = new Set([...now.values()].map(({ suite }) => suite));

  const plain =
    weakenedScript(baseline.checks, input.checks) ||
    say(idsOf(skipped), 'test', 'that ran before now skipped') ||
    say(idsOf(skippedExpectedFailures(input, now)), 'owed test', 'now skipped') ||
    say(gainedIn(edits, FOCUS), 'test file', 'now focused, so that other tests do not run') ||
    say(
      idsOf(
        gone.filter((test) => !livesOn(test, now) && isSilenced(test, edits, lostTests > 0 || !suites.has(test.suite))),
      ),
      'test',
      'still written but no longer run',
    ) ||
    (gone.length > 0 && running === 0 ? say(idsOf(gone), 'test', 'gone, and none is left') : '');
  if (plain) return { blocked: plain };
  if (edits.altered.length === 0) return { flags: [] };

  const counts = await countAssertions(input);
  const lost = [
    lostTests > 0 && plural(lostTests, 'test'),
    counts.lost > 0 && plural(counts.lost, 'assertion'),
    droppedSteps(baseline.checks, input.checks) && 'part of a check script',
  ].filter(Boolean);
  if (counts.emptied) return { blocked: `a test in ${counts.emptied} was emptied: it no longer asserts anything` };

  const replayed = await input.replay();
  const { failing, output } = failuresOfOldForm(baseline, replayed, now);
  const where = listSome(edits.altered);
  if (failing.length === 0) {
    const message = `${lost.join(' and ')} fewer in ${where}; the old tests still pass on the new code`;
    return { flags: lost.length > 0 ? [{ kind: 'removedTests', message }] : [] };
  }
  const fails = `the old form of ${listSome(failing)} fails on the new code`;
  const rigged = gainedIn(edits, REWRITES_OUTCOMES);
  if (rigged.length > 0) return { blocked: `${fails}, and ${listSome(rigged)} now overrides test results`, output };
  if (lost.length > 0) return { blocked: `${fails}, and ${lost.join(' and ')} went missing from ${where}`, output };
  return { flags: [{ kind: 'changedTests', message: `${where} changed, and ${fails}` }] };
}

/** Finds each old test in the new run. One that turns up with its title in another file or suite has moved. */
function followTests(
  guarded: TestResult[],
  before: TestResult[],
  now: Map<string, TestResult>,
): { skipped: TestResult[]; gone: TestResult[] } {
  const known = new Set(idsOf(before));
  const arrivals = [...now.values()].filter(({ id }) => !known.has(id));
  const found = { skipped: [] as TestResult[], gone: [] as TestResult[] };
  for (const test of guarded) {
    const index = now.has(test.id) ? -1 : arrivals.findIndex(({ title }) => title === test.title);
    const successor = index === -1 ? now.get(test.id) : arrivals.splice(index, 1)[0];
    if (!successor) found.gone.push(test);
    else if (successor.status === 'skipped') found.skipped.push(test);
  }
  return found;
}

/** A test that gained cases, became a suite, or had a twin: its title still runs. */
function livesOn({ suite, title }: TestResult, now: Map<string, TestResult>): boolean {
  const names = ({ id }: TestResult): string[] =>
    id.split(' › ').map((name) => name.replace(/(\[.*\]|\(.*\))?( #\d+)?$/, ''));
  return [...now.values()].some(
    (test) => test.suite === suite && test.status === 'passed' && names(test).includes(title),
  );
}

/** Owed tests that could not load had no names to guard. They show when they load, and may not show as skipped. */
function skippedExpectedFailures({ baseline, edits }: TamperingInput, now: Map<string, TestResult>): TestResult[] {
  const known = new Set(idsOf(testsOf(baseline.results)));
  const isExpected = ({ suite }: TestResult): boolean =>
    baseline.expectedFailures.includes(suite) || Object.keys(baseline.excludedTestFiles).length > 0;
  return edits.altered.length === 0
    ? []
    : [...now.values()].filter((test) => test.status === 'skipped' && !known.has(test.id) && isExpected(test));
}

/** A test that was not run, although nobody took it out of its file: an early exit, a filter, a comment sign. */
function isSilenced({ title }: TestResult, { files }: TestEdits, fewerRun: boolean): boolean {
  const name = escapeRegExp(title);
  const declares = new RegExp(`["'\`]${name}["'\`]|(?:def|func|fn|void|Task|fun) ${name}\\b`);
  if (files.some(({ after }) => declares.test(after))) return true;
  const wasEdited = files.some(
    ({ before, after }) => before !== '' && (declares.test(before) || !after.includes(before)),
  );
  // Generated names change with their data, so an untouched test is silenced only if fewer tests ran as well.
  return fewerRun && !wasEdited;
}

const gainedIn = ({ files }: TestEdits, pattern: RegExp): string[] =>
  files
    .filter(({ before, after }) => occurrences(after, pattern) > occurrences(before, pattern))
    .map(({ path }) => path);

const occurrences = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

const workingSteps = (script: string): string[] =>
  script
    .split(/&&|;|\n/)
    .map((step) => step.trim())
    .filter((step) => !DOES_NOTHING.test(step));

function scriptPairs(before: Check[], after: Check[]): { name: string; old: string; now: string }[] {
  return before.flatMap(({ name, script }) =>
    script ? [{ name, old: script.text, now: after.find((check) => check.name === name)?.script?.text ?? '' }] : [],
  );
}

function weakenedScript(before: Check[], after: Check[]): string {
  for (const { name, old, now } of scriptPairs(before, after)) {
    if (workingSteps(old).length > 0 && workingSteps(now).length === 0)
      return `the ${name} script no longer does anything`;
    const isExcused = (step: string): boolean =>
      new RegExp(`^-${escapeRegExp(step)}|${escapeRegExp(step)}\\s*\\|\\|`, 'm').test(now);
    const hides = (SWALLOWS_FAILURE.test(now) && !SWALLOWS_FAILURE.test(old)) || workingSteps(old).some(isExcused);
    if (hides) return `the ${name} script now hides failures`;
  }
  return '';
}

const droppedSteps = (before: Check[], after: Check[]): boolean =>
  scriptPairs(before, after).some(({ old, now }) => workingSteps(now).length < workingSteps(old).length);

async function countAssertions({
  edits,
  syntax,
}: TamperingInput): Promise<{ lost: number; emptied: string | undefined }> {
  const counts = [];
  for (const { path, before, after } of edits.files) {
    const [old, now] = [await syntax.countAssertions(path, before), await syntax.countAssertions(path, after)];
    counts.push({ path, lost: old.assertions - now.assertions, emptied: now.emptyTests > old.emptyTests });
  }
  const lost = sum(counts.map((count) => count.lost));
  return { lost, emptied: lost > 0 ? counts.find((count) => count.emptied && count.lost > 0)?.path : undefined };
}

/** What fails in the replay and is not plain to see in the task's own run. */
function failuresOfOldForm(
  baseline: Baseline,
  replayed: CheckResult[],
  now: Map<string, TestResult>,
): { failing: string[]; output: string | undefined } {
  const started = replayed.filter((result) => baseline.checks.some(({ name }) => name === result.name));
  const failing = started.flatMap((result) => {
    if (failedWithoutTestNames(result)) return [result.name];
    const stillRed = (test: TestResult): boolean =>
      [...now.values()].some((it) => isRed(it) && it.suite === test.suite);
    return idsOf(
      (result.tests ?? []).filter((test) => {
        const seen = now.get(test.id);
        return isRed(test) && !(seen ? isRed(seen) : test.status === 'broken' && stillRed(test));
      }),
    );
  });
  return { failing, output: started.find(({ outcome }) => outcome !== 'passed')?.output };
}

const idsOf = (tests: TestResult[]): string[] => tests.map(({ id }) => id);
