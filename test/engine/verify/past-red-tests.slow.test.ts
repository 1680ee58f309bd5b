import { expect, test } from 'vitest';
import { manifest, testOf } from '../../rig/calculator.ts';
import { calculatorInGit, KNOWN_RED, testFile } from '../../rig/places.ts';

const BREAKS_SECOND = { steps: [{ write: { 'second.js': 'boom(\n' } }] };
const withRed = (files, rules) => calculatorInGit({ files: { ...KNOWN_RED, 'second.js': '1;\n', ...files }, rules });

test.each([
  ['&& in a script', { 'package.json': manifest({ test: 'node --test && node second.js' }) }, []],
  ['posttest', { 'package.json': manifest({ test: 'node --test', posttest: 'node second.js' }) }, []],
  [
    'a line of a recipe',
    { Makefile: '.PHONY: test\ntest:\n\tnode --test\n\tnode second.js\n' },
    ['--test', 'make test'],
  ],
  ['a line of a shell script', { 'run.sh': 'set -e\nnode --test\nnode second.js\n' }, ['--test', 'sh run.sh']],
])('a test that was already red does not hide %s', async (_, files, args) => {
  const project = withRed(files, [BREAKS_SECOND]);
  await project.exits(2, ...args);
  expect(project.halt()).toMatchObject({
    kind: 'TestsFailed',
    reason: expect.stringContaining('a new failure besides its red tests'),
  });
});

test('nor the tests of a second runner', async () => {
  const project = withRed(
    { 'more/b.js': testFile('is second', "assert.equal(fs.readFileSync('second.js', 'utf8'), '1;\\n')") },
    [BREAKS_SECOND],
  );
  await project.exits(2, '--test', 'node --test test/*.js && node --test more/b.js');
  expect(project.halt().reason).toContain('passed before now failing (more/b.js › is second)');
});

test('a later part that failed before blocks nothing, even once the red test is mended, and is named as not checked', async () => {
  const mended = {
    steps: [{ replace: ['src/calc.js', 'a + b', 'b + a + 1 - 1'] }, { write: { 'mended.lua': 'return 1\n' } }],
  };
  const red = { 'test/red.test.js': testFile('waits', "assert.ok(fs.existsSync('mended.lua'))") };
  const project = withRed({ ...red, 'second.js': 'boom(\n' }, [mended]);
  await project.exits(0, '--test', 'node --test && node second.js');
  expect(project.status().notChecked.join('\n')).toMatch(
    /Apart from its red tests, "node --test && node second\.js" also failed/,
  );
});

test('a test sees the variables of the user and CI, and none of the hooks', async () => {
  const dump = testOf(
    'notes',
    "fs.writeFileSync(process.env.HOME + '/env.json', JSON.stringify([process.env, process.execArgv]))",
  );
  const env = { FORCE_COLOR: '1', NODE_OPTIONS: '--no-warnings' };
  const project = calculatorInGit({ files: { 'test/env.test.js': testFile('adds', 'assert.ok(add)') + dump }, env });
  await project.exits(0, '--worktree', '--test', 'NODE_OPTIONS="$NODE_OPTIONS --no-deprecation" node --test');
  const [seen, flags] = JSON.parse(project.read('../env.json'));
  const isOfShellOrRunner = (name) =>
    /^(PWD|OLDPWD|SHLVL|_|NODE_TEST_\w+|AGY_RUNNER_(LANE|PORT|TEST_ROOT|[0-9A-F]{12}))$/.test(name);
  expect(Object.fromEntries(Object.entries(seen).filter(([name]) => !isOfShellOrRunner(name)))).toEqual({
    ...project.env,
    CI: 'true',
    NODE_OPTIONS: '--no-warnings --no-deprecation',
  });
  expect(flags.join()).not.toContain('list-loads');
});
