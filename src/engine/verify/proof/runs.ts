// The runs of tests that a proof may make in its copy, and what each shows.
import { posix } from 'node:path';
import { sum } from '../../text/format.ts';
import type { Copy, Overrides } from '../changes.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  describeResult,
  lastLineOf,
  type TestResult,
  testsById,
  testsOf,
} from '../checks.ts';
import { isNamedAsTest } from '../file-kinds.ts';
import { foreignCodeOf } from '../flaws.ts';
import type { TestEdits } from '../tampering/test-edits.ts';

const MAX_RUNS = 6;
const MIN_BUDGET_MS = 180_000;
/** Emptied code may loop for ever, and one such run must not take all of the time. */
const TIMES_THE_CONTROL = 4;
const MIN_RUN_MS = 20_000;

export interface ProofTools {
  now(): number;
  /** The files of the tree that has passed. */
  paths(): Promise<string[]>;
  /** Runs the checks in the copy, after making that the tree which has passed with these overrides. */
  run(copy: Copy, checks: Check[]): Promise<CheckResult[]>;
}

export interface Observation {
  /** Those of the tests that ran and failed. */
  failed: TestResult[];
  haveAllPassed: boolean;
  /** Why the others did neither. */
  obstacle: string;
  output: string;
}

export class ProofRuns {
  private count = 0;
  private readonly deadline: number;
  private maxRunMs = Number.POSITIVE_INFINITY;
  /** Takes the other test files out, which narrows a run whatever its runner is. */
  private narrowing: Overrides = {};

  /** `tests` are those that may need the work. `next` is what the checks said of it. */
  constructor(
    private tests: TestResult[],
    private readonly next: Baseline,
    private readonly tools: ProofTools,
  ) {
    this.deadline = tools.now() + Math.max(MIN_BUDGET_MS, sum(next.results.map(({ milliseconds }) => milliseconds)));
  }

  /** How many more runs there may be. */
  get left(): number {
    return this.tools.now() < this.deadline ? MAX_RUNS - this.count : 0;
  }

  /** Shows that the tests pass in the copy, and load its code. Returns why not, or null. */
  async calibrate(edits: TestEdits): Promise<string | null> {
    this.narrowing = await this.otherTestFiles(edits);
    const startedAt = this.tools.now();
    const control = { purpose: 'proof', description: 'with the work as it is', overrides: {} };
    let results = await this.run(control, this.tests);
    const passedIn = (each: CheckResult[]): TestResult[] => withStatus(this.tests, each, 'passed');
    if (passedIn(results).length < this.tests.length && Object.keys(this.narrowing).length > 0 && this.left > 0) {
      this.narrowing = {};
      results = await this.run(control, this.tests);
    }
    this.maxRunMs = Math.max(MIN_RUN_MS, TIMES_THE_CONTROL * (this.tools.now() - startedAt));
    const [foreign] = foreignCodeOf(results);
    if (foreign) return `in a copy of the project, the tests load ${foreign} from outside it`;
    const passed = passedIn(results);
    if (passed.length === 0) return `its tests do not pass in a copy of the project: ${obstacleIn(results)}`;
    this.isComplete = passed.length === this.tests.length;
    this.tests = passed;
    return null;
  }

  /** False if some of the tests did not pass in the copy, and so could not be tried. */
  isComplete = true;

  async observe(description: string, overrides: Overrides): Promise<Observation> {
    if (this.left <= 0) return { failed: [], haveAllPassed: false, obstacle: 'the time for it ran out', output: '' };
    return observationOf(this.tests, await this.run({ purpose: 'proof', description, overrides }, this.tests));
  }

  /** Whether all that passed on the work passes with these overrides too. A narrow run can miss the test that notices. */
  async passesWholeSuite(description: string, overrides: Overrides): Promise<boolean> {
    if (this.left <= 0) return false;
    this.narrowing = {};
    this.maxRunMs = Number.POSITIVE_INFINITY;
    const all = testsOf(this.next.results).filter(({ status }) => status === 'passed');
    return observationOf(all, await this.run({ purpose: 'proof', description, overrides }, all)).haveAllPassed;
  }

  private run(copy: Copy, tests: TestResult[]): Promise<CheckResult[]> {
    this.count++;
    const maxMinutes = Math.max(1000, Math.min(this.maxRunMs, this.deadline - this.tools.now())) / 60_000;
    const checks = this.checksFor(tests).map((check) => ({
      ...check,
      timeoutMinutes: Math.min(check.timeoutMinutes, maxMinutes),
    }));
    return this.tools.run({ ...copy, overrides: { ...this.narrowing, ...copy.overrides } }, checks);
  }

  /** Those that report these tests, after the builds whose output they may load. */
  private checksFor(tests: TestResult[]): Check[] {
    const ids = new Set(tests.map(({ id }) => id));
    const reporting = this.next.results.filter((result) => result.tests?.some(({ id }) => ids.has(id)));
    return this.next.checks.filter(
      ({ stage, name }) => stage === 'build' || reporting.some((each) => each.name === name),
    );
  }

  private async otherTestFiles({ files }: TestEdits): Promise<Overrides> {
    const wanted = new Set(this.tests.map(({ suite }) => suite));
    const suites = new Set(testsOf(this.next.results).map(({ suite }) => suite));
    const paths = await this.tools.paths();
    const touched = new Set(files.map(({ path }) => path));
    const touchedFolders = new Set([...touched].map(posix.dirname));
    const commands = this.next.checks.map(({ command, script }) => `${command} ${script?.text}`).join('\n');
    const isOther = (path: string): boolean =>
      path.endsWith('_test.go')
        ? touched.size > 0 && !touchedFolders.has(posix.dirname(path))
        : suites.has(path) && isNamedAsTest(path) && !wanted.has(path) && !commands.includes(posix.basename(path));
    return Object.fromEntries(paths.filter(isOther).map((path) => [path, null]));
  }
}

function withStatus(tests: TestResult[], results: CheckResult[], status: TestResult['status']): TestResult[] {
  const reported = testsById(results);
  return tests.filter(({ id }) => reported.get(id)?.status === status);
}

const observationOf = (tests: TestResult[], results: CheckResult[]): Observation => ({
  failed: withStatus(tests, results, 'failed'),
  haveAllPassed: withStatus(tests, results, 'passed').length === tests.length,
  obstacle: obstacleIn(results),
  output: results.map(({ output }) => output).join('\n'),
});

function obstacleIn(results: CheckResult[]): string {
  const result = results.find(({ outcome }) => outcome !== 'passed');
  if (!result) return 'they did not run';
  if (result.outcome === 'timeout') return `${result.name} did not end in time`;
  if (result.tests?.some(({ status }) => status === 'broken')) return 'they do not load';
  return `${result.name} ${describeResult(result)}.${lastLineOf(result)}`.replace(/\.$/, '');
}
