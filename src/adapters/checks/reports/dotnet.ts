import { join } from 'node:path';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { namesIn } from '../../store/folders.ts';
import { readIfThere } from '../../store/text-file.ts';
import { type Reader, type Report, type TestRun, testResult } from './reader.ts';
import { attribute, type Element, elements, readXml } from './xml.ts';

const STATUS: Record<string, TestResult['status']> = {
  Passed: 'passed',
  NotExecuted: 'skipped',
  Inconclusive: 'skipped',
};

export const dotnet = ({ reports }: TestRun): Reader => ({
  environment: { VSTestLogger: 'trx', VSTestResultsDirectory: reports },
  collect: () =>
    namesIn(reports)
      .filter((name) => name.endsWith('.trx'))
      .map((name) => readXml(readIfThere(join(reports, name)), fromTrx)),
});

function fromTrx(document: Element): Report {
  const classes = new Map(
    elements(document, 'UnitTest').map((test) => [
      attribute(test, 'id'),
      attribute(elements(test, 'TestMethod')[0], 'className'),
    ]),
  );
  const tests = elements(document, 'UnitTestResult').map((result) => {
    const className = classes.get(attribute(result, 'testId'))?.split(',')[0] ?? '';
    const status = STATUS[attribute(result, 'outcome')] ?? 'failed';
    return testResult(className, [attribute(result, 'testName').replace(`${className}.`, '')], status);
  });
  // An aborted run counts no failure, yet its summary says Failed.
  const finished = /^(Completed|Passed)$/.test(attribute(elements(document, 'ResultSummary')[0], 'outcome'));
  const aborted = elements(document, 'RunInfo').some((info) => /aborted/i.test(JSON.stringify(info)));
  return { tests, whole: !aborted && (finished || tests.some(({ status }) => status === 'failed')) };
}
