import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REPOSITORY } from '../rig/files.ts';
import { adds, blocks, CLI, go, Project, working } from '../rig/project.ts';

const TWO = '- [ ] Add one\n- [ ] Add two\n';
const editing = (text) => adds('one', { times: 1, steps: [...adds('one').steps, { write: { 'tasks.md': text } }] });

describe('when the checklist is edited during a session', () => {
  test('a new task is accepted, a tick is reopened, and the right box is ticked although it has moved', async () => {
    const project = new Project({
      tasks: TWO,
      rules: [editing('- [ ] Add new\n- [x] Add one\n- [x] Add two\n'), adds('two'), adds('new')],
    });
    await project.exits(0, '--one-shot', '--max-tasks', '1');
    expect(project.marks()).toBe(' x ');
    expect(project.notices()).toMatch(/Reopened "Add one", "Add two"[\s\S]*New in the checklist: "Add new"/);
  });

  test.each([
    ['a task that is gone', '- [/] Add one\n', 'removed or reworded'],
    ['an emptied file', '', 'can no longer be read'],
  ])('%s halts the run with a copy, and running again goes on without the agent', async (_, text, reason) => {
    const project = new Project({ tasks: TWO, rules: [editing(text), adds('two')] });
    await project.exits(2, '--one-shot');
    expect(project.halt()).toMatchObject({ kind: 'ChecklistChanged', reason: expect.stringContaining(reason) });
    expect(project.read('tasks.md')).toBe(text);
    cpSync(/saved at (.*)/.exec(project.halt().reason)[1], project.path('tasks.md'));
    await project.exits(0, '--one-shot');
    expect([project.marks(), project.sessions().length]).toEqual(['xx', 2]);
  });

  test("a tick that the task's tests write is reopened too", async () => {
    const project = new Project({ tasks: TWO, rules: [adds('one')] });
    await project.exits(
      0,
      '--one-shot',
      '--max-tasks',
      '1',
      '--test',
      'test -f one.lua && printf -- "- [/] Add one\\n- [x] Add two\\n" > tasks.md; true',
    );
    expect(project.marks()).toBe('x ');
  });
});

test('a deleted state folder stops the run with its cause, and with no tick', async () => {
  const steps = [
    ...adds('one').steps,
    { write: { 'tasks.md': '- [x] Add one\n- [x] Add two\n' } },
    { remove: '.antigravity' },
  ];
  const project = new Project({ tasks: TWO, rules: [{ steps }] });
  const { all } = await project.exits(2, '--one-shot');
  expect([all, project.marks()]).toEqual([
    expect.stringMatching(/StateDamaged[\s\S]*was deleted during the run/),
    '/ ',
  ]);
});

test('a torn last line is dropped; other damage, and a newer format, halt and are never passed over', async () => {
  const project = new Project({ tasks: TWO, rules: [adds('one', { fault: 'expired' })] });
  await project.exits(2, '--one-shot');
  const log = join(project.runFolder(), 'events.jsonl');
  const whole = readFileSync(log, 'utf8');
  for (const [text, reason] of [
    [whole.replace('"task.opened"', '"task.op'), /StateDamaged.*damaged at line \d.*agy-runner clean/],
    [whole.replace('"version":2', '"version":3'), /StateDamaged.*newer agy-runner/],
  ]) {
    writeFileSync(log, text);
    expect((await project.exits(2, '--one-shot')).stderr).toMatch(reason);
    expect([readFileSync(log, 'utf8'), project.marks(), project.runs().length]).toEqual([text, '/ ', 1]);
  }
  writeFileSync(log, whole);
  appendFileSync(log, '{"type":"task.verif');
  project.script([adds('one'), adds('two')]);
  await project.exits(0, '--one-shot');
  expect(project.events('task.completed')).toHaveLength(2);
});

test('a closed stdout stops the run with its cause', async () => {
  const project = new Project({ tasks: TWO, rules: [blocks('one'), adds('two')] });
  const { child, done } = project.start(['--one-shot', '--json']);
  await working(project);
  child.stdout.destroy();
  go(project);
  expect(await done).toMatchObject({ code: 2, stderr: expect.stringContaining('Standard output was closed') });
  expect(project.marks()).toBe('/ ');
});

const canMount =
  spawnSync('unshare', ['--map-root-user', '--mount', 'mount', '-t', 'tmpfs', 'none', '/mnt']).status === 0;

test.skipIf(!canMount)('a full disk stops the run with the checklist whole, and it resumes when there is room', () => {
  const fills = adds('one', { times: 1, steps: [...adds('one').steps, { run: 'cat /dev/zero > ../filler' }] });
  const project = new Project({
    tasks: TWO,
    rules: [fills, adds('one'), adds('two')],
    files: { '../small/.keep': '' },
  });
  const runner = `PATH='${project.env.PATH}' '${process.execPath}' '${CLI}' --one-shot -q; echo "exit $?"; cat tasks.md`;
  const script = `mount -t tmpfs -o size=2m none ../small && cp -r . ../small/p && cd ../small/p && { ${runner}; rm ../filler; ${runner}; }`;
  const { stdout } = spawnSync('unshare', ['--map-root-user', '--mount', 'sh', '-c', script], {
    cwd: project.root,
    env: { ...project.env, PATH: process.env.PATH },
    encoding: 'utf8',
  });
  expect(stdout).toMatch(
    /The disk is full[\s\S]*exit 2\n- \[\/\] Add one\n- \[ \] Add two\n[\s\S]*exit 0\n- \[x\] Add one\n- \[x\] Add two\n$/,
  );
});

test('a stored run of format version 1 opens in every command, and resumes', async () => {
  const project = new Project({ tasks: null, settings: null, rules: [adds('two')] });
  cpSync(join(REPOSITORY, 'test/fixtures/format-1/project'), project.root, { recursive: true });
  cpSync(join(REPOSITORY, 'test/fixtures/format-1/state'), project.path('.antigravity'), { recursive: true });
  expect(await project.status()).toMatchObject({
    state: 'halted',
    halt: { kind: 'TestsFailed' },
    tasks: [
      { id: '1', status: 'done', attempts: 1, flags: [{ kind: 'exitCodeOnly' }] },
      { id: '2', status: 'failed', attempts: 2 },
    ],
  });
  expect((await project.exits(0, 'diff', '--name-only')).stdout).toBe('one.lua\ntwo.lua\n');
  expect((await project.exits(0, 'logs', '--task', '2')).stdout).toContain('The previous attempt failed');
  await project.exits(0, '--retry-failed', '--one-shot');
  expect([project.marks(), project.runs().length]).toEqual(['xx', 1]);
});
