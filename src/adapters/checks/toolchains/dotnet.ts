import { join } from 'node:path';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { namesIn } from '../../store/folders.ts';
import { readIfThere } from '../../store/text-file.ts';
import { inFolder, type Reader, type Report, type TestRun, TextReports, testResult } from '../reports/reader.ts';
import { attribute, type Element, elements, readXml } from '../reports/xml.ts';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

const TEST_PROJECT = /Test\.Sdk|IsTestProject|MSTest|xunit|NUnit|TUnit|Testing\.Platform/i;

const solutionIn = (folder: Folder): string | undefined => folder.names.find((name) => /\.slnx?$/.test(name));

export const dotnet: Toolchain = {
  name: 'dotnet',
  manifest: /\.(slnx?|\w\wproj)$/,
  detect(folder, { workspace: { solutionFile } }) {
    const isCoveredFromAbove = solutionFile === null ? folder.above.some(solutionIn) : folder.path !== '';
    if (isCoveredFromAbove) return [];
    const project = folder.names.find((name) => /\.(cs|fs|vb)proj$/.test(name));
    const file = solutionFile ?? solutionIn(folder) ?? project;
    if (file === undefined) return [];
    const checks: CheckDraft[] = [{ stage: 'build', argv: ['dotnet', 'build', file] }];
    const mayHaveTests = file !== project || TEST_PROJECT.test(folder.read(file));
    if (mayHaveTests) checks.push({ stage: 'test', argv: testCommand(folder, file) });
    return checks;
  },
};

function testCommand(folder: Folder, file: string): string[] {
  const usual = ['dotnet', 'test', file, '--no-build'];
  const namingEachTest = ['--output', 'Detailed', '--no-ansi', '--no-progress'];
  const globalJson = [folder, ...folder.above].find((each) => each.has('global.json'))?.read('global.json') ?? '';
  if (globalJson.includes('"Microsoft.Testing.Platform"')) {
    return [
      'dotnet',
      'test',
      /\.slnx?$/.test(file) ? '--solution' : '--project',
      file,
      '--no-build',
      ...namingEachTest,
    ];
  }
  // Before .NET 10, the platform is run through MSBuild, which hides its output unless it is told not to.
  const isRunByMsBuild = [file, 'Directory.Build.props'].some((name) =>
    /<TestingPlatformDotnetTestSupport>\s*true/i.test(folder.read(name)),
  );
  return isRunByMsBuild ? [...usual, '-p:TestingPlatformCaptureOutput=false', '--', ...namingEachTest] : usual;
}

const STATUS: Record<string, TestResult['status']> = {
  Passed: 'passed',
  NotExecuted: 'skipped',
  Inconclusive: 'skipped',
};

export const dotnetReader = ({ reports }: TestRun): Reader => ({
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

const RESULT = /^(passed|failed|skipped)(?: \(canceled\))? (.+?)(?: \((?:\d+(?:ms|[smh]) ?)+\))?$/;
/** The summary's lines are in this order: total, failed, succeeded, skipped. */
const SUCCEEDED = /^ +succeeded: (\d+)$/;

/** .NET's Microsoft.Testing.Platform. Its TRX report needs a package that a project may lack, but its text is built in. */
export function testingPlatformReader(run: TestRun): Reader {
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
