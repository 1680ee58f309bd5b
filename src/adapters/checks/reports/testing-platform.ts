import type { TestResult } from '../../../engine/verify/checks.ts';
import { inFolder, type Reader, type TestRun, testResult } from './reader.ts';
import { TextReports } from './text-reports.ts';

const RESULT = /^(passed|failed|skipped)(?: \(canceled\))? (.+?)(?: \((?:\d+(?:ms|[smh]) ?)+\))?$/;
/** The summary's lines are in this order: total, failed, succeeded, skipped. */
const SUCCEEDED = /^ +succeeded: (\d+)$/;

/** .NET's Microsoft.Testing.Platform. Its TRX report needs a package that a project may lack, but its text is built in. */
export function testingPlatform(run: TestRun): Reader {
  const { command, script } = run.check;
  if (!/\bdotnet (?:test|run)\b/.test(script?.text ?? command)) return { collect: () => [] };
  const reports = new TextReports();
  let isInSummary = false;
  return {
    line(text) {
      const [, status, name] = RESULT.exec(text) ?? [];
      if (name && !reports.isOpen) reports.begin();
      if (name) reports.add(testResult(inFolder(run, 'tests'), [name], status as TestResult['status']));
      isInSummary ||= /^\s*Test run summary:/.test(text);
      const succeeded = SUCCEEDED.exec(text)?.[1];
      if (isInSummary && succeeded && reports.isOpen) reports.end(Number(succeeded));
      return text;
    },
    // A test under VSTest may print a line of the same form.
    collect: () => (isInSummary ? reports.all() : []),
  };
}
