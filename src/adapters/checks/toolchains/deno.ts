import { parse } from 'jsonc-parser';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { type Reader, suiteOf, type TestRun, TextReports, testResult } from '../reports/reader.ts';
import { type CheckDraft, doTestsMention, type Folder, type Toolchain } from '../toolchain.ts';

interface Config {
  tasks?: Record<string, string | { command?: string }>;
  lint?: object;
  workspace?: unknown;
}

const configFileOf = (folder: Folder): string | undefined => ['deno.json', 'deno.jsonc'].find(folder.has);
const configOf = (folder: Folder): Config => parse(folder.read(configFileOf(folder) ?? '')) ?? {};

function taskOf(folder: Folder, name: string): string | undefined {
  const task = configOf(folder).tasks?.[name];
  return typeof task === 'string' ? task : task?.command;
}

export const deno: Toolchain = {
  name: 'deno',
  manifest: /^deno\.jsonc?$/,
  yieldsTo: ['node', 'make'],
  detect(folder) {
    // A package of an npm project may have a deno.json only to be published.
    const isCoveredFromAbove = folder.above.some((above) => configFileOf(above) || above.has('package.json'));
    const isProject = configFileOf(folder) !== undefined || (folder.path === '' && doTestsMention(folder, 'Deno.test'));
    if (isCoveredFromAbove || !isProject) return [];
    const task = taskOf(folder, 'test');
    const hasUsableTask = task !== undefined && !task.includes('--watch');
    const checks: CheckDraft[] = [];
    if (taskOf(folder, 'build')) checks.push({ stage: 'build', argv: ['deno', 'task', 'build'] });
    if (hasUsableTask) checks.push({ stage: 'test', argv: ['deno', 'task', 'test'] });
    else {
      // Types are checked apart, so that a type error that was there before does not keep the tests from running.
      checks.push({ stage: 'test', argv: ['deno', 'test', '--allow-all', '--no-check'] });
      checks.push({ stage: 'lint', name: 'typecheck', argv: ['deno', 'check', '.'] });
    }
    if (configOf(folder).lint) checks.push({ stage: 'lint', argv: ['deno', 'lint'] });
    return checks;
  },

  scriptOf(command, folder) {
    const file = configFileOf(folder);
    const text = taskOf(folder, /^deno task (\S+)$/.exec(command)?.[1] ?? '');
    return file && text !== undefined ? { file, text } : undefined;
  },
};

const FILE_STARTS = /^running \d+ tests? from (.+)$/;
const FILE_BREAKS = /^Uncaught error from (.+) FAILED$/;
/** With --parallel, each line starts with its file. Steps are indented otherwise. */
const TEST_LINE =
  /^(?:(?<inFile>\.{1,2}[\\/].+?) => )?(?<indent> *)(?<name>.+?) \.\.\.(?: (?<outcome>ok|FAILED|ignored|cancelled)(?: \(.*\))?)?$/;
const TOTALS = /^(?:ok|FAILED) \| (\d+) passed(?: \((\d+) steps?\))? \|/;
const STATUS: Record<string, TestResult['status']> = { ok: 'passed', ignored: 'skipped' };

export function denoReader(run: TestRun): Reader {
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
