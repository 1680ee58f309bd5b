import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { appended, type Reader, type TestRun, testResult } from './reader.ts';

const GO_TEST = /\bgo test\b/;
const STATUS: Record<string, TestResult['status']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };

export function go({ check, cwd }: TestRun): Reader {
  const packages = new Map<string, { ended: string | null; tests: Map<string, TestResult['status']> }>();
  // GOFLAGS also changes what `go list` and `go env` print, so it is kept for wrappers such as `make test`.
  const isWrapped = !GO_TEST.test(check.command) && existsSync(join(cwd, 'go.mod'));
  return {
    flags: { after: GO_TEST, add: ['-json', '-count=1'] },
    environment: isWrapped ? appended('GOFLAGS', '-json -count=1') : {},
    line(text) {
      const event = /^\{"(Time|ImportPath|Action)":/.test(text) ? parsed(text) : null;
      if (!event?.Action) return text;
      if (event.Package) {
        const known = packages.get(event.Package) ?? { ended: null, tests: new Map() };
        packages.set(event.Package, known);
        // A test that starts and never ends was running when the binary died.
        if (event.Test && (event.Action === 'run' || event.Action in STATUS))
          known.tests.set(event.Test, STATUS[event.Action] ?? 'failed');
        else if (event.Action in STATUS) known.ended = event.Action;
      }
      return event.Output && !/^=== (RUN|PAUSE|CONT|NAME)/.test(event.Output) ? event.Output.replace(/\n$/, '') : null;
    },
    collect: () =>
      [...packages].map(([name, { ended, tests }]) => {
        const results = [...tests].map(([test, status]) => testResult(name, test.split('/'), status));
        const isBroken = ended === 'fail' && !results.some(({ status }) => status === 'failed');
        return { tests: isBroken ? [...results, testResult(name, [], 'broken')] : results, whole: ended !== null };
      }),
  };
}

function parsed(text: string): Partial<Record<'Action' | 'Package' | 'Test' | 'Output', string>> | null {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
