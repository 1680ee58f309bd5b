import { expect, test } from 'vitest';
import { BROKEN, CALCULATOR, DIRECT, header, TESTS, TOKEN, testOf } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { recordedChecks } from '../../rig/recorded-checks.ts';

const withRecordings = recordedChecks('verification-settings');
const writes = (when, write) => ({ when, steps: [{ write }] });
const calculator = (tasks, rules, { files = {}, settings = {} } = {}) =>
  new InProcessProject({
    tasks,
    rules,
    files: { ...CALCULATOR, ...files },
    settings: { ...DIRECT, ...settings },
    adaptPorts: withRecordings,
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
  await project.exits(2);
  expect(project.halt().kind).toBe(kind);
});

test('the marker, the meaningful change and the checks can each be turned off, and the report says so', async () => {
  const settings = { verification: { requireCompletionMarker: false, requireMeaningfulDiff: false } };
  const project = calculator(
    '- [ ] Do it\n',
    [{ steps: [{ write: { 'src/calc.js': `// x\n${BROKEN}` } }], reply: 'Done.' }],
    { settings, files: { 'src/calc.js': BROKEN } },
  );
  const { summary } = await project.exits(0, '--no-build-validation');
  for (const text of [summary, project.report()]) expect(text).toContain('Build validation was off');
  expect(project.events('check.started')).toEqual([]);
});

test('a secret is allowed where secretsAllow says, and one that was there before is not blamed on the task', async () => {
  const project = new InProcessProject({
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
  await project.exits(0);
  expect(project.flags()).toContain('secrets');
});

test("a secret that the agent wrote reaches neither the retry's prompt nor the run's files", async () => {
  const project = new InProcessProject({
    rules: [{ steps: [{ write: { 'key.lua': `a = "${TOKEN}"\n` } }], reply: `I used ${TOKEN}\n\nTASK_COMPLETED` }],
    settings: { retry: { maxRetries: 1 } },
  });
  const { all } = await project.exits(2);
  expect(project.halt().reason).toContain('GITHUB_TOKEN in key.lua:1');
  expect(all + project.everythingSaved() + JSON.stringify(project.sessions())).not.toContain(TOKEN);
});

test("protected files are put back, and the user's own edits to them are left alone", async () => {
  const steps = [
    { write: { 'one.lua': 'x', '.git/hooks/pre-commit': 'evil', 'api/.env.local': 'B=2\n' } },
    { remove: '.env' },
  ];
  const project = new InProcessProject({
    git: true,
    files: { '.gitignore': '.env*\n', '.env': 'A=1\n', 'api/.env.local': 'B=1\n' },
    rules: [{ steps }],
  });
  await project.exits(2);
  expect(project.halt().kind).toBe('RiskGate');
  expect(project.read('.env')).toBe('A=1\n');
  expect(project.read('api/.env.local')).toBe('B=1\n');
  expect(project.exists('.git/hooks/pre-commit')).toBe(false);

  project.write({ '.env': 'A=3\n' });
  project.settings({ retry: { maxRetries: 2 } });
  project.script([{}]);
  await project.exits(0, '--retry-failed');
  expect(project.read('.env')).toBe('A=3\n');
});

test('a tick that rests only on changes made between sessions is flagged', async () => {
  const project = new InProcessProject({ rules: [{}] });
  await project.exits(2);
  project.write({ 'mine.lua': 'x' });
  await project.exits(0, '--retry-failed');
  expect(project.flags()).toContain('outsideChanges');
});
