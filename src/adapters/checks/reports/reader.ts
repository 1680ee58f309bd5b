import { isAbsolute, join, posix } from 'node:path';
import { relativePath } from '../../../engine/text/paths.ts';
import type { Check, TestResult } from '../../../engine/verify/checks.ts';
import type { Environment } from '../../process/child.ts';
import { maskShapesDistinctly } from '../../secrets/shapes.ts';

/** One run of a test command. */
export interface TestRun {
  check: Check;
  /** The workspace, or the copy of it. */
  root: string;
  cwd: string;
  /** What it would be started with if there were no hooks. */
  environment: Environment;
  /** The hooks are to list the files that each process loads. */
  listsLoads: boolean;
  /** In `lint && test`, a linter would stop the tests of code that a proof has rewritten. */
  skipsLinters?: boolean;
  /** A fresh folder outside the workspace, for reports. */
  reports: string;
}

/** What one runner reported. A report that was due but is missing or cut short is not whole. */
export interface Report {
  tests: TestResult[];
  whole: boolean;
}

/** Words to insert after a part of the command. */
export interface ExtraFlags {
  after: RegExp;
  add: string[];
}

/** Gets test names out of one family of runners. Every reader listens to every test command. */
export interface Reader {
  environment?: Environment;
  flags?: ExtraFlags;
  /** Sees a line of output. Returns the text to show for it, or null to show nothing. */
  line?(text: string): string | null;
  /** Empty if its runners did not run. */
  collect(): Report[];
}

/** Names are stored and compared, so a token in one is masked here, the same way in every run. */
export function testResult(suite: string, reportedNames: string[], status: TestResult['status']): TestResult {
  const names = reportedNames.map(maskShapesDistinctly);
  return { id: [suite, ...names].join(' › '), title: names.at(-1) ?? suite, suite, status };
}

/** A test file's path from the workspace, which is the same in a copy of it. */
export const suiteOf = ({ root, cwd }: TestRun, file: string): string =>
  relativePath(root, isAbsolute(file) ? file : join(cwd, file));

/** For a package or class, which two projects of one workspace may both have. */
export const inFolder = ({ check }: TestRun, name: string): string => posix.join(check.folder, name);

/** The variable `name`, with `value` after what the user has set it to. */
export const appended = ({ environment }: TestRun, name: string, value: string): Record<string, string> => ({
  [name]: [environment[name], value].filter(Boolean).join(' '),
});

/** The reports of a runner whose names are read from what it prints. That needs no flag, so it works through any script. */
export class TextReports {
  private readonly reports: Report[] = [];
  private open: Report | null = null;
  private lacksNames = false;

  get isOpen(): boolean {
    return this.open !== null;
  }

  begin(): void {
    this.open = { tests: [], whole: false };
    this.reports.push(this.open);
  }

  add(test: TestResult): void {
    this.open?.tests.push(test);
  }

  /** `passedCount` is from the runner's own summary, if that has one. */
  end(passedCount: number | null): void {
    if (!this.open) return;
    const named = this.open.tests.filter(({ status }) => status === 'passed');
    this.lacksNames ||= passedCount !== null && passedCount !== named.length;
    this.open.whole = true;
    this.open = null;
  }

  /** None if the names do not add up to the summary, as with a reporter that prints dots. Then the exit code is left. */
  all(): Report[] {
    return this.lacksNames ? [] : this.reports;
  }
}
