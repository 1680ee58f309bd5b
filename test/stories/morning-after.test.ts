import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { InProcessProject } from '../rig/in-process.ts';
import { adds, blocks, Project, working } from '../rig/project.ts';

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
    expect((await project.exits(0, 'status', '1', '--events', '3')).stdout).toMatch(
      /halted[\s\S]*Next: [\s\S]*task\.failed.*\n.*\n.*run\.ended.*\n$/,
    );
    expect((await project.exits(0, 'status', '--all')).stdout).toMatch(/halted +1\/3/);
    expect((await project.exits(1, 'status', 'nope')).stderr).toContain('no run "nope"');
  });

  test("the report leads with the halt, then the flags, and a task's text stays text in it", () => {
    expect(project.report().match(/^## .*/gm)).toEqual([
      '## Halted: TestsFailed',
      '## Flagged: worth a look',
      '## Worth knowing',
      '## Tasks',
      '## Checks',
    ]);
    expect(project.report()).toContain('**1. Add one \\<img src=x>');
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
  const project = new InProcessProject({ git: true, files, rules: [{ steps, reply: 'TASK_FAILED: no' }] });
  project.write({ 'shared.lua': LINES.replace('a\n', 'before\n') });
  await project.exits(2);
  project.write({
    'shared.lua': project.read('shared.lua').replace('d\n', 'between\n'),
    'mine.lua': 'x',
    'both.lua': 'user\n',
  });
  expect((await project.commandExits(1, 'rollback')).stderr).toContain('pass --yes');

  const { stdout } = await project.commandExits(0, 'rollback', '--yes');
  expect(project.read('shared.lua')).toBe(LINES.replace('a\n', 'before\n').replace('d\n', 'between\n'));
  expect(project.git('status', '--porcelain').split('\n')).toEqual([' M both.lua', ' M shared.lua', '?? mine.lua']);
  expect(stdout).toMatch(/Left alone.*: both\.lua/);
  expect(project.exists('new')).toBe(false);
  expect(project.marks()).toBe(' ');
  project.git('apply', '--include=new/*', / apply (.*)/.exec(stdout)[1]);
  expect(project.read('new/deep.lua')).toBe('x');
  expect((await project.commandExits(1, 'rollback', '--yes')).stderr).toContain('nothing to roll back');
});

test('rollback works outside git, after a kill', async () => {
  const project = new Project({ rules: [blocks('one')] });
  const { child } = project.start(['--one-shot']);
  await working(project);
  child.kill('SIGKILL');
  await project.watchdogDone();
  project.write({ 'mine.lua': 'x' });
  await project.exits(0, 'rollback', '--yes');
  expect(project.exists('one.lua')).toBe(false);
  expect(project.exists('mine.lua')).toBe(true);
  expect(project.marks()).toBe(' ');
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
  expect(project.read('app/data/db')).toBe('precious');
  expect(project.exists('app/one.lua')).toBe(false);
  expect(project.marks('app/tasks.md')).toBe(' ');
  project.git(.../back: git (.*)/.exec(stdout)[1].split(' '));
  expect(project.read('app/one.lua')).toBe('x');
});
