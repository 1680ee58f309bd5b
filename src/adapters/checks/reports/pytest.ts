import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { readIfThere } from '../../store/text-file.ts';
import { appended, type Reader, suiteOf, type TestRun, testResult } from './reader.ts';
import { attribute, type Element, elements, readJunit } from './xml.ts';

const OWN_REPORT_FLAG = /pytest\b.*--junit-?xml[= ]["']?([^\s"']+)/;

/**
 * A report that the command names wins over ours, and each pytest of a script writes over the one before. So each report
 * is read when pytest announces it. With -q nothing is announced, and the last one is read at the end.
 */
export function pytest(run: TestRun): Reader {
  // Without that plugin, our flag would be an error.
  if ((run.check.script?.text ?? run.check.command).includes('no:junitxml')) return { collect: () => [] };
  const ourReport = join(run.reports, 'pytest.xml');
  const named = OWN_REPORT_FLAG.exec(run.check.script?.text ?? run.check.command)?.[1];
  const usersReport = named && resolve(run.cwd, named);
  const usersReportTime = (): number | undefined =>
    usersReport ? statSync(usersReport, { throwIfNoEntry: false })?.ctimeMs : undefined;
  const timeBefore = usersReportTime();
  /** Null stands for a report that was due and is missing. */
  const texts = new Set<string | null>();
  let hasStarted = false;

  const options = [
    `--junitxml=${quoted(ourReport)} -o junit_family=xunit1`,
    '--continue-on-collection-errors --maxfail=0',
  ];
  return {
    environment: appended('PYTEST_ADDOPTS', options.join(' ')),
    line(text) {
      hasStarted ||= /^=+ test session starts =+$/.test(text);
      const announced = /^-+ generated xml file: (.*) -+$/.exec(text)?.[1];
      if (!announced) return text;
      texts.add(readIfThere(resolve(run.cwd, announced)));
      return null;
    },
    collect() {
      const last = readIfThere(usersReport && usersReportTime() !== timeBefore ? usersReport : ourReport);
      const isReportDue = hasStarted && texts.size === 0;
      if (last !== null || isReportDue) texts.add(last);
      return [...texts].map((text) => readJunit(text, (testCase, status) => resultOf(run, testCase, status)));
    },
  };
}

const quoted = (path: string): string => JSON.stringify(path.replaceAll('\\', '/'));

function resultOf(run: TestRun, testCase: Element, status: TestResult['status']): TestResult {
  const className = attribute(testCase, 'classname');
  const name = attribute(testCase, 'name');
  const file = attribute(testCase, 'file') || `${(className || name).replaceAll('.', '/')}.py`;
  const didNotLoad = attribute(elements(testCase, 'error')[0], 'message') === 'collection failure';
  if (didNotLoad) return testResult(suiteOf(run, file), [], 'broken');
  const module = file.replace(/\.py$/, '').replace(/[\\/]/g, '.');
  const classes = className.startsWith(module) ? className.slice(module.length) : className;
  return testResult(suiteOf(run, file), [...classes.split('.').filter(Boolean), name], status);
}
