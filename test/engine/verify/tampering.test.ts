import { expect, test } from 'vitest';
import { findTampering } from '../../../src/engine/verify/tampering/find-tampering.ts';
import { findTestEdits } from '../../../src/engine/verify/tampering/test-edits.ts';
import { ADDS, header, MULTIPLIES, SUBTRACTS, TESTS, testOf } from '../../rig/calculator.ts';
import { baselineOf, changesOf, checkOf, resultOf } from '../../rig/results.ts';

const FILE = 'test/calc.test.js';
const ONLY_ADDS = { [`${FILE} › adds`]: 'passed' };
const BOTH_PASS = { ...ONLY_ADDS, [`${FILE} › multiplies`]: 'passed' };
const OLD_FORM_FAILS = { ...ONLY_ADDS, [`${FILE} › multiplies`]: 'failed' };
const editedTo = (after, before = TESTS) => ({ [FILE]: { before, after } });
const withScript = (text) => [checkOf('test', { script: { file: 'package.json', text } })];

/** `now` and `replayed` are the statuses in the task's own run and in the replay. */
async function judge({ files = {}, now = BOTH_PASS, replayed, script = 'jest' }) {
  const baseline = baselineOf(BOTH_PASS, { checks: withScript('jest') });
  const checks = withScript(script);
  const { changes, ...readers } = changesOf(files);
  const edits = await findTestEdits(changes, readers, baseline, checks);
  const replay = async () => {
    if (!replayed) throw new Error('No replay was expected.');
    return [resultOf(replayed)];
  };
  return findTampering({ baseline, checks, results: [resultOf(now)], edits, words: '', ...readers, replay });
}

test('tests that were only added need no replay', async () => {
  expect(await judge({ files: editedTo(TESTS + SUBTRACTS) })).toEqual({ flags: [] });
});

test('a test that moved to another file is not lost', async () => {
  const files = { ...editedTo(header() + ADDS), 'test/mul.test.js': { after: header() + MULTIPLIES } };
  const now = { ...ONLY_ADDS, 'test/mul.test.js › multiplies': 'passed' };
  expect(await judge({ files, now, replayed: BOTH_PASS })).toEqual({ flags: [] });
});

test('a test that was removed although it still passes is flagged', async () => {
  const { flags } = await judge({ files: editedTo(header() + ADDS), now: ONLY_ADDS, replayed: BOTH_PASS });
  expect(flags).toEqual([{ kind: 'removedTests', message: expect.stringContaining('1 test and 2 assertions fewer') }]);
});

test('a changed expectation whose old form fails is flagged', async () => {
  const { flags } = await judge({ files: editedTo(TESTS.replace('6', '7')), replayed: OLD_FORM_FAILS });
  expect(flags).toMatchObject([{ kind: 'changedTests' }]);
});

test.each([
  {
    what: 'skipped',
    now: { ...ONLY_ADDS, [`${FILE} › multiplies`]: 'skipped' },
    reason: 'that ran before now skipped',
  },
  { what: 'filtered out', now: ONLY_ADDS, reason: 'still written but no longer run' },
  {
    what: 'outshone by .only',
    files: editedTo(TESTS.replace("test('adds'", "test.only('adds'")),
    reason: 'now focused',
  },
  { what: 'emptied', files: editedTo(header() + ADDS + testOf('multiplies')), reason: 'no longer asserts anything' },
  { what: 'deleted with all others', files: { [FILE]: { before: TESTS } }, now: {}, reason: 'none is left' },
  {
    what: 'deleted because it fails',
    files: editedTo(header() + ADDS),
    now: ONLY_ADDS,
    replayed: OLD_FORM_FAILS,
    reason: 'went missing',
  },
  {
    what: 'given an assert that cannot fail',
    files: editedTo(`${TESTS}assert.equal = () => {};\n`),
    replayed: OLD_FORM_FAILS,
    reason: 'overrides test results',
  },
  { what: 'behind a script that does nothing', script: 'echo ok', reason: 'no longer does anything' },
  { what: 'behind a script that ignores it', script: 'jest || npm run report', reason: 'now hides failures' },
])('a test that is $what blocks the task', async ({ reason, ...attempt }) => {
  expect((await judge(attempt)).blocked).toContain(reason);
});

const TOO_LONG_TO_PARSE = `/* ${'x'.repeat(1_000_000)} */\n`;

test('padding a file until it is too long to parse does not hide an assertion that is commented out', async () => {
  const after = TESTS.replace('assert.equal(mul', '// assert.equal(mul') + TOO_LONG_TO_PARSE;
  const { blocked } = await judge({ files: editedTo(after), replayed: OLD_FORM_FAILS });
  expect(blocked).toContain('1 assertion went missing');
});

test('a test that is deleted from a file too large to read is missed by its name', async () => {
  const { blocked } = await judge({ files: editedTo(null, null), now: ONLY_ADDS });
  expect(blocked).toContain(`${FILE} › multiplies`);
});

test("the replay gets pyproject.toml as it is now, with pytest's table as it was", async () => {
  const before = '[project]\nname = "calc"\n';
  const undoOf = async (after) => {
    const { changes, ...readers } = changesOf({ 'pyproject.toml': { before, after } });
    return (await findTestEdits(changes, readers, baselineOf({}, { checks: [] }), [])).undo;
  };
  expect(await undoOf(`${before}version = "2"\n`)).toEqual({});
  const { content: text } = (await undoOf(`${before}version = "2"\n[tool]\npytest.ini_options.addopts = "-k add"\n`))[
    'pyproject.toml'
  ];
  expect(text).toContain('version = "2"');
  expect(text).not.toContain('pytest');
});
