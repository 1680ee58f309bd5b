import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseToml } from '../../../engine/text/toml.ts';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { inFolder, type Reader, type Report, type TestRun, TextReports, testResult } from '../reports/reader.ts';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

const isWorkspace = (folder: Folder): boolean => 'workspace' in parseToml(folder.read('Cargo.toml'));

const usesClippy = (folder: Folder): boolean =>
  ['clippy.toml', '.clippy.toml'].some(folder.has) ||
  ['Cargo.toml', 'rust-toolchain.toml'].some((name) => /lints\.clippy|"clippy"/.test(folder.read(name))) ||
  ['src/lib.rs', 'src/main.rs'].some((path) => /^#!\[(?:deny|forbid|warn)\([^)]*clippy::/m.test(folder.read(path)));

export const rust: Toolchain = {
  name: 'rust',
  manifest: /^Cargo\.toml$/,
  detect(folder) {
    if (!folder.has('Cargo.toml') || folder.above.some(isWorkspace)) return [];
    const scope = isWorkspace(folder) ? ['--workspace'] : [];
    const checks = (['build', 'test'] as const).map(
      (stage): CheckDraft => ({ stage, argv: ['cargo', stage, ...scope] }),
    );
    return usesClippy(folder) ? [...checks, { stage: 'lint', argv: ['cargo', 'clippy', ...scope] }] : checks;
  },
};

const BINARY_STARTS = /^\s+Running (?:unittests )?(?<source>\S+) \(.*[\\/](?<name>\w+)-\w+(?:\.exe)?\)$/;
const DOC_TESTS_START = /^\s+Doc-tests (?<name>\S+)$/;
const LIST_STARTS = /^running \d+ tests?$/;
const RESULT = /^test (?<name>.+?)(?: - should panic)? \.\.\. (?<outcome>ok|FAILED|ignored)\b/;
const TOTALS = /^test result: \w+\. (?<passed>\d+) passed; (?<failed>\d+) failed; (?<ignored>\d+) ignored/;
const STATUS: Record<string, TestResult['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

/** Stable cargo has only its text. Captured output can imitate a result line, so reading stops at `failures:`. */
export function cargoReader(run: TestRun): Reader {
  const reports: Report[] = [];
  let target: string | null = null;
  let isListingResults = false;
  /** With -q there are no names, and only the exit code is left. */
  let isQuiet = false;

  const read = (text: string): void => {
    target = targetStartedBy(text) ?? target;
    if (LIST_STARTS.test(text) && (target !== null || reports.length === 0)) {
      isQuiet = target === null;
      isListingResults = true;
      reports.push({ tests: [], whole: false });
    }
    if (text === 'failures:') isListingResults = false;
    const report = reports.at(-1);
    if (!report) return;

    const { name, outcome = '' } = RESULT.exec(text)?.groups ?? {};
    if (isListingResults && name !== undefined) {
      const names = name.replace(/ ?\(line \d+\)/, '').split('::');
      report.tests.push(testResult(inFolder(run, target ?? ''), names, STATUS[outcome] ?? 'failed'));
    }
    const totals = TOTALS.exec(text)?.groups;
    if (totals) {
      report.whole = report.tests.length === Number(totals.passed) + Number(totals.failed) + Number(totals.ignored);
      isListingResults = false;
    }
  };

  const goesOnAfterFailure = run.check.command.includes('--no-fail-fast');
  return {
    flags: goesOnAfterFailure ? undefined : { after: /\bcargo test\b/, add: ['--no-fail-fast'] },
    line(text) {
      read(text);
      return text;
    },
    collect: () => (isQuiet ? [] : reports),
  };
}

const NEXTEST_STARTS = /^ +Starting \d+ tests? across \d+ binar/;
const NEXTEST_RESULT =
  /^ *(?:TRY \d+ )?(?<outcome>[A-Z][A-Z+ -]*[A-Z]) \[[^\]]*\] (?:\([^)]*\) +)?(?<binary>\S+) +(?<name>\S.*)$/;
const NEXTEST_SUMMARY = /^ +Summary \[[^\]]*\] [\d/]+ tests? run: (?<passed>\d+) passed/;
const NOT_AN_OUTCOME = /^(?:START|RETRY|DELAY|SLOW|TERMINATING|TRMNTG|SETUP.*)$/;
const NEXTEST_STATUS: Record<string, TestResult['status']> = { PASS: 'passed', LEAK: 'passed', SKIP: 'skipped' };

/** It is told to list every test, the filtered ones as skipped, and to print what the tests printed only after that. */
export function nextestReader(run: TestRun): Reader {
  const { command, script } = run.check;
  const mayRun = /nextest/.test(`${command} ${script?.text}`) || existsSync(join(run.cwd, 'Cargo.toml'));
  const isPlainCargo = /^cargo test\b[^&;|]*$/.test(command);
  const reports = new TextReports();
  /** By binary and name. A later try takes the place of an earlier one. */
  const results = new Map<string, TestResult>();

  const read = (text: string): void => {
    if (NEXTEST_STARTS.test(text) && !reports.isOpen) reports.begin();
    if (!reports.isOpen) return;
    const { outcome, binary = '', name = '' } = NEXTEST_RESULT.exec(text)?.groups ?? {};
    if (outcome !== undefined && !NOT_AN_OUTCOME.test(outcome)) {
      const status = NEXTEST_STATUS[outcome] ?? 'failed';
      results.set(`${binary} ${name}`, testResult(inFolder(run, binary), name.split('::'), status));
    }
    const passed = NEXTEST_SUMMARY.exec(text)?.groups?.passed;
    if (passed === undefined) return;
    for (const result of results.values()) reports.add(result);
    results.clear();
    reports.end(Number(passed));
  };

  const output = { NEXTEST_STATUS_LEVEL: 'all', NEXTEST_FAILURE_OUTPUT: 'final', NEXTEST_SUCCESS_OUTPUT: 'never' };
  return {
    environment: mayRun && !isPlainCargo ? output : undefined,
    flags: /-fail-fast|--max-fail|--n?ff\b/.test(command)
      ? undefined
      : { after: /\bcargo nextest r(?:un)?\b/, add: ['--no-fail-fast'] },
    line(text) {
      read(text);
      return text;
    },
    collect: () => reports.all(),
  };
}

function targetStartedBy(text: string): string | null {
  const binary = BINARY_STARTS.exec(text)?.groups;
  if (binary) return `${binary.name}/${binary.source?.replaceAll('\\', '/')}`;
  const docTests = DOC_TESTS_START.exec(text)?.groups;
  return docTests ? `${docTests.name} (doc)` : null;
}
