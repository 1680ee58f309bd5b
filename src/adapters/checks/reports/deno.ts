import type { TestResult } from '../../../engine/verify/checks.ts';
import { type Reader, suiteOf, type TestRun, testResult } from './reader.ts';
import { TextReports } from './text-reports.ts';

const FILE_STARTS = /^running \d+ tests? from (.+)$/;
const FILE_BREAKS = /^Uncaught error from (.+) FAILED$/;
/** With --parallel, each line starts with its file. Steps are indented otherwise. */
const TEST_LINE =
  /^(?:(?<inFile>\.{1,2}[\\/].+?) => )?(?<indent> *)(?<name>.+?) \.\.\.(?: (?<outcome>ok|FAILED|ignored|cancelled)(?: \(.*\))?)?$/;
const TOTALS = /^(?:ok|FAILED) \| (\d+) passed(?: \((\d+) steps?\))? \|/;
const STATUS: Record<string, TestResult['status']> = { ok: 'passed', ignored: 'skipped' };

export function deno(run: TestRun): Reader {
  const reports = new TextReports();
  let file = '';
  let isInOutput = false;
  const openNames: string[] = [];

  const read = (text: string): void => {
    if (/^-+ (?:(?:pre|post)-test )?output -+$/.test(text)) isInOutput = true;
    if (/-+ (?:(?:pre|post)-test )?output end -+$/.test(text)) isInOutput = false;
    const { inFile, indent = '', name, outcome } = TEST_LINE.exec(text)?.groups ?? {};
    const started = FILE_STARTS.exec(text)?.[1];
    const broken = FILE_BREAKS.exec(text)?.[1];
    if ((started ?? broken ?? inFile) && !reports.isOpen) reports.begin();
    if (!reports.isOpen || isInOutput) return;
    file = started ?? inFile ?? file;
    if (broken) reports.add(testResult(suiteOf(run, broken), [], 'broken'));
    if (name) openNames.splice(indent.length / 2, openNames.length, ...name.split(' ... '));
    if (outcome) reports.add(testResult(suiteOf(run, file), [...openNames], STATUS[outcome] ?? 'failed'));
    const [, tests, steps = 0] = TOTALS.exec(text) ?? [];
    if (tests) reports.end(Number(tests) + Number(steps));
  };

  return {
    line(text) {
      read(text);
      return text;
    },
    collect: () => reports.all(),
  };
}
