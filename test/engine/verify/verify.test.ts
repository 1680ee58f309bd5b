import { expect, test } from 'vitest';
import { NO_EVIDENCE } from '../../../src/engine/log/evidence.ts';
import { verify } from '../../../src/engine/verify/verify.ts';
import { baselineOf, changesOf, checkOf, exitOf, policyOf, recordedRunner, resultOf } from '../../rig/results.ts';

const PASSING = { 'calc.test.js › adds': 'passed' };
const GREEN = resultOf(PASSING);
const NO_CHECKS = { base: baselineOf({}, { checks: [], results: [] }), detectedChecks: [], runs: [[]] };
const CLAIMS_DONE = { ...NO_EVIDENCE, flags: [{ kind: 'alreadyDone', message: 'it is there' }] };

async function verdictOn({ task, settings, runs, base = baselineOf(PASSING), ...given }) {
  const { changes, ...readers } = changesOf({ 'sub.js': { after: 'f()' } });
  const candidate = { changes, isSameAsBase: false, detectedChecks: [checkOf()], evidence: NO_EVIDENCE, ...given };
  const runner = recordedRunner({ runs });
  const verdict = await verify(base, candidate, policyOf(task, settings), { ...runner, ...readers });
  return { ...verdict, commandsRun: runner.asked.runs.flat() };
}

test('a candidate that passes gives its evidence and the next baseline', async () => {
  const verdict = await verdictOn({ runs: [[GREEN]] });
  expect(verdict).toMatchObject({ failure: null, needsReview: false, baseline: { results: [GREEN] } });
  expect(verdict.evidence.tests.after.passed).toBe(1);
});

test('the checks are not run again on the tree of the baseline', async () => {
  expect(await verdictOn({ isSameAsBase: true })).toMatchObject({ failure: null, commandsRun: [] });
});

test.each([
  ['cannot trade a test runner for a script', { script: { file: 'Makefile', text: 'true' } }, 'run-test'],
  ['may change how the test runner is started', {}, 'other'],
])('a task %s', async (_, check, command) => {
  const detectedChecks = [checkOf('test', { command: 'other', ...check })];
  expect((await verdictOn({ detectedChecks, runs: [[GREEN]] })).commandsRun).toEqual([command]);
});

test('a check that the project no longer declares still runs, and its failure says so', async () => {
  const { failure } = await verdictOn({ detectedChecks: [], runs: [[exitOf('test', 1)], [exitOf('test', 1)]] });
  expect(failure.message).toContain('no longer declares the check "test"');
  expect(failure.needs).toBe('test-changes');
});

test('the user can take a check away', async () => {
  const verdict = await verdictOn({ settings: { build: { runTests: false } }, detectedChecks: [], runs: [[]] });
  expect(verdict).toMatchObject({ failure: null, commandsRun: [] });
});

test("the task's own command runs after the checks, and must pass", async () => {
  const task = 'Add subtraction <!-- runner verify: e2e -->';
  const { failure, commandsRun } = await verdictOn({ task, runs: [[GREEN], [exitOf('verify', 3)]] });
  expect(commandsRun).toEqual(['run-test', 'e2e']);
  expect(failure).toMatchObject({ kind: 'TestsFailed', message: "the task's verify command (e2e) exited 3" });
});

test('with no checks a task is flagged, or fails if a setting says so', async () => {
  expect((await verdictOn(NO_CHECKS)).evidence.flags).toMatchObject([{ kind: 'noChecks' }]);
  const strict = await verdictOn({ ...NO_CHECKS, settings: { build: { skipWhenNoProject: false } } });
  expect(strict.failure.kind).toBe('BuildFailed');
});

test('a claim that the task was already done needs a review, and gets no retry if the checks fail', async () => {
  expect((await verdictOn({ evidence: CLAIMS_DONE, runs: [[GREEN]] })).needsReview).toBe(true);
  const { failure } = await verdictOn({
    evidence: CLAIMS_DONE,
    runs: [[exitOf('test', null, { outcome: 'timeout' })]],
  });
  expect(failure.final).toBe(true);
});
