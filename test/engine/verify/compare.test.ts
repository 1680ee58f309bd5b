import { expect, test } from 'vitest';
import { compareResults } from '../../../src/engine/verify/compare.ts';
import { baselineOf, exitOf, resultOf } from '../../rig/results.ts';

const ADDS = 'calc.test.js › adds';
const SUBTRACTS = 'calc.test.js › subtracts';
const GREEN = baselineOf({ [ADDS]: 'passed' });
const ONE_RED = baselineOf({ [ADDS]: 'passed', [SUBTRACTS]: 'failed' });
const STILL_ONE_RED = resultOf({ [ADDS]: 'passed', [SUBTRACTS]: 'failed' });

const compare = (baseline, result, policy = {}) =>
  compareResults(baseline, [result], { words: '', newMayFail: false, oldRedMayStay: true, edited: [], ...policy });

test('a test that passed and now fails is a failure, whatever the task may do', () => {
  const { failure } = compare(GREEN, resultOf({ [ADDS]: 'failed' }, { output: 'why' }), { newMayFail: true });
  expect(failure).toEqual({
    kind: 'TestsFailed',
    check: 'test',
    message: `1 test that passed before now failing (${ADDS})`,
    output: 'why',
  });
});

test('a new red test is a failure that names the permission for it', () => {
  expect(compare(GREEN, STILL_ONE_RED).failure).toMatchObject({
    message: `1 new test failing (${SUBTRACTS})`,
    needs: 'failing-tests',
  });
});

test('the permission is not offered if an old test broke as well', () => {
  const { failure } = compare(GREEN, resultOf({ [ADDS]: 'failed', [SUBTRACTS]: 'failed' }));
  expect(failure.message).toMatch(/passed before now failing.*; 1 new test failing/);
  expect(failure.needs).toBeUndefined();
});

test('with the permission a new red test is expected to fail, and later tasks may leave it so', () => {
  expect(compare(GREEN, STILL_ONE_RED, { newMayFail: true })).toMatchObject({
    failure: null,
    expectedFailures: [SUBTRACTS],
    usedMayFail: true,
  });
  const later = compare({ ...ONE_RED, expectedFailures: [SUBTRACTS] }, STILL_ONE_RED, { oldRedMayStay: false });
  expect(later).toMatchObject({ failure: null, expectedFailures: [SUBTRACTS], usedMayFail: false });
});

test('a test that was red may stay red, unless a setting says otherwise', () => {
  expect(compare(ONE_RED, STILL_ONE_RED)).toMatchObject({ failure: null, expectedFailures: [] });
  expect(compare(ONE_RED, STILL_ONE_RED, { oldRedMayStay: false }).failure.message).toContain(
    'failOnlyOnNewTestFailures is off',
  );
});

test.each(['Fix the subtracts test', 'Make "subtracts" pass', 'Repair calc.test.js'])(
  'a red test must turn green if the task says: %s',
  (words) => expect(compare(ONE_RED, STILL_ONE_RED, { words }).failure.message).toContain('that the task names'),
);

test('a short title that happens to be a word of the task is not named by it', () => {
  expect(compare(ONE_RED, STILL_ONE_RED, { words: 'Add a button that subtracts' }).failure).toBeNull();
});

test('a file that stops loading has broken its tests, and may only be failing to compile', () => {
  const comparison = compare(GREEN, resultOf({ 'calc.test.js': 'broken' }), { newMayFail: true });
  expect(comparison.failure.message).toContain('passed before now failing');
  expect(comparison.mayNotCompile).toBe(true);
});

test('the red tests of a file that did not load before are not new', () => {
  const baseline = baselineOf({ 'calc.test.js': 'broken' }, { expectedFailures: ['calc.test.js'] });
  expect(compare(baseline, STILL_ONE_RED)).toMatchObject({ failure: null, expectedFailures: [SUBTRACTS] });
});

test('an expected failure may not keep untouched tests from running', () => {
  const result = resultOf({ 'new.test.js › divides': 'failed' });
  expect(compare(GREEN, result, { newMayFail: true }).failure.message).toContain(`before it reached ${ADDS}`);
  expect(compare(GREEN, result, { newMayFail: true, edited: ['calc.test.js'] }).failure).toBeNull();
});

test.each([
  { what: 'a build that fails', result: exitOf('build', 2), kind: 'BuildFailed', mayNotCompile: true },
  { what: 'an install that fails', result: exitOf('install', 1), kind: 'BuildFailed', mayNotCompile: false },
  {
    what: 'a timeout',
    result: exitOf('test', null, { outcome: 'timeout' }),
    kind: 'TestsFailed',
    mayNotCompile: false,
  },
  {
    what: 'exit 1 with only green tests',
    result: resultOf({ [ADDS]: 'passed' }, { outcome: 'failed', exitCode: 1 }),
    kind: 'TestsFailed',
    mayNotCompile: true,
  },
  {
    what: 'exit 0 before the report is whole',
    result: exitOf('test', 0, { outcome: 'unreported' }),
    kind: 'TestsTampered',
    mayNotCompile: true,
  },
])('$what is $kind', ({ result, kind, mayNotCompile }) => {
  expect(compare(GREEN, result)).toMatchObject({ failure: { kind }, mayNotCompile });
});
