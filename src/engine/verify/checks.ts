import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Settings } from '../config/schema.ts';
import type { Finding, TestCounts } from '../log/evidence.ts';
import { escapeRegExp, oneLine } from '../text/clean.ts';
import { listSome, plural } from '../text/format.ts';
import type { Copy, Overrides } from './changes.ts';

const check = z.object({
  /** Unique in a workspace: `test`, `build (backend)`. */
  name: z.string(),
  stage: z.enum(['install', 'build', 'test', 'lint', 'verify']),
  /** Relative to the workspace; empty for its root. */
  folder: z.string(),
  /** A shell command, unless there is an `argv`: then it is only for display. */
  command: z.string(),
  argv: z.array(z.string()).optional(),
  timeoutMinutes: z.number(),
  junit: z.string().optional(),
  /** The script or recipe behind the command, and the file that holds it, so that weakening it can be seen. */
  script: z.object({ file: z.string(), text: z.string() }).optional(),
  /** A folder for its own output, which the runner makes and hides from git. */
  scratchFolder: z.string().optional(),
  /** For an install: a digest of the declared dependencies, and whether any is absent. */
  dependencies: z
    .object({
      digest: z.string(),
      missing: z.boolean(),
      /** A copy of the user's packages does not give a worktree all that the install does. */
      isNeededInNewPlace: z.boolean().optional(),
    })
    .optional(),
  /** It is the command of `git.setup`. */
  isSetUp: z.boolean().optional(),
  /** It is a step of the project's CI, and is run only if it passed at the baseline. */
  isFromCi: z.boolean().optional(),
});
export type Check = z.infer<typeof check>;

export const STAGE_MINUTES: Record<Check['stage'], number> = { install: 10, build: 15, test: 30, lint: 10, verify: 30 };

const testResult = z.object({
  /** The file or package, then the names from the outermost suite inwards, joined by ` › `. */
  id: z.string(),
  title: z.string(),
  /** The file or package. */
  suite: z.string(),
  /** `broken`: the suite did not load, and this entry stands for all of it. */
  status: z.enum(['passed', 'failed', 'skipped', 'broken']),
});
export type TestResult = z.infer<typeof testResult>;

const checkResult = z.object({
  name: z.string(),
  stage: check.shape.stage,
  /** `empty`: a test runner found nothing to run. `unreported`: it ended without a whole report. */
  outcome: z.enum(['passed', 'failed', 'timeout', 'empty', 'unreported']),
  exitCode: z.number().nullable(),
  /** Null when the runner is unknown, so that there is only the exit code. */
  tests: z.array(testResult).nullable(),
  milliseconds: z.number(),
  output: z.string(),
  /** How the command went, apart from its red tests. Unset if it has none, or could not be made to go on after them. */
  rest: z.enum(['passed', 'failed']).optional(),
  /** The project's files that its tests loaded from outside the place where they ran. */
  foreignCode: z.array(z.string()).optional(),
  /** The first line of its output which says that the sandbox stood in its way. */
  refusal: z.object({ access: z.enum(['write', 'read']), line: z.string() }).optional(),
  /** It failed because its program is not installed. */
  isMissing: z.boolean().optional(),
  /** The files that a linter or a step of CI changed, which makes it no check. */
  rewrote: z.array(z.string()).optional(),
});
export type CheckResult = z.infer<typeof checkResult>;

/** Sentences on what the detected checks may lack. */
export interface DetectionGaps {
  /** What the project's CI does and the runner does not. */
  notRun: string[];
  /** About files of CI, and manifests. */
  unreadable: string[];
  /** What is wrong with the manifests at the top of the workspace. */
  brokenManifests: string[];
}

/** What the checks said of a tree, and what a task that starts from it is held to. */
export const baselineSchema = z.object({
  checks: z.array(check),
  results: z.array(checkResult),
  /** Red tests that a `failing-tests` task wrote. The checklist cannot end while one is red. */
  expectedFailures: z.array(z.string()),
  /** Files of such tests that break the build or keep others from running, each with its earlier content, if it had any. */
  excludedTestFiles: z.record(z.string(), z.string().nullable()),
  /** The same, for files of such tests that the type checker or the linter refuses. */
  unlintedTestFiles: z.record(z.string(), z.string().nullable()),
  /** A digest of the settings that chose the checks. */
  chosenBy: z.string(),
});
export type Baseline = z.infer<typeof baselineSchema>;

/** Whether the baseline's results can stand in for a run of `checks` on the same tree. */
export function isReusable(baseline: Baseline, checks: readonly Check[]): boolean {
  const commandsOf = (list: readonly Check[]): unknown[] =>
    list.map(({ name, command, junit }) => [name, command, junit]);
  const hasSameChecks = isDeepStrictEqual(commandsOf(baseline.checks), commandsOf(checks));
  return hasSameChecks && !baseline.results.some(failedWithoutTestNames);
}

/** An install runs only when a dependency is missing, or when the list of them has changed since `previous`. */
export function isDue({ name, dependencies }: Check, previous: Check[] | null): boolean {
  if (!dependencies || dependencies.missing) return true;
  if (previous === null) return false;
  return previous.find((old) => old.name === name)?.dependencies?.digest !== dependencies.digest;
}

export const isLint = ({ stage }: { stage: Check['stage'] }): boolean => stage === 'lint';

export const lacksBuildAndTests = (checks: Check[]): boolean =>
  checks.every((each) => isLint(each) || each.stage === 'install');

export const withoutLinters = (baseline: Baseline): Baseline => ({
  ...baseline,
  checks: baseline.checks.filter((each) => !isLint(each)),
  results: baseline.results.filter((each) => !isLint(each)),
});

/** Differs whenever the user has chosen other checks, by a setting or a flag. */
export function digestOfChoice({ build, workspace }: Settings): string {
  const commands = build.commands?.map(({ timeoutMinutes: _, ...command }) => command);
  const choice = [build.enabled, build.runTests, build.runLint, commands, workspace.solutionFile];
  return hash('sha1', JSON.stringify(build.fromCi ? choice : [...choice, 'not from CI']));
}

export const withoutOutput = (result: CheckResult): CheckResult => ({ ...result, output: '' });

/** What turns a tree into one without these test files' new content. */
export const overridesFor = (excluded: Baseline['excludedTestFiles']): Overrides =>
  Object.fromEntries(Object.entries(excluded).map(([path, content]) => [path, content === null ? null : { content }]));

export const withoutExpectedFailures = (overrides: Overrides): Copy => ({
  purpose: 'older tests',
  description: 'without the new tests that are meant to fail',
  overrides,
});

export const testsOf = (results: readonly CheckResult[]): TestResult[] =>
  results.flatMap((result) => result.tests ?? []);

export const isRed = ({ status }: TestResult): boolean => status === 'failed' || status === 'broken';

export function countTests(results: readonly CheckResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of testsOf(results)) counts[status === 'broken' ? 'failed' : status]++;
  return counts;
}

/** A result that no comparison of test names can excuse. A linter's is judged apart. */
export function failedWithoutTestNames({ stage, outcome, tests, rest }: CheckResult): boolean {
  if (stage === 'lint' || outcome === 'passed' || outcome === 'empty') return false;
  return outcome !== 'failed' || !(tests?.some(isRed) || rest === 'failed');
}

/** A linter whose program is not installed. It is tried each time all the same, since a task may install it. */
export const isMissingLinter = (result: Pick<CheckResult, 'stage' | 'isMissing'>): boolean =>
  result.stage === 'lint' && Boolean(result.isMissing);

export function describeResult(result: CheckResult): string {
  const { outcome, exitCode, tests } = result;
  if (isMissingLinter(result)) return 'could not find its program';
  if (outcome === 'timeout') return 'timed out';
  if (outcome === 'empty') return 'found no tests';
  if (outcome === 'unreported') return `exited ${exitCode} without a whole test report`;
  const exit = exitCode === null ? 'was killed' : `exited ${exitCode}`;
  return outcome === 'failed' && tests && !tests.some(isRed) ? `${exit} although no test failed` : exit;
}

/** A sentence with the last line of a check's output, other than what a package manager says of any failure. */
export function lastLineOf({ output }: CheckResult): string {
  const isOfWrapper = (line: string): boolean =>
    /^\s*$|ELIFECYCLE|^npm (error|ERR!) A complete log|^make.*\*\*\*|^info Visit|^error Command failed/.test(line);
  const lastLine = oneLine(output.split('\n').findLast((line) => !isOfWrapper(line)) ?? '', 160);
  return lastLine && ` It ended: ${lastLine}`;
}

/** The checks that a task is held to. A linter that did not pass blocks nothing. */
export const bindingChecks = ({ checks, results }: Baseline): Check[] =>
  checks.filter((each) => each.stage !== 'install' && (!isLint(each) || hasPassed(results, each.name)));

export const hasPassed = (results: readonly CheckResult[], name: string): boolean =>
  results.some((result) => result.name === name && result.outcome === 'passed');

export const describeCommand = ({ command, folder }: Pick<Check, 'command' | 'folder'>): string =>
  folder ? `${command} (in ${folder})` : command;

/** A result as the data of its finding. */
export function dataOfResult(result: CheckResult): Finding['data'] {
  const { outcome, exitCode, tests } = result;
  return { outcome, exitCode, ...(tests && { ...countTests([result]), red: idsOf(tests.filter(isRed)) }) };
}

/** The checks that a task started with, and any that it added. A later detection never takes one away. */
export function keepAndAdd(started: readonly Check[], detected: readonly Check[]): Check[] {
  const lost = started.filter((old) => old.stage !== 'install' && !detected.some(({ name }) => name === old.name));
  const kept = detected.map((now) => {
    const old = started.find(({ name }) => name === now.name);
    // `go test` gives names and `make test` may not, so a task cannot trade a runner for a script, or the reverse.
    const isSameSort = old?.script?.file === now.script?.file && (now.stage !== 'lint' || now.script !== undefined);
    return old && now.stage !== 'install' && !isSameSort ? old : now;
  });
  return [...kept, ...lost];
}

export const idsOf = (tests: readonly TestResult[]): string[] => tests.map(({ id }) => id);

export const testsById = (results: readonly CheckResult[]): Map<string, TestResult> =>
  new Map(testsOf(results).map((test) => [test.id, test]));

/** `2 tests now skipped (a, b)` */
export const describeList = (names: readonly string[], noun: string, what: string): string =>
  `${plural(names.length, noun)} ${what} (${listSome(names)})`;

/** The parameters at the end of a test's title. */
const PARAMETERS = /\[.*\]$|\(.*\)$/;
/** A title that would not stand in a sentence by chance: an identifier, or three words and more. */
const DISTINCTIVE_TITLE = /^[tT]est.|_|[a-z][A-Z]|\S+ \S+ \S/;

/** Whether a task's words name this test or its file. */
export function namesTest(words: string, { title, suite }: TestResult): boolean {
  const has = (pattern: string): boolean => new RegExp(`(?<![\\w-])(?:${pattern})(?![\\w-])`, 'i').test(words);
  const isFile = /\.\w+$/.test(suite);
  if (isFile && has(escapeRegExp(posix.basename(suite)))) return true;
  const name = escapeRegExp(title.replace(PARAMETERS, '').trim());
  if (name === '') return false;
  if (DISTINCTIVE_TITLE.test(title)) return has(name);
  // A short title such as "add" could be any word, so it counts only in quotes or beside the word "test".
  return has(`["'\`“]${name}["'\`”]|tests? ${name}|${name} tests?`);
}
