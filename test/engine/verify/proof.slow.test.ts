import { expect, test } from 'vitest';
import { BROKEN, CALC, header, manifest, SUB, SUBTRACTS, TESTS, testOf } from '../../rig/calculator.ts';
import { ADDS_SUB, proving, writes } from '../../rig/proving.ts';

const withSub = (...checks) => ({ ...ADDS_SUB, 'test/sub.test.js': header('sub') + testOf('subtracts', ...checks) });
const lazily = (check) => `import { test } from 'node:test';\ntest('loads', async () => { ${check}; });\n`;

async function proofOf(write, contents) {
  const project = proving([writes(write)], contents);
  await project.exits(0);
  return Object.assign(project, { proof: project.status().tasks[0].proof });
}

test('a new function with a real test is proven in two runs of that file alone', async () => {
  const project = await proofOf(ADDS_SUB);
  expect(project.proof).toEqual({ result: 'tested', detail: '1 test fails without this change' });
  expect([project.roles(), project.flags(), project.proofRuns()]).toEqual([['implement'], [], 2]);
  const [, inCopies] = project.everythingSaved().split('# In a temporary copy, with the work as it is:');
  expect(inCopies).toContain('subtracts');
  expect(inCopies.split('\n{')[0]).not.toContain('multiplies');
  expect(project.sessions()[0].prompt).toContain('add a test that fails without your change');
});

test.each([
  [
    'a mended function',
    {
      'src/calc.js': CALC.replace('a + b', 'Number(a) + b'),
      'test/calc.test.js': TESTS + testOf('reads text', "assert.equal(add('1', 2), 3)"),
    },
  ],
  [
    'a new constant',
    {
      'src/limits.js': 'export const MAX = 5;\n',
      'test/limits.test.js': header('MAX', 'limits') + testOf('is five', 'assert.equal(MAX, 5)'),
    },
  ],
])('%s is proven', async (_, write) => {
  expect((await proofOf(write)).proof.result).toBe('tested');
});

test.each([
  ['no test', { 'src/calc.js': CALC + SUB }, 'no test was added or changed'],
  ['a test that only calls it', withSub('sub(3, 2)'), 'its tests also pass when the new code does nothing'],
  [
    'a test that only loads it as it runs',
    { 'src/sub.js': SUB, 'test/sub.test.js': lazily("(await import('../src/sub.js')).sub(3, 2)") },
    'its tests also pass when the new code does nothing',
  ],
  [
    'an empty function, and a test that only calls it',
    { ...withSub('sub(3, 2)'), 'src/calc.js': `${CALC}export function sub() {}\n` },
    'its tests also pass when the new code does nothing',
  ],
  [
    'a test of something else',
    { 'src/calc.js': CALC + SUB, 'test/more.test.js': header() + testOf('adds zero', 'assert.equal(add(0, 1), 1)') },
    'its tests also pass on the old code',
  ],
])('code with %s goes back once at no cost, and is then flagged', async (_, write, detail) => {
  const project = await proofOf(write);
  expect(project.proof).toEqual({ result: 'unproven', detail });
  expect([project.roles(), project.flags()]).toEqual([['implement', 'implement'], ['unproven']]);
  expect(project.sessions()[1].prompt).toContain(detail);
  expect(project.status()).toMatchObject({ verdict: 'read-first', tasks: [{ attempts: 1 }] });
});

test('NO_TEST spares the second session, and its reason stays with the flag', async () => {
  const project = proving([writes({ 'src/calc.js': CALC + SUB }, 'NO_TEST: it needs a browser\nTASK_COMPLETED')]);
  await project.exits(0);
  expect(project.roles()).toEqual(['implement']);
  expect(project.status().needs).toEqual([
    { kind: 'unproven', task: '1', message: 'no test was added or changed; the agent says: it needs a browser' },
  ]);
});

test('a test that was red before the task is proof, with no run', async () => {
  const project = await proofOf({ 'src/calc.js': CALC }, { files: { 'src/calc.js': BROKEN } });
  expect([project.proof.detail, project.proofRuns()]).toEqual(['1 test was red before this change', 0]);
});

test('a new function that no test notices is named, within six runs', async () => {
  const more = ['half', 'twice', 'thrice'].map((name) => `export const ${name} = (a) => a;\n`).join('');
  const project = await proofOf({ ...ADDS_SUB, 'src/calc.js': CALC + SUB + more });
  expect(project.proof.detail).toBe('1 test fails without this change; no test notices an empty half(), twice()');
  expect(project.proofRuns()).toBe(6);
});

test('a function that only an untouched test notices is not named', async () => {
  const code = `${CALC.replace('a * b', 'product(a, b)')}${SUB}const product = (a, b) => a * b;\n`;
  expect((await proofOf({ ...ADDS_SUB, 'src/calc.js': code })).proof.detail).toBe('1 test fails without this change');
});

test.each([
  ['only tests', { 'test/more.test.js': header() + testOf('adds zero', 'assert.equal(add(0, 1), 1)') }],
  ["only a tool's settings", { 'eslint.config.js': 'export default [];\n' }],
])('a task that changes %s needs no proof', async (_, write) => {
  const project = await proofOf(write);
  expect([project.proof, project.roles()]).toEqual([null, ['implement']]);
});

test('output of a build that the copy cannot make again blames nobody', async () => {
  const write = {
    ...ADDS_SUB,
    'dist/calc.js': CALC + SUB,
    'test/sub.test.js': header('sub').replace('src', 'dist') + SUBTRACTS,
  };
  const project = await proofOf(write, { files: { '.gitignore': 'dist\n' } });
  expect([project.proof.result, project.roles(), project.flags()]).toEqual(['notMeasured', ['implement'], []]);
  expect(project.status().notChecked[0]).toMatch(
    /^Whether a test needs task 1 is unknown, because its tests do not pass in a copy/,
  );
});

test('a linter before the tests does not stand in the way, and the build runs again', async () => {
  const scripts = { build: 'mkdir -p dist && cp src/* dist', test: 'node node_modules/eslint/bin.cjs && node --test' };
  const files = {
    '.gitignore': 'dist\nnode_modules\n',
    'package.json': manifest(scripts),
    'node_modules/eslint/bin.cjs':
      "process.exit(Number(require('fs').readFileSync('src/calc.js', 'utf8').includes('{}')));",
  };
  const write = { ...ADDS_SUB, 'test/sub.test.js': header('sub').replace('src', 'dist') + SUBTRACTS };
  expect((await proofOf(write, { files, settings: { build: {} } })).proof.result).toBe('tested');
});

test("code that the proof has broken cannot reach the user's ignored files", async () => {
  const code = `${CALC}export const isSafe = (folder) => folder !== 'uploads';\nexport const mayKeep = (folder) => folder === 'uploads';\n`;
  const tests = `${header('mayKeep')}import { rmSync } from 'node:fs';\n${testOf('keeps', "if (!mayKeep('uploads')) rmSync('uploads/photo')", "assert.ok(mayKeep('uploads'))")}`;
  const project = await proofOf(
    { 'src/calc.js': code, 'test/keep.test.js': tests },
    { git: true, files: { '.gitignore': 'uploads\n', 'uploads/photo': 'mine' } },
  );
  expect([project.proof.result, project.read('uploads/photo')]).toEqual(['tested', 'mine']);
});
