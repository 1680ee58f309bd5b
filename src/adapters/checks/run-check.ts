import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { oneLine, plainText, tailOf } from '../../engine/text/clean.ts';
import { type Check, type CheckResult, isRed, type TestResult } from '../../engine/verify/checks.ts';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';
import { asset } from '../process/assets.ts';
import { type Environment, type Exit, runChild } from '../process/child.ts';
import { LineSplitter } from '../process/lines.ts';
import { platform } from '../process/platform.ts';
import type { Confinement } from '../process/spawn.ts';
import type { ProcessTree } from '../process/supervisor.ts';
import type { CommandLine } from '../process/systems/system.ts';
import { namesIn } from '../store/folders.ts';
import type { OutputFeed } from '../store/output-feed.ts';
import { readIfThere } from '../store/text-file.ts';
import { findForeignCode, type Loading } from './foreign-code.ts';
import { readExit, TOO_LITTLE_COVERAGE, withWrappedPaths, withWrappedRunners } from './past-red-tests.ts';
import { hookedReader } from './reports/hooked.ts';
import { type ExtraFlags, inFolder, type Reader, type Report, type TestRun, testResult } from './reports/reader.ts';
import { attribute, readJunit } from './reports/xml.ts';
import { bunReader } from './toolchains/bun.ts';
import { ctestReader } from './toolchains/cmake.ts';
import { denoReader } from './toolchains/deno.ts';
import { dotnetReader, testingPlatformReader } from './toolchains/dotnet.ts';
import { goReader } from './toolchains/go.ts';
import { phpunitReader } from './toolchains/php.ts';
import { pytestReader } from './toolchains/python.ts';
import { cargoReader, nextestReader } from './toolchains/rust.ts';

const READERS = [
  hookedReader,
  pytestReader,
  goReader,
  cargoReader,
  nextestReader,
  dotnetReader,
  testingPlatformReader,
  jvmReader,
  bunReader,
  denoReader,
  phpunitReader,
  ctestReader,
];
/** What runners say when they find no tests, and exit with. pytest says the same of a wrong path, but exits with 4. */
const FOUND_NO_TESTS = [
  {
    says: /^(error: )?No test(s| modules)( were)? found|^No tests executed|No test files found|^(=+ )?no tests ran\b|no packages to test|^NO TESTS RAN|^make: (.test. is up to date|Nothing to be done for .test.)/,
    exitCodes: [0, 1, 5],
  },
  // cargo nextest
  { says: /^error: no tests to run/, exitCodes: [4] },
];
/** How a shell, Python and cargo say that a program is not installed. */
const NOT_FOUND_CODE = 127;
const NOT_INSTALLED =
  /^\S*python\S*: No module named \w+$|^error: (no such command|'cargo-\w+' is not installed)|^make.*Error 127$/m;
const MAX_LINE_CHARACTERS = 100_000;

/** These stages do not get `CI=true`, with which an install would set no hooks up, and some builds fail on a warning. */
const WITHOUT_CI: Partial<Record<Check['stage'], Environment>> = {
  install: { npm_config_update_notifier: 'false', YARN_ENABLE_IMMUTABLE_INSTALLS: 'false' },
  // A daemon would be ended with the check that started it.
  build: { npm_config_update_notifier: 'false', NX_DAEMON: 'false' },
};

export interface CheckOptions extends Pick<Loading, 'places' | 'builtSince'> {
  root: string;
  environment: Environment;
  processTree: ProcessTree;
  feed: OutputFeed;
  signal: AbortSignal;
  maxOutput: number;
  skipsLinters?: boolean;
  sandbox: {
    /** Given the folders that the check must be able to write. */
    confine(folders: string[]): Confinement;
    refusalIn(line: string): 'write' | 'read' | null;
  } | null;
}

/** Runs one check to its end, and for a test command finds out what each test did. */
export async function runCheck(
  check: Check,
  { root, environment, places, builtSince, processTree, feed, signal, maxOutput, skipsLinters, sandbox }: CheckOptions,
): Promise<CheckResult> {
  const run: TestRun = {
    check,
    root,
    cwd: join(root, check.folder),
    environment,
    skipsLinters,
    listsLoads: check.stage === 'test' && places.length > 0,
    reports: mkdtempSync(join(tmpdir(), 'agy-runner-reports-')),
  };
  if (check.scratchFolder) makeIgnoredFolder(join(run.cwd, check.scratchFolder));
  if (run.listsLoads) copyFileSync(asset('hooks', 'list-loads.cjs'), join(run.reports, 'list-loads.cjs'));
  const readers = readersFor(run);
  const noTestsExitCodes = new Set<number | null>();
  let lacksCoverage = false;
  let refusal: CheckResult['refusal'];
  const onLine = (raw: string): void => {
    const text = plainText(raw);
    for (const { says, exitCodes } of FOUND_NO_TESTS)
      if (says.test(text.slice(0, 200))) for (const code of exitCodes) noTestsExitCodes.add(code);
    lacksCoverage ||= TOO_LITTLE_COVERAGE.test(text.slice(0, 200));
    const shown = passThrough(readers, text);
    const access = refusal || shown === null ? null : sandbox?.refusalIn(shown);
    if (access) refusal = { access, line: oneLine(shown ?? '', 200) };
    if (shown !== null) feed.write(`${shown}\n`);
  };
  const splitters = {
    stdout: new LineSplitter(MAX_LINE_CHARACTERS, onLine),
    stderr: new LineSplitter(MAX_LINE_CHARACTERS, onLine),
  };
  const started = performance.now();
  feed.writeLine(`$ ${check.command}${check.folder ? `   (in ${check.folder})` : ''}`);
  const outputStart = feed.position();
  try {
    const env = environmentOf(run, readers);
    const spec = {
      ...commandLineOf(check, readers),
      cwd: run.cwd,
      env,
      confinement: sandbox?.confine([root, run.reports]),
    };
    const exit = await runChild(spec, processTree, {
      timeoutMs: check.timeoutMinutes * 60_000,
      signal,
      onOutput(text, stream) {
        feed.heard(text);
        splitters[stream].push(text);
      },
    }).finally(() => processTree.end());
    for (const splitter of Object.values(splitters)) splitter.end();
    if (exit.problem) feed.writeLine(exit.problem);
    const reports = readers.flatMap((reader) => reader.collect());
    const tests = reports.length > 0 ? withUniqueIds(reports.flatMap((report) => report.tests)) : null;
    const ending = readExit(run.reports, exit.code, reports, lacksCoverage);
    const foreignCode = run.listsLoads ? findForeignCode({ ...run, places, builtSince }) : [];
    const outcome = outcomeOf(
      { ...exit, code: ending.exitCode },
      reports,
      tests,
      check.stage === 'test' && noTestsExitCodes.has(ending.exitCode),
    );
    const output = tailOf(feed.tail(maxOutput, outputStart), maxOutput);
    const milliseconds = Math.round(performance.now() - started);
    return {
      name: check.name,
      stage: check.stage,
      outcome,
      ...ending,
      ...(foreignCode.length > 0 && { foreignCode }),
      ...(outcome === 'failed' && (exit.code === NOT_FOUND_CODE || NOT_INSTALLED.test(output)) && { isMissing: true }),
      ...(refusal && outcome !== 'passed' && { refusal }),
      tests: outcome === 'empty' ? [] : tests,
      milliseconds,
      output,
    };
  } finally {
    rmSync(run.reports, { recursive: true, force: true, maxRetries: 3 });
  }
}

function makeIgnoredFolder(folder: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, '.gitignore'), '*\n');
}

function readersFor(run: TestRun): Reader[] {
  if (run.check.stage !== 'test') return [];
  return run.check.junit ? [namedJunit(run, run.check.junit)] : READERS.map((reader) => reader(run));
}

/** Each reader sees the line as the one before left it. Null if one of them hides it. */
function passThrough(readers: Reader[], line: string): string | null {
  let text: string | null = line;
  for (const reader of readers) if (text !== null && reader.line) text = reader.line(text);
  return text;
}

/** The exit code and the report can disagree either way, so both must be good. */
function outcomeOf(
  exit: Exit,
  reports: Report[],
  tests: TestResult[] | null,
  foundNoTests: boolean,
): CheckResult['outcome'] {
  if (exit.how === 'timeout') return 'timeout';
  if (foundNoTests && !tests?.length) return 'empty';
  if (reports.some(({ whole }) => !whole)) return 'unreported';
  if (exit.code !== 0 || tests?.some(isRed)) return 'failed';
  return tests?.length === 0 ? 'empty' : 'passed';
}

/** Tests may share a name. Passing ones are numbered first, so that comparing ids compares counts. */
function withUniqueIds(tests: TestResult[]): TestResult[] {
  const seen = new Map<string, number>();
  const rank = ({ status }: TestResult): number => ['passed', 'failed', 'broken', 'skipped'].indexOf(status);
  return tests
    .sort((one, other) => rank(one) - rank(other))
    .map((test) => {
      const count = (seen.get(test.id) ?? 0) + 1;
      seen.set(test.id, count);
      return count === 1 ? test : { ...test, id: `${test.id} #${count}` };
    });
}

function commandLineOf(check: Check, readers: Reader[]): CommandLine {
  const flags = readers.flatMap((reader) => reader.flags ?? []);
  return check.argv
    ? platform.joined(flags.reduce(insertInWords, check.argv))
    : platform.shell(flags.reduce(insertInLine, withWrappedPaths(check)));
}

function insertInLine(line: string, { after, add }: ExtraFlags): string {
  const quoted = add.map((word) => (/^[\w=-]+$/.test(word) ? word : `"${word}"`));
  return line.replace(new RegExp(after, 'g'), (found) => [found, ...quoted].join(' '));
}

/** After the program, or after its subcommands. */
function insertInWords(words: string[], { after, add }: ExtraFlags): string[] {
  const index = [1, 2, 3].find((count) => after.test(`${words.slice(0, count).join(' ')} `));
  return index === undefined ? words : [...words.slice(0, index), ...add, ...words.slice(index)];
}

/** A test can notice any variable, so it gets no more than `CI` and what the hooks need. */
function environmentOf(run: TestRun, readers: Reader[]): Environment {
  const { stage } = run.check;
  // Inherited from an outer `node --test`, this would make an inner one run nothing and exit 0.
  const given: Environment = {
    ...run.environment,
    NODE_TEST_CONTEXT: undefined,
    ...(WITHOUT_CI[stage] ?? { CI: 'true' }),
  };
  if (readers.length === 0) return given;
  const hooks = Object.fromEntries(readers.flatMap((reader) => Object.entries(reader.environment ?? {})));
  // A hooked runner puts these values back, so that a runner which a test starts is not hooked as well.
  const changes = Object.keys(hooks).map((name) => ({ name, given: given[name], hooked: hooks[name] }));
  return withWrappedRunners(run, {
    ...given,
    ...hooks,
    AGY_RUNNER_RESTORE: JSON.stringify(changes),
  });
}

const JVM_REPORT = /(^|\/)(target\/(surefire|failsafe)-reports|build\/test-results\/[^/]+)\/TEST-[^/]*\.xml$/;
const MAX_DEPTH = 8;
/** Large folders that hold no reports. */
const SKIPPED_FOLDER = /^(\..*|src|classes)$/;

/** Maven and Gradle, which write JUnit files beside each module. */
function jvmReader(run: TestRun): Reader {
  const isJvm =
    /\b(mvnw?|gradlew?)\b/.test(run.check.command) ||
    namesIn(run.cwd).some((name) => /^pom\.xml$|\.gradle(\.kts)?$/.test(name));
  const fresh = isJvm ? watchForFreshFiles(run.cwd, (path) => JVM_REPORT.test(path), MAX_DEPTH) : () => [];
  return {
    flags: {
      after: /(?:^|\s)(?:\.[\\/])?gradlew?(?:\.bat)?(?=\s)/,
      add: ['--continue', '-I', asset('hooks', 'init.gradle')],
    },
    collect: () => fresh().map((path) => fromJunit(run, join(run.cwd, path), path.replace(JVM_REPORT, '$1'))),
  };
}

/** The file, or the glob, that a command's `junit` setting names. */
function namedJunit(run: TestRun, junit: string): Reader {
  const { base, glob } = picomatch.scan(junit.replaceAll('\\', '/'));
  const folder = glob ? resolve(run.cwd, base) : resolve(run.cwd, base, '..');
  const pattern = glob || base.replace(/.*\//, '') || '*';
  const matches = picomatch(pattern);
  const fresh = watchForFreshFiles(folder, (path) => matches(path), glob ? MAX_DEPTH : 0);
  return {
    collect() {
      const reports = fresh().map((path) => fromJunit(run, join(folder, path), ''));
      return reports.length > 0 ? reports : [{ tests: [], whole: false }];
    },
  };
}

const fromJunit = (run: TestRun, path: string, module: string): Report =>
  readJunit(readIfThere(path), (testCase, status) =>
    testResult(
      inFolder(run, module + (attribute(testCase, 'classname') || 'tests')),
      [attribute(testCase, 'name')],
      status,
    ),
  );

/** The report of a deleted class stays, and still says "passed". So only files that are written from now on count. */
function watchForFreshFiles(root: string, isWanted: (path: string) => boolean, depth: number): () => string[] {
  const changedAt = (path: string): number => statSync(join(root, path)).ctimeMs;
  const list = (): string[] => (existsSync(root) ? filesUnder(root, '', depth).filter(isWanted) : []);
  const timesBefore = new Map(list().map((path) => [path, changedAt(path)]));
  return () => list().filter((path) => changedAt(path) !== timesBefore.get(path));
}

function filesUnder(root: string, inner: string, depthLeft: number): string[] {
  return readdirSync(join(root, inner), { withFileTypes: true }).flatMap((entry) => {
    if (!entry.isDirectory()) return inner + entry.name;
    const isSkipped = depthLeft === 0 || SKIPPED_FOLDER.test(entry.name) || ALWAYS_IGNORED.includes(entry.name);
    return isSkipped ? [] : filesUnder(root, `${inner}${entry.name}/`, depthLeft - 1);
  });
}
