import { expect, test } from 'vitest';
import { NO_EVIDENCE } from '../../../src/engine/log/evidence.ts';
import { verify } from '../../../src/engine/verify/verify.ts';
import { TESTS } from '../../rig/calculator.ts';
import { baselineOf, changesOf, exitOf, policyOf, recordedRunner, resultOf } from '../../rig/results.ts';

const ADDS = 'test/calc.test.js › adds';
const GREEN = resultOf({ [ADDS]: 'passed' }, { output: 'all well' });
const RED = resultOf({ [ADDS]: 'failed' });
const NEW_TEST = { 'test/sub.test.js': { after: "import { sub } from '../src/sub.js';\ntest('subtracts', sub);" } };
const CHANGED_TEST = { 'test/calc.test.js': { before: TESTS, after: TESTS.replace('5', '6') } };

async function judge(result, { task, settings, files = {}, runs = [], copies } = {}) {
  const base = baselineOf({ [ADDS]: 'passed' });
  const { changes, ...readers } = changesOf(files);
  const runner = recordedRunner({ runs: [[result], ...runs], copies });
  const candidate = { changes, detectedChecks: base.checks, evidence: NO_EVIDENCE };
  const verdict = await verify(base, candidate, policyOf(task, settings), { ...runner, ...readers });
  return { ...verdict.evidence, failure: verdict.failure, next: verdict.baseline, asked: runner.asked };
}

test('a green run passes with no second run, and becomes the next baseline without its output', async () => {
  const { failure, findings, tests, next } = await judge(GREEN);
  expect(failure).toBeNull();
  expect(findings).toEqual([
    {
      stage: 'tests',
      name: 'test',
      result: 'passed',
      detail: '1 passed',
      data: { outcome: 'passed', exitCode: 0, passed: 1, failed: 0, skipped: 0, red: [] },
    },
    { stage: 'oldTests', name: 'Old tests', result: 'passed', detail: 'left alone', data: { changedFiles: [] } },
  ]);
  expect(tests.after).toEqual({ passed: 1, failed: 0, skipped: 0 });
  expect(next.results).toEqual([{ ...GREEN, output: '' }]);
});

test('a test that fails is run once more, and blamed if it fails again', async () => {
  const { failure, findings, asked } = await judge(RED, { runs: [[RED]] });
  expect(failure.kind).toBe('TestsFailed');
  expect(asked.runs).toEqual([['run-test'], ['run-test']]);
  expect(findings).toMatchObject([{ result: 'failed', data: { failed: 1, red: [ADDS] } }]);
});

test('a test that passes the second time is flagged as flaky', async () => {
  expect(await judge(RED, { runs: [[GREEN]] })).toMatchObject({ failure: null, flags: [{ kind: 'flakyTest' }] });
});

test('tests that are meant to fail may break the run, if all else holds without them', async () => {
  const task = 'Write a failing test for sub';
  const { failure, flags, next, asked } = await judge(exitOf('test', 2), { task, files: NEW_TEST, copies: [[GREEN]] });
  expect(failure).toBeNull();
  expect(asked.copies).toEqual([{ 'test/sub.test.js': null }]);
  expect(next.excludedTestFiles).toEqual({ 'test/sub.test.js': null });
  expect(flags).toMatchObject([{ kind: 'inferredPermission' }]);
});

test('without the permission, such tests fail the task, and the failure names it', async () => {
  const broken = exitOf('test', 2);
  const { failure } = await judge(broken, { files: NEW_TEST, runs: [[broken]] });
  expect(failure).toMatchObject({ kind: 'TestsFailed', needs: 'failing-tests' });
});

test('an edited test is replayed in its old form, and a setting says whether its failure blocks', async () => {
  const replay = { files: CHANGED_TEST, copies: [[RED]] };
  const flagged = await judge(GREEN, replay);
  expect(flagged.asked.copies).toEqual([{ 'test/calc.test.js': { blob: 'old test/calc.test.js' } }]);
  expect(flagged).toMatchObject({ failure: null, flags: [{ kind: 'changedTests' }] });
  const blocked = await judge(GREEN, { ...replay, settings: { verification: { changedTests: 'block' } } });
  expect(blocked.failure).toMatchObject({ kind: 'TestsTampered', needs: 'test-changes' });
});

test('a task that may change the tests gets no replay', async () => {
  const { findings } = await judge(GREEN, {
    task: 'Round up <!-- runner allow: test-changes -->',
    files: CHANGED_TEST,
  });
  expect(findings.at(-1)).toMatchObject({ name: 'Old tests', result: 'skipped' });
});
