import { type EventLog, Parser, type Result } from 'tap-parser';
import type { TestResult } from '../../../engine/verify/checks.ts';
import { suiteOf, type TestRun, testResult } from './reader.ts';

/** A result, with those of the subtest that it closes. A single assertion has none. */
interface Point {
  result: Result;
  inner: Point[] | null;
}

/** What node-tap's runner writes: a subtest for each file, with that file's tests inside. Throws if it is cut short. */
export function fromTap(run: TestRun, text: string): TestResult[] {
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
