import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { parseJson } from '../../process/lines.ts';
import { appended, type Reader, type Report, type TestRun, testResult } from '../reports/reader.ts';
import type { Toolchain } from '../toolchain.ts';

export const go: Toolchain = {
  name: 'go',
  manifest: /^go\.mod$/,
  // `./...` stops at a nested module, so each module has checks of its own, in a `go.work` too.
  detect: (folder) =>
    folder.has('go.mod')
      ? [
          { stage: 'build', argv: ['go', 'build', './...'] },
          { stage: 'test', argv: ['go', 'test', './...'] },
          { stage: 'lint', argv: ['go', 'vet', './...'] },
        ]
      : [],
};

/** `-C` must stay the first flag. */
const GO_TEST = /\bgo test\b(?: -C[ =]\S+)?/;
const STATUS: Record<string, TestResult['status']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };
const PROGRESS_LINE = /^=== (RUN|PAUSE|CONT|NAME)/;

/** A line of `go test -json`. */
type GoEvent = Partial<Record<'Action' | 'Package' | 'Test' | 'Output', string>>;

interface PackageRun {
  /** Null until the package has ended. */
  status: TestResult['status'] | null;
  tests: Map<string, TestResult['status']>;
}

export function goReader(testRun: TestRun): Reader {
  const { check, cwd } = testRun;
  const packages = new Map<string, PackageRun>();
  // GOFLAGS also changes what `go list` and `go env` print, so it is used only for wrappers such as `make test`.
  const isWrapped = !GO_TEST.test(check.command) && existsSync(join(cwd, 'go.mod'));
  return {
    flags: { after: GO_TEST, add: ['-json', '-count=1'] },
    environment: isWrapped ? appended(testRun, 'GOFLAGS', '-json -count=1') : {},
    line(text) {
      const event = parseEvent(text);
      if (!event?.Action) return text;
      if (event.Package) {
        const run = packages.get(event.Package) ?? { status: null, tests: new Map() };
        packages.set(event.Package, run);
        applyEvent(run, event);
      }
      return event.Output && !PROGRESS_LINE.test(event.Output) ? event.Output.replace(/\n$/, '') : null;
    },
    collect: () => [...packages].map(([name, run]) => reportOf(name, run)),
  };
}

function parseEvent(text: string): GoEvent | null {
  return /^\{"(Time|ImportPath|Action)":/.test(text) ? (parseJson(text) as GoEvent | null) : null;
}

function applyEvent(run: PackageRun, { Action: action = '', Test: test }: GoEvent): void {
  // A test counts as failed from its start, because one that never ends was running when the binary died.
  const status = test && action === 'run' ? 'failed' : STATUS[action];
  if (!status) return;
  if (test) run.tests.set(test, status);
  else run.status = status;
}

function reportOf(name: string, run: PackageRun): Report {
  const tests = [...run.tests].map(([test, status]) => testResult(name, test.split('/'), status));
  const failedAsAWhole = run.status === 'failed' && !tests.some(({ status }) => status === 'failed');
  if (failedAsAWhole) tests.push(testResult(name, [], 'broken'));
  return { tests, whole: run.status !== null };
}
