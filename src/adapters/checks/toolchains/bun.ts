import type { TestResult } from '../../../engine/verify/checks.ts';
import { type Reader, suiteOf, type TestRun, TextReports, testResult } from '../reports/reader.ts';
import { doTestsMention, type Toolchain } from '../toolchain.ts';

const MANIFEST = /^(bun\.lockb?|bunfig\.toml)$/;

/** Bun's own test runner, for a project that has no test script. */
export const bun: Toolchain = {
  name: 'bun',
  manifest: MANIFEST,
  yieldsTo: ['node', 'make'],
  detect(folder) {
    const isWorkspaceRoot = folder.read('package.json').includes('"workspaces"');
    const usesBun = folder.names.some((name) => MANIFEST.test(name)) && !isWorkspaceRoot;
    const isProject = usesBun || (folder.path === '' && doTestsMention(folder, 'bun:test'));
    return isProject ? [{ stage: 'test', argv: ['bun', 'test'] }] : [];
  },
};

const FILE_STARTS = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/;
/** After many tests, those that did not pass are listed once more. */
const REPETITION_STARTS = /^\d+ tests? (?:skipped|failed|todo):$/;
const STATUS: Record<string, TestResult['status']> = { pass: 'passed', fail: 'failed' };

export function bunReader(run: TestRun): Reader {
  const reports = new TextReports();
  let file: string | null = null;
  let passedCount = 0;
  return {
    // Bun takes these for signs of an agent, and then names only the tests that fail.
    environment: { AGENT: undefined, CLAUDECODE: undefined, REPL_ID: undefined },
    line(text) {
      if (/^bun test v\d/.test(text)) reports.begin();
      if (!reports.isOpen) return text;
      file = REPETITION_STARTS.test(text) ? null : (FILE_STARTS.exec(text)?.[1] ?? file);
      const [, outcome, name] = RESULT.exec(text) ?? [];
      if (file && outcome && name)
        reports.add(testResult(suiteOf(run, file), name.split(' > '), STATUS[outcome] ?? 'skipped'));
      if (file && text === '# Unhandled error between tests') reports.add(testResult(suiteOf(run, file), [], 'broken'));
      passedCount = Number(/^ *(\d+) pass$/.exec(text)?.[1] ?? passedCount);
      if (/^Ran \d+ tests? across \d+ files?\./.test(text)) reports.end(passedCount);
      return text;
    },
    collect: () => reports.all(),
  };
}
