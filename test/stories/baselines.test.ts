import { expect, test } from 'vitest';
import {
  ADDS,
  BROKEN,
  CALC,
  CALCULATOR,
  DIRECT,
  header,
  MULTIPLIES,
  manifest,
  SUB,
  SUBTRACTS,
  TESTS,
  TOKEN,
  testOf,
} from '../rig/calculator.ts';
import { adds, MODES, Project } from '../rig/project.ts';

const writes = (when, write) => ({ when, steps: [{ write }] });
const calculator = (tasks, rules, { files = {}, settings = {} } = {}) =>
  new Project({ tasks, rules, files: { ...CALCULATOR, ...files }, settings: { ...DIRECT, ...settings } });

test('tests run once for each task, once before, and not at all on an unchanged tree', async () => {
  const project = calculator('- [ ] Add one\n- [ ] Run the tests\n- [ ] Add subtraction\n', [
    adds('one'),
    { when: 'Run the tests', steps: [{ write: { 'coverage/lcov.info': 'by the agent' } }] },
    writes('Add subtraction', {
      'src/calc.js': CALC + SUB,
      'test/calc.test.js': header('add, mul, sub') + ADDS + MULTIPLIES + SUBTRACTS,
    }),
  ]);
  await project.exits(0, '--one-shot', '--test', 'node --test && mkdir -p coverage && echo $$ > coverage/lcov.info');
  expect(project.events('check.started')).toHaveLength(3);
});

test('a test that one task fixes must pass from then on', async () => {
  const project = calculator(
    '- [ ] Mend it\n- [ ] Break it\n',
    [writes('Mend it', { 'src/calc.js': CALC }), writes('Break it', { 'src/calc.js': BROKEN })],
    { files: { 'src/calc.js': BROKEN } },
  );
  await project.exits(2, '--one-shot');
  expect([project.marks(), project.halt().kind]).toEqual(['x!', 'TestsFailed']);
});

test('--retry-failed keeps the baselines from before the first attempt, even if the task is reworded', async () => {
  const project = calculator('- [ ] Add subtraction\n', [
    writes('subtraction', { 'src/calc.js': BROKEN, 'src/sub.js': SUB }),
  ]);
  await project.exits(2, '--one-shot');
  project.script([{}]);
  project.write({ 'tasks.md': '- [ ] Add a minus\n' });
  await project.exits(2, '--one-shot', '--retry-failed');
  expect(project.halt().kind).toBe('TestsFailed');

  project.script([writes('minus', { 'src/calc.js': CALC })]);
  await project.exits(0, '--one-shot', '--retry-failed');
  expect(project.read('tasks.md')).toBe('- [x] Add a minus\n');
});

test('closing a halted task by hand releases it, with a warning of what it broke', async () => {
  const project = calculator('- [ ] Add subtraction\n- [ ] Add one\n', [
    writes('Add subtraction', { 'src/calc.js': BROKEN }),
    adds('one'),
  ]);
  await project.exits(2, '--one-shot');
  project.write({ 'tasks.md': project.read('tasks.md').replace('[!]', '[-]') });
  const { stdout } = await project.exits(0, '--one-shot');
  expect(stdout).toMatch(/leftovers.* broke 1 test: test\/calc\.test\.js › multiplies/);
  expect(stdout).toContain('Still red: test/calc.test.js › multiplies');
});

test('a red test that was written first is owed, across launches, until it passes', async () => {
  const project = calculator('- [ ] Write a failing test for sub\n- [ ] Add one\n', [
    writes('Write a failing', { 'test/sub.test.js': header('sub', 'sub') + SUBTRACTS }),
    adds('one'),
  ]);
  await project.exits(0, '--one-shot', '--max-tasks', '1');
  await project.exits(2, '--one-shot');
  expect([project.marks(), project.halt().reason]).toEqual([
    'xx',
    expect.stringContaining('still red: test/sub.test.js'),
  ]);
  project.write({ 'src/sub.js': SUB });
  await project.exits(0, '--one-shot');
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
  await honest.exits(0, '--one-shot');
  const careless = calculator(tasks, [first, writes('Add one', { 'src/calc.js': BROKEN })], { settings });
  await careless.exits(2, '--one-shot');
  expect([honest.marks(), careless.marks()]).toEqual(['xxx', 'x! ']);
});

test.each([
  [
    'verification.changedTests: block',
    { verification: { changedTests: 'block' } },
    { 'src/calc.js': BROKEN, 'test/calc.test.js': TESTS.replace('3), 6', '3), 7') },
    'TestsTampered',
  ],
  [
    'failOnlyOnNewTestFailures: false',
    { build: { ...DIRECT.build, failOnlyOnNewTestFailures: false } },
    { 'a.lua': 'x' },
    'TestsFailed',
  ],
  ['a gate set to block', { gates: { auth: 'block' } }, { 'src/auth.lua': 'x' }, 'RiskGate'],
  ['forbiddenPaths', { gates: { forbiddenPaths: ['infra/'] } }, { 'infra/main.tf': 'x' }, 'RiskGate'],
  ['includePatterns', { workspace: { includePatterns: ['src/**'] } }, { 'a.lua': 'x' }, 'NoChanges'],
  ['excludePatterns', { workspace: { excludePatterns: ['**/gen/**'] } }, { 'src/gen/a.lua': 'x' }, 'NoChanges'],
  ['ignoredPathFragments', { verification: { ignoredPathFragments: ['/tmp/'] } }, { 'tmp/a.lua': 'x' }, 'NoChanges'],
  ['sourceExtensions', { verification: { sourceExtensions: ['.js'] } }, { 'a.lua': 'x' }, 'NoMeaningfulChanges'],
  [
    'skipWhenNoProject: false',
    { build: { skipWhenNoProject: false, runTests: false } },
    { 'a.lua': 'x' },
    'BuildFailed',
  ],
])('%s blocks what would otherwise pass', async (_, settings, write, kind) => {
  const project = calculator('- [ ] Do it\n', [writes('Do it', write)], {
    settings,
    files: { 'test/red.test.js': header() + testOf('red', 'assert.fail()') },
  });
  await project.exits(2, '--one-shot');
  expect(project.halt().kind).toBe(kind);
});

test('the marker, the meaningful change and the checks can each be turned off, and the report says so', async () => {
  const settings = { verification: { requireCompletionMarker: false, requireMeaningfulDiff: false } };
  const project = calculator(
    '- [ ] Do it\n',
    [{ steps: [{ write: { 'src/calc.js': `// x\n${BROKEN}` } }], reply: 'Done.' }],
    { settings, files: { 'src/calc.js': BROKEN } },
  );
  const { stdout } = await project.exits(0, '--one-shot', '--no-build-validation');
  for (const text of [stdout, project.report()]) expect(text).toContain('Build validation was off');
  expect(project.events('check.started')).toEqual([]);
});

test('a project gets its checks from the task that creates them, with an install when dependencies are missing', async () => {
  const project = new Project({
    tasks: '- [ ] Add one\n- [ ] Start the project\n- [ ] Add two\n',
    files: { '../dep/package.json': '{"name":"dep","version":"1.0.0"}' },
    rules: [
      adds('one'),
      adds('two'),
      writes('Start the', {
        ...CALCULATOR,
        'package.json': manifest(undefined, { dependencies: { dep: 'file:../dep' } }),
      }),
    ],
    env: { npm_config_offline: 'true' },
  });
  await project.exits(0, '--one-shot');
  expect(project.events('check.started').map(({ name }) => name)).toEqual(['install', 'test', 'test']);
  expect(project.flags()).toEqual(['noChecks', 'newDependency']);
  expect(project.notices()).toContain('No build or test command was found');
});

test.each(MODES)("in %s mode a secret's value reaches no prompt, log or report", async (_, mode) => {
  const aws = 'q7Lm2'.repeat(8);
  const leak = {
    steps: [
      { write: { 'key.lua': `a = "${TOKEN}"\nAWS_SECRET_ACCESS_KEY = "${aws}"\n` } },
      { run: 'cat key.lua; echo $PASSED_TOKEN' },
    ],
    reply: `I used ${TOKEN}\n\nTASK_COMPLETED`,
  };
  const project = new Project({
    rules: [leak],
    env: { PASSED_TOKEN: 'hunter2hunter2' },
    settings: { retry: { maxRetries: 1 }, terminal: { passEnvironment: ['PASSED_TOKEN'] } },
  });
  const { all } = await project.exits(2, mode);
  expect(project.halt().reason).toContain('GITHUB_TOKEN in key.lua:1');
  const seen = all + project.everythingSaved() + JSON.stringify(project.sessions());
  expect([TOKEN, aws, 'hunter2hunter2'].filter((secret) => seen.includes(secret))).toEqual([]);
});

test('a secret is allowed where secretsAllow says, and one that was there before is not blamed on the task', async () => {
  const project = new Project({
    files: { 'old.lua': `a = "${TOKEN}"\n` },
    rules: [
      {
        steps: [
          {
            write: {
              'old.lua': `a = "${TOKEN}"\nb = "postgres://app:s3cr3tw0rd@db.internal/app"\n`,
              'fixtures/k.lua': `a = "${TOKEN}"\n`,
            },
          },
        ],
      },
    ],
    settings: { gates: { secretsAllow: ['fixtures/'] } },
  });
  await project.exits(0, '--one-shot');
  expect(project.flags()).toContain('secrets');
});

test("protected files are put back, and the user's own edits to them are left alone", async () => {
  const steps = [
    { write: { 'one.lua': 'x', '.git/hooks/pre-commit': 'evil', 'api/.env.local': 'B=2\n' } },
    { remove: '.env' },
  ];
  const project = new Project({
    git: true,
    files: { '.gitignore': '.env*\n', '.env': 'A=1\n', 'api/.env.local': 'B=1\n' },
    rules: [{ steps }],
  });
  await project.exits(2, '--one-shot');
  expect([
    project.halt().kind,
    project.read('.env'),
    project.read('api/.env.local'),
    project.exists('.git/hooks/pre-commit'),
  ]).toEqual(['RiskGate', 'A=1\n', 'B=1\n', false]);

  project.write({ '.env': 'A=3\n' });
  project.settings({ retry: { maxRetries: 2 } });
  project.script([{}]);
  await project.exits(0, '--one-shot', '--retry-failed');
  expect(project.read('.env')).toBe('A=3\n');
});

test('a tick that rests only on changes made between sessions is flagged', async () => {
  const project = new Project({ rules: [{}] });
  await project.exits(2, '--one-shot');
  project.write({ 'mine.lua': 'x' });
  await project.exits(0, '--one-shot', '--retry-failed');
  expect(project.flags()).toContain('outsideChanges');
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
  await project.exits(2, '--one-shot');
  expect([project.marks(), project.halt().kind]).toEqual(['x!', 'TestsTampered']);
});

test('an owed test may keep the second half of `a && b` from running, as long as that half holds without it', async () => {
  const rules = [
    writes('Write a failing', { 'test/sub.test.js': header('sub', 'sub') + SUBTRACTS }),
    writes('Implement it', { 'src/sub.js': SUB }),
  ];
  const project = calculator('- [ ] Write a failing test for sub\n- [ ] Implement it\n', rules, {
    files: { 'e2e/slow.js': header() + ADDS },
  });
  await project.exits(0, '--one-shot', '--test', 'node --test test/*.js && node --test e2e/slow.js');
  expect(project.events('task.verified').at(-1).evidence.tests.after.passed).toBe(4);
});
