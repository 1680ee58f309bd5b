import { expect, test } from 'vitest';
import { CALCULATOR, DIRECT, header, TOKEN, testOf } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';

const VALUE = 'tiger-lily-4711';

test('tests that are named after secrets are compared across launches, and their names are never stored', async () => {
  const named = [
    "test('accepts ' + process.env.DEPLOY_TOKEN, () => assert.equal(mul(2, 3), 6));\n",
    "test('rejects ' + process.env.DEPLOY_TOKEN, () => assert.fail());\n",
    testOf(`rejects ${TOKEN}`, 'assert.fail()'),
  ];
  const project = new InProcessProject({
    files: { ...CALCULATOR, 'test/calc.test.js': header() + named.join('') },
    env: { DEPLOY_TOKEN: VALUE },
    settings: DIRECT,
    rules: [{ steps: [{ replace: ['src/calc.js', 'a * b', 'a * b + 1'] }] }],
  });
  await project.exits(2);
  expect(project.halt().reason).toBe('1 test that passed before now failing (test/calc.test.js › accepts [secret])');

  project.env.DEPLOY_TOKEN = 'rotated-value-0815';
  project.script([{ steps: [{ replace: ['src/calc.js', 'a * b + 1', 'b * a'] }] }]);
  await project.exits(0, '--retry-failed');
  expect(project.flags()).toEqual([]);
  const saved = project.everythingSaved() + project.read('tasks.md');
  for (const secret of [VALUE, 'rotated-value-0815', TOKEN]) expect(saved).not.toContain(secret);
});

test('a large or binary file does not hide a new token, and is not blamed for one that it had before', async () => {
  const padding = 'some rows of data\n'.repeat(250_000);
  const write = { 'new.csv': padding + TOKEN, 'old.bin': `\0 ${TOKEN} more`, 'new.bin': `\0 ${TOKEN}` };
  const project = new InProcessProject({ files: { 'old.bin': `\0 ${TOKEN}` }, rules: [{ steps: [{ write }] }] });
  await project.exits(2);
  expect(project.halt().reason).toBe('secrets: GITHUB_TOKEN in new.bin:1, GITHUB_TOKEN in new.csv:250001');
});
