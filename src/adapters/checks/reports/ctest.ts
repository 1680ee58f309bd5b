import type { TestResult } from '../../../engine/verify/checks.ts';
import { inFolder, type Reader, type TestRun, testResult } from './reader.ts';
import { TextReports } from './text-reports.ts';

const RESULT = /^ *\d+\/\d+ Test +#\d+: (?<name>.+?) \.* *(?<outcome>Passed|\*\*\*.*?) +[\d.]+ sec$/;

export function ctest(run: TestRun): Reader {
  const reports = new TextReports();
  return {
    line(text) {
      const { name, outcome = '' } = RESULT.exec(text)?.groups ?? {};
      if (name && !reports.isOpen) reports.begin();
      if (name) reports.add(testResult(inFolder(run, 'ctest'), [name], statusOf(outcome)));
      if (reports.isOpen && /^(?:\d+% tests passed|No tests were found)/.test(text)) reports.end(null);
      return text;
    },
    collect: () => reports.all(),
  };
}

function statusOf(outcome: string): TestResult['status'] {
  if (outcome === 'Passed') return 'passed';
  return /Skipped|Disabled/.test(outcome) ? 'skipped' : 'failed';
}
