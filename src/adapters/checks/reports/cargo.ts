import { inFolder, type Reader, type Report, type TestRun, testResult } from './reader.ts';

const STATUS = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' } as const;

/** Stable cargo has only its text. Captured output can imitate a result line, so reading stops at `failures:`. */
export function cargo(run: TestRun): Reader {
  const reports: Report[] = [];
  let target: string | null = null;
  let listing = false;
  let quiet = false;
  return {
    flags: /--no-fail-fast/.test(run.check.command) ? undefined : { after: /\bcargo test\b/, add: ['--no-fail-fast'] },
    line(text) {
      const report = reports.at(-1);
      const started = /^\s+(?:Running (?:unittests )?(\S+) \(.*[\\/](\w+)-\w+(?:\.exe)?\)|Doc-tests (\S+))$/.exec(text);
      const result = listing ? /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/.exec(text) : null;
      const totals = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored/.exec(text);
      if (started) target = started[3] ? `${started[3]} (doc)` : `${started[2]}/${started[1]?.replaceAll('\\', '/')}`;
      else if (/^running \d+ tests?$/.test(text) && (target !== null || reports.length === 0)) {
        // With -q there are no names, and only the exit code is left.
        quiet = target === null;
        listing = true;
        reports.push({ tests: [], whole: false });
      } else if (text === 'failures:') listing = false;
      else if (result && report) {
        const [, name = '', outcome] = result;
        report.tests.push(
          testResult(
            inFolder(run, target ?? ''),
            name.replace(/ ?\(line \d+\)/, '').split('::'),
            STATUS[outcome as keyof typeof STATUS],
          ),
        );
      } else if (totals && report) {
        report.whole = report.tests.length === Number(totals[1]) + Number(totals[2]) + Number(totals[3]);
        listing = false;
      }
      return text;
    },
    collect: () => (quiet ? [] : reports),
  };
}
