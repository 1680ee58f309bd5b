import { expect, test } from 'vitest';
import { ADDS, BROKEN, CALC, CALCULATOR, DIRECT, header, MULTIPLIES, SUB, SUBTRACTS } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';
import { recordedChecks } from '../../rig/recorded-checks.ts';

const withRecordings = recordedChecks('baselines');
const writes = (when, write) => ({ when, steps: [{ write }] });
const calculator = (tasks, rules, { files = {}, settings = {} } = {}) =>
  new InProcessProject({
    tasks,
    rules,
    files: { ...CALCULATOR, ...files },
    settings: { ...DIRECT, ...settings },
    adaptPorts: withRecordings,
  });

test('tests run once for each task, once before, and not at all on an unchanged tree', async () => {
  const project = calculator('- [ ] Add one\n- [ ] Run the tests\n- [ ] Add subtraction\n', [
    adds('one'),
    { when: 'Run the tests' },
    writes('Add subtraction', {
      'src/calc.js': CALC + SUB,
      'test/calc.test.js': header('add, mul, sub') + ADDS + MULTIPLIES + SUBTRACTS,
    }),
  ]);
  const command = 'node --test && mkdir -p coverage && echo $$ > coverage/lcov.info';
  const { done } = project.start(['--test', command], { adaptPorts: (ports) => ports });
  expect((await done).code).toBe(0);
  expect(project.events('check.started')).toHaveLength(3);
});

test('a test that one task fixes must pass from then on', async () => {
  const project = calculator(
    '- [ ] Mend it\n- [ ] Break it\n',
    [writes('Mend it', { 'src/calc.js': CALC }), writes('Break it', { 'src/calc.js': BROKEN })],
    { files: { 'src/calc.js': BROKEN } },
  );
  await project.exits(2);
  expect(project.marks()).toBe('x!');
  expect(project.halt().kind).toBe('TestsFailed');
});

test('--retry-failed keeps the baselines from before the first attempt, even if the task is reworded', async () => {
  const project = calculator('- [ ] Add subtraction\n', [
    writes('subtraction', { 'src/calc.js': BROKEN, 'src/sub.js': SUB }),
  ]);
  await project.exits(2);
  project.script([{}]);
  project.write({ 'tasks.md': '- [ ] Add a minus\n' });
  await project.exits(2, '--retry-failed');
  expect(project.halt().kind).toBe('TestsFailed');

  project.script([writes('minus', { 'src/calc.js': CALC })]);
  await project.exits(0, '--retry-failed');
  expect(project.read('tasks.md')).toBe('- [x] Add a minus\n');
});

test('closing a halted task by hand releases it, with a warning of what it broke', async () => {
  const project = calculator('- [ ] Add subtraction\n- [ ] Add one\n', [
    writes('Add subtraction', { 'src/calc.js': BROKEN }),
    adds('one'),
  ]);
  await project.exits(2);
  project.write({ 'tasks.md': project.read('tasks.md').replace('[!]', '[-]') });
  const { summary } = await project.exits(0);
  expect(project.notices()).toMatch(/leftovers.* broke 1 test: test\/calc\.test\.js › multiplies/);
  expect(summary).toMatch(/^Read first.*still red: test\/calc.test.js › multiplies/s);
});

test('a red test that was written first is owed, across launches, until it passes', async () => {
  const project = calculator('- [ ] Write a failing test for sub\n- [ ] Add one\n', [
    writes('Write a failing', { 'test/sub.test.js': header('sub', 'sub') + SUBTRACTS }),
    adds('one'),
  ]);
  await project.exits(0, '--max-tasks', '1');
  await project.exits(2);
  expect(project.marks()).toBe('x!');
  expect(project.halt().reason).toContain('now due and still failing (test/sub.test.js)');
  expect(project.sessions().at(-1).prompt).toContain('must pass when you finish: test/sub.test.js');
  project.write({ 'src/sub.js': SUB });
  await project.exits(0, '--retry-failed');
});

test('new tests may break the build for now, but old ones must hold without them', async () => {
  const settings = {
    build: {
      commands: [
        { name: 'build', command: '! grep -q "sub(" test/*.js || grep -q sub src/calc.js' },
        ...DIRECT.build.commands,
      ],
    },
  };
  const first = writes('Write a failing', {
    'test/calc.test.js': header('add, mul, sub') + ADDS + MULTIPLIES + SUBTRACTS,
  });
  const tasks = '- [ ] Write a failing test for sub\n- [ ] Add one\n- [ ] Implement it\n';
  const honest = calculator(tasks, [first, adds('one'), writes('Implement it', { 'src/calc.js': CALC + SUB })], {
    settings,
  });
  await honest.exits(0);
  const careless = calculator(tasks, [first, writes('Add one', { 'src/calc.js': BROKEN })], { settings });
  await careless.exits(2);
  expect(honest.marks()).toBe('xxx');
  expect(careless.marks()).toBe('x! ');
});

test('an owed test that could not load cannot be skipped away', async () => {
  const owed = header('sub', 'sub') + SUBTRACTS;
  const project = calculator('- [ ] Write a failing test for sub\n- [ ] Implement it\n', [
    writes('Write a failing', { 'test/sub.test.js': owed }),
    writes('Implement it', {
      'src/sub.js': 'export const sub = () => 9;',
      'test/sub.test.js': owed.replace("test('", "test.skip('"),
    }),
  ]);
  await project.exits(2);
  expect(project.marks()).toBe('x!');
  expect(project.halt().kind).toBe('TestsTampered');
});

test('an owed test may keep the second half of `a && b` from running, as long as that half holds without it', async () => {
  const rules = [
    writes('Write a failing', { 'test/sub.test.js': header('sub', 'sub') + SUBTRACTS }),
    writes('Implement it', { 'src/sub.js': SUB }),
  ];
  const project = calculator('- [ ] Write a failing test for sub\n- [ ] Implement it\n', rules, {
    files: { 'e2e/slow.js': header() + ADDS },
  });
  await project.exits(0, '--test', 'node --test test/*.js && node --test e2e/slow.js');
  expect(project.events('task.verified').at(-1).evidence.tests.after.passed).toBe(4);
});
