import { delimiter, join } from 'node:path';
import { type EventLog, Parser, type Result } from 'tap-parser';
import * as z from 'zod';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { asset } from '../../process/assets.ts';
import { namesIn } from '../../store/folders.ts';
import { readIfThere } from '../../store/text-file.ts';
import { appended, type Reader, type Report, suiteOf, type TestRun, testResult } from './reader.ts';

const row = z.object({
  file: z.string(),
  names: z.array(z.coerce.string()),
  status: z.enum(['passed', 'failed', 'skipped', 'broken']),
});

const jestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      assertionResults: z.array(
        z.object({ ancestorTitles: z.array(z.string()).default([]), title: z.string(), status: z.string() }),
      ),
    }),
  ),
});

/** turbo and nx would play an old run back in place of a new one, and turbo would drop the hooks' variables. */
const UNCACHED = { TURBO_ENV_MODE: 'loose', TURBO_FORCE: 'true', NX_SKIP_NX_CACHE: 'true' };

/** Variables by which a runner knows that it was started by a tool with a cache, which must be told its real exit code. */
const CACHE_MARKS = 'TURBO_HASH WIREIT_FAILURES LAGE_PACKAGE_NAME MOON_TARGET RUSH_INVOKED_FOLDER';

const PARSERS: Record<string, (run: TestRun, text: string) => TestResult[]> = {
  lines: fromLines,
  jest: fromJest,
  tap: fromTap,
};

const withHooksFirst = (paths: string | undefined): string => [asset('hooks'), paths].filter(Boolean).join(delimiter);

/** node:test, vitest, jest, mocha, AVA, tap, Playwright, unittest, minitest and RSpec, which the files in `../hooks` make report. */
export const hookedReader = (run: TestRun): Reader => ({
  environment: {
    ...appended(run, 'NODE_OPTIONS', `--require ${JSON.stringify(asset('hooks', 'preload.cjs'))}`),
    ...appended(run, 'RUBYOPT', '-ragy_runner_hook'),
    PYTHONPATH: withHooksFirst(run.environment.PYTHONPATH),
    RUBYLIB: withHooksFirst(run.environment.RUBYLIB),
    ...UNCACHED,
    AGY_RUNNER_CACHE_MARKS: CACHE_MARKS,
    AGY_RUNNER_REPORTS: run.reports,
    AGY_RUNNER_SKIP_LINTERS: run.skipsLinters ? '1' : undefined,
    AGY_RUNNER_LOADS: run.listsLoads ? run.reports : undefined,
  },
  collect: () =>
    namesIn(run.reports)
      .filter((name) => name.endsWith('.due'))
      .map((name): Report => {
        const text = readIfThere(join(run.reports, name.slice(0, -'.due'.length))) ?? '';
        const parse = PARSERS[name.split('.').at(-2) ?? ''] ?? fromLines;
        try {
          return { tests: parse(run, text), whole: true };
        } catch {
          return { tests: [], whole: false };
        }
      }),
});

function fromLines(run: TestRun, text: string): TestResult[] {
  const lines = text.trimEnd().split('\n');
  if (lines.pop() !== '"end"') throw new Error('the report is cut short');
  return lines
    .map((line) => row.parse(JSON.parse(line)))
    .map(({ file, names, status }) => testResult(suiteOf(run, file), names, status));
}

function fromJest(run: TestRun, text: string): TestResult[] {
  return jestReport.parse(JSON.parse(text)).testResults.flatMap((file) => {
    const suite = suiteOf(run, file.name);
    const tests = file.assertionResults.map(({ ancestorTitles, title, status }) =>
      testResult(suite, [...ancestorTitles, title], status === 'passed' || status === 'failed' ? status : 'skipped'),
    );
    const isBroken = file.status === 'failed' && !tests.some(({ status }) => status === 'failed');
    return isBroken ? [...tests, testResult(suite, [], 'broken')] : tests;
  });
}

/** A result, with those of the subtest that it closes. A single assertion has none. */
interface Point {
  result: Result;
  inner: Point[] | null;
}

/** What node-tap's runner writes: a subtest for each file, with that file's tests inside. Throws if it is cut short. */
function fromTap(run: TestRun, text: string): TestResult[] {
  const files = pointsOf(Parser.parse(text));
  const planned = Number(/^1\.\.(\d+)/m.exec(text)?.[1]);
  if (files.length !== planned) throw new Error('the report is cut short');
  return files.flatMap(({ result, inner }) => {
    const suite = suiteOf(run, result.name);
    const tests = testsAmong(inner ?? [], suite, []);
    if (!result.ok && !tests.some(({ status }) => status === 'failed'))
      return [...tests, testResult(suite, [], 'broken')];
    return tests.length > 0 ? tests : [testResult(suite, [], statusOf(result))];
  });
}

function pointsOf(events: EventLog): Point[] {
  const points: Point[] = [];
  let inner: Point[] | null = null;
  for (const [type, data] of events) {
    if (type === 'child') inner = pointsOf(data);
    if (type !== 'assert') continue;
    points.push({ result: data, inner });
    inner = null;
  }
  return points;
}

/** A test that is skipped has no subtest, so it looks like an assertion. */
const testsAmong = (points: Point[], suite: string, outer: string[]): TestResult[] =>
  points
    .filter(({ result, inner }) => inner !== null || statusOf(result) === 'skipped')
    .flatMap(({ result, inner }) => {
      const names = [...outer, result.name];
      return [testResult(suite, names, statusOf(result)), ...testsAmong(inner ?? [], suite, names)];
    });

function statusOf({ ok, skip, todo }: Result): TestResult['status'] {
  if (skip || todo) return 'skipped';
  return ok ? 'passed' : 'failed';
}
