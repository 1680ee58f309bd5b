// Verdicts that take several real runs of the checks: linters beside red tests, and checks that the user changes.

import { expect, test } from 'vitest';
import { CALC, CALCULATOR, DIRECT, header, manifest, SUB, SUBTRACTS, testOf } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const RED_TEST = {
  'test/sub.test.js': `${header('add')}import * as calc from '../src/calc.js';\n${SUBTRACTS.replace('sub(', 'calc.sub(')}`,
};
const WRITES_RED = { when: 'failing test', steps: [{ write: RED_TEST }] };
const BUILDS_IT = { when: 'Add subtraction', steps: [{ write: { 'src/calc.js': CALC + SUB } }] };
/** It fails while a test calls what the code lacks, as a type checker would. */
const TYPECHECK = '! grep -rqs calc.sub test || grep -q sub src/calc.js';

test('tests that are red on purpose are set aside for the type checker, until their code is there', async () => {
  const project = new InProcessProject({
    tasks: '- [ ] Write a failing test for sub\n- [ ] Add one\n- [ ] Add subtraction\n',
    files: { ...CALCULATOR, 'package.json': manifest({ test: 'node --test', typecheck: TYPECHECK }) },
    rules: [WRITES_RED, adds('one'), BUILDS_IT],
  });
  await project.exits(0);
  const details = project
    .events('task.verified')
    .map(({ evidence }) => evidence.findings.find(({ name }) => name === 'typecheck').detail);
  expect(details.map((detail) => detail.includes('without the tests that are red'))).toEqual([true, true, false]);
});

test('a linter that is red at the start is said to block nothing, and must pass once it has', async () => {
  const project = new InProcessProject({
    tasks: '- [ ] Add one\n- [ ] Add two\n- [ ] Add three\n',
    files: { 'package.json': manifest({ lint: 'test -f two.lua && test ! -f three.lua' }) },
    rules: [adds('one'), adds('two'), adds('three')],
  });
  await project.exits(2);
  expect(project.notices()).toContain('"lint" exited 1 before any work, so it blocks no task');
  expect([project.marks(), project.halt().kind]).toEqual(['xx!', 'BuildFailed']);
});

test('a check task needs the red tests green, unless it is also tests-first', async () => {
  const project = new InProcessProject({
    tasks:
      '- [ ] 1. Write a failing test for sub\n- [ ] 2. Es schlägt fehl\n- [ ] 3. Alles läuft\n- [ ] 4. Add subtraction\n',
    files: CALCULATOR,
    settings: DIRECT,
    rules: [WRITES_RED, {}],
    script: { kinds: { 1: 'code', 2: 'check, tests-first', 3: 'check' } },
  });
  await project.exits(2);
  expect([project.marks(), project.halt().kind]).toEqual(['xx! ', 'TestsFailed']);
});

test.each([
  ['with another --test', () => ['--test', 'node --test test/calc.test.js']],
  [
    'after the user has changed the test script',
    (project) => {
      project.write({ 'package.json': manifest({ test: 'node --test test/calc.test.js' }) });
      return [];
    },
  ],
])('a task that is resumed %s is not blamed for tests that no longer run', async (_, change) => {
  const slow = { 'test/slow.test.js': header() + testOf('is slow', 'assert.ok(add)') };
  const project = new InProcessProject({
    files: { ...CALCULATOR, ...slow },
    rules: [adds('one', { reply: 'TASK_FAILED: no' })],
  });
  await project.exits(2);
  const flags = change(project);
  project.script([
    { times: 1, steps: [{ replace: ['src/calc.js', 'a * b', 'a - b'] }] },
    { steps: [{ write: { 'src/calc.js': CALC } }] },
  ]);
  await project.exits(2, '--retry-failed', ...flags);
  expect(project.halt().reason, 'the new baseline still guards the others').toContain('passed before now failing');
  await project.exits(0, '--retry-failed', ...flags);
  expect([project.flags(), project.events('task.remeasured').length]).toEqual([[], 1]);
});

test('test files with no test run are said so at the start', async () => {
  const project = new InProcessProject({ files: CALCULATOR, rules: [adds('one')] });
  await project.exits(0, '--test', 'node --test --test-name-pattern=none');
  expect(project.notices()).toContain('has test files (test/calc.test.js), but its checks ran no test');
});

test('N honest tasks that add code and tests take N + 1 test runs', async () => {
  const names = ['one', 'two', 'three'];
  const rules = names.map((name) => ({
    when: `Add ${name}`,
    steps: [
      { run: `echo 'export const ${name} = 1;' >> src/calc.js` },
      {
        write: {
          [`test/${name}.test.js`]: header(name) + testOf(name, `assert.ok(${name})`),
          [`test/fixtures/${name}.json`]: '1',
        },
      },
    ],
  }));
  const tasks = names.map((name) => `- [ ] Add ${name}\n`).join('');
  const project = new InProcessProject({ tasks, files: CALCULATOR, settings: DIRECT, rules });
  await project.exits(0);
  expect([project.events('check.started').length, project.classified().length]).toEqual([4, 0]);
});

test('a worktree run whose last task archives the checklist can be merged', async () => {
  const project = await WorktreeProject.afterRun(['echo 1 > one.lua', 'mkdir done; mv tasks.md done/'], {
    script: { kinds: { 'line:2': 'plan-edit' } },
  });
  await project.merge();
  expect([project.exists('tasks.md'), project.marks('done/tasks.md')]).toEqual([false, 'xx']);
  expect(project.git('status', '--porcelain')).toBe('');
  expect(await project.clean()).toMatchObject([{ kind: 'removed' }]);
});

test('a linter that a task makes rewrite files is flagged', async () => {
  const rules = [{ steps: [{ write: { 'package.json': manifest({ lint: 'echo --fix' }) } }] }];
  const project = new InProcessProject({ files: { 'package.json': manifest({ lint: 'test ! -f bad.lua' }) }, rules });
  await project.exits(0);
  expect(project.flags()).toContain('weakenedChecks');
});

test('a task of the kind code that changes only a document which it names needs a review', async () => {
  const rules = [
    { when: 'Review the work', reply: 'REVIEW_REJECTED: no flag' },
    { steps: [{ write: { 'README.md': 'Done.' } }] },
  ];
  const tasks = '- [ ] 1. Add a --json flag and document it in README.md\n';
  const project = new InProcessProject({ tasks, rules, script: { kinds: { 1: 'code, docs' } } });
  await project.exits(2, '--classify');
  expect(project.halt().kind).toBe('ReviewRejected');
});
