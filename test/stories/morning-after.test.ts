import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { adds, blocks, MODES, Project, working } from '../rig/project.ts';

const LINES = 'a\nb\nc\nd\ne\nf\ng\nh\n';

describe('after a run that halted', () => {
  let project: Project;
  beforeAll(async () => {
    project = new Project({
      tasks: '- [ ] 1. Add one <img src=x> | y\n- [ ] 2. Add two\n- [ ] 3. Add three\n',
      rules: [adds('one', { steps: [{ write: { 'migrations/1.sql': 'SELECT 1;\n' } }] }), adds('two')],
    });
    await project.exits(2, '--one-shot', '--test', '! grep -s two two.lua');
  });

  test('status says where it stands', async () => {
    expect(await project.status()).toMatchObject({
      version: 1,
      runId: project.runs()[0],
      state: 'halted',
      halt: { kind: 'TestsFailed' },
      tasks: [
        {
          id: '1',
          line: 1,
          status: 'done',
          attempts: 1,
          flags: [{ kind: 'migration' }, { kind: 'exitCodeOnly' }],
          tokens: expect.any(Number),
        },
        { id: '2', status: 'failed' },
        { id: '3', status: 'open', attempts: 0, flags: [], tokens: null },
      ],
    });
    expect((await project.exits(0, 'status', '1', '--events', '2')).stdout).toMatch(
      /halted[\s\S]*Next: [\s\S]*task\.failed.*\n.*run\.ended.*\n$/,
    );
    expect((await project.exits(0, 'status', '--all')).stdout).toMatch(/halted +1\/3/);
    expect((await project.exits(1, 'status', 'nope')).stderr).toContain('no run "nope"');
  });

  test("the report leads with the halt, then the flags, and a task's text stays text in it", () => {
    expect(project.report().match(/^## .*/gm)).toEqual([
      '## Halted: TestsFailed',
      '## Flagged: worth a look',
      '## Tasks',
      '## Evidence',
    ]);
    expect(project.report()).toContain('| 1. Add one \\<img src=x> \\| y | done |');
  });

  test('logs and diff give the evidence of each task', async () => {
    const { stdout } = await project.exits(0, 'logs', '--task', '2');
    expect(stdout).toMatch(
      /Prompt to implement[\s\S]*● write_file two\.lua[\s\S]*Check output[\s\S]*return "two"[\s\S]*✗ test/,
    );
    expect(stdout).not.toMatch(/step_update|Add one/);
    expect((await project.exits(0, 'diff', '--task', '1')).stdout).toMatch(
      /^diff --git a\/migrations[\s\S]*\+SELECT 1;\n$/,
    );
    expect((await project.exits(0, 'diff', '--stat')).stdout).toMatch(/two\.lua +\| \+1 -0\n 2 files changed/);
  });

  test("the run's folder is private", () => {
    const paths = ['', ...readdirSync(project.runFolder(), { recursive: true })];
    expect(paths.filter((name) => statSync(join(project.runFolder(), name)).mode & 0o077)).toEqual([]);
  });
});

test("rollback undoes the task's attempts and keeps the user's edits from before and between them", async () => {
  const steps = [
    { replace: ['shared.lua', 'h\n', 'agent\n'] },
    { write: { 'new/deep.lua': 'x', 'both.lua': 'agent\n' } },
    { run: 'mv moved.sh moved2.sh; rm gone.lua' },
  ];
  const files = { 'shared.lua': LINES, 'both.lua': LINES, 'moved.sh': `#!/bin/sh\n${LINES}`, 'gone.lua': 'g\n' };
  const project = new Project({ git: true, files, rules: [{ steps, reply: 'TASK_FAILED: no' }] });
  project.write({ 'shared.lua': LINES.replace('a\n', 'before\n') });
  await project.exits(2, '--one-shot');
  project.write({
    'shared.lua': project.read('shared.lua').replace('d\n', 'between\n'),
    'mine.lua': 'x',
    'both.lua': 'user\n',
  });
  expect((await project.exits(1, 'rollback')).stderr).toContain('pass --yes');

  const { stdout } = await project.exits(0, 'rollback', '--yes');
  expect(project.read('shared.lua')).toBe(LINES.replace('a\n', 'before\n').replace('d\n', 'between\n'));
  expect(project.git('status', '--porcelain').split('\n')).toEqual([' M both.lua', ' M shared.lua', '?? mine.lua']);
  expect([stdout, project.exists('new'), project.marks()]).toEqual([
    expect.stringMatching(/Left alone.*: both\.lua/),
    false,
    ' ',
  ]);
  project.git('apply', '--include=new/*', / apply (.*)/.exec(stdout)[1]);
  expect(project.read('new/deep.lua')).toBe('x');
  expect((await project.exits(1, 'rollback', '--yes')).stderr).toContain('nothing to roll back');
});

test('rollback works outside git, after a kill', async () => {
  const project = new Project({ rules: [blocks('one')] });
  const { child } = project.start(['--one-shot']);
  await working(project);
  child.kill('SIGKILL');
  await project.watchdogDone();
  project.write({ 'mine.lua': 'x' });
  await project.exits(0, 'rollback', '--yes');
  expect([project.exists('one.lua'), project.exists('mine.lua'), project.marks()]).toEqual([false, true, ' ']);
});

test('the git guard refuses changes to this repository and to remotes, and nothing else', async () => {
  const refused = [
    'git commit -am x',
    'git -c a.b=c -C sub reset --hard',
    'cd .. && git -C project clean -fdx',
    'git co -b x',
    'gh pr create',
    'git -C ../other push https://example.invalid/x.git',
  ];
  const allowed = [
    'git status',
    'git st',
    'git branch --list',
    'gh pr view',
    'git -C ../other commit --allow-empty -m x',
  ];
  const run = [
    'git init -q ../other',
    ...[...refused, ...allowed].map((command) => `(${command}) >/dev/null 2>>../said; echo $? >> ../codes`),
  ].join('\n');
  const project = new Project({
    git: true,
    tasks: '- [ ] Add one\n- [ ] Add two <!-- runner allow: git -->\n',
    files: { 'sub/a': '', '../bin/gh': '#!/bin/sh\n' },
    rules: [
      adds('one', { steps: [...adds('one').steps, { run }] }),
      adds('two', { steps: [...adds('two').steps, { run: 'git tag v1' }] }),
    ],
  });
  project.git('config', 'alias.co', 'checkout');
  project.git('config', 'alias.st', 'status -s');
  await project.exits(0, '--one-shot');
  expect(project.read('../codes').replaceAll('\n', '')).toBe('1'.repeat(refused.length) + '0'.repeat(allowed.length));
  expect(
    project.read('../said').match(/^agy-runner refused this: .*(leave them uncommitted|finish the task without it)/gm),
  ).toHaveLength(refused.length);
  expect(project.git('tag')).toBe('v1');
});

test("the agent's environment has no secret but its own, keeps proxies, and can turn on its sandbox", async () => {
  const env = {
    AWS_SECRET_ACCESS_KEY: 'a',
    DATABASE_URL: 'postgres://u:p@h/d',
    GEMINI_API_KEY: 'b',
    HTTPS_PROXY: 'http://u:p@127.0.0.1:9',
    EDITOR: 'vi',
    NPM_TOKEN: 'c',
  };
  const terminal = {
    sandbox: true,
    passEnvironment: ['NPM_TOKEN'],
    environmentVariables: { EXTRA: 1 },
    extraArguments: ['--effort', 'low'],
  };
  const project = new Project({ env, rules: [adds('one')], settings: { terminal } });
  await project.exits(0);
  const [{ variables, args }] = project.sessions();
  expect([...Object.keys(env), 'EXTRA'].filter((name) => variables.includes(name))).toEqual([
    'GEMINI_API_KEY',
    'HTTPS_PROXY',
    'EDITOR',
    'NPM_TOKEN',
    'EXTRA',
  ]);
  expect(args).toEqual(expect.arrayContaining(['--sandbox', '--effort']));
});

test.each(MODES)('in %s mode a flood is saved with its start and its end, and the task passes', async (_, mode) => {
  const steps = [{ say: 'FIRST WORDS' }, { floodBytes: 7e6 }, { floodBytes: 5e6, oneLine: true }, ...adds('one').steps];
  const project = new Project({ rules: [{ steps, reply: 'LAST WORDS\n\nTASK_COMPLETED' }] });
  await project.exits(0, mode);
  const { stdout } = await project.exits(0, 'logs');
  expect([stdout.length < 6.5e6, stdout.match(/FIRST WORDS|middle of this output was left out|LAST WORDS/g)]).toEqual([
    true,
    ['FIRST WORDS', 'middle of this output was left out', 'LAST WORDS'],
  ]);
});

test('rollback leaves alone files that were only ignored, follows a rewording, and its hint works in a subfolder', async () => {
  const files = {
    'app/tasks.md': '- [ ] Add one\n',
    'app/.gitignore': 'data/\n',
    'app/data/db': 'precious',
    'app/agy-runner.yaml': 'retry: {maxRetries: 0}',
  };
  const rules = [{ steps: [{ write: { '.gitignore': 'dist/\n', 'one.lua': 'x' } }], reply: 'TASK_FAILED: no' }];
  const project = new Project({ git: true, tasks: null, files, rules });
  await project.exits(2, '--one-shot', '-w', 'app');
  project.write({ 'app/tasks.md': '- [!] Add a better one\n' });
  const { stdout } = await project.exits(0, 'rollback', '--yes', '-w', 'app');
  expect([project.read('app/data/db'), project.exists('app/one.lua'), project.marks('app/tasks.md')]).toEqual([
    'precious',
    false,
    ' ',
  ]);
  project.git(.../back: git (.*)/.exec(stdout)[1].split(' '));
  expect(project.read('app/one.lua')).toBe('x');
});
