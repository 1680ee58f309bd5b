import type { TestResult } from '../../../engine/verify/checks.ts';
import type { Report } from './reader.ts';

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
