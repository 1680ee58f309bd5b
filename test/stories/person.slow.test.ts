import { describe, expect, test } from 'vitest';
import { until } from '../rig/files.ts';
import { describeKillAtEach } from '../rig/kill-at-each.ts';
import { ASKS, playing, WAITS } from '../rig/playing.ts';
import { go, working } from '../rig/project.ts';
import { Terminal } from '../rig/terminal.ts';

const FREE = '- [ ] 1. Add one\n- [ ] 2. Add two <!-- runner after: [] -->\n';
const subjects = (project) => project.git('log', '--format=%s').split('\n');

test('a live run takes an answer, a hint, a redo and an undo from another terminal, and tells of the question', async () => {
  const project = playing({
    tasks: `- [ ] 3. Add three\n- [ ] 4. Add four\n${FREE}`,
    plays: { 1.1: ASKS, 2.1: WAITS },
    settings: { notify: { command: 'cat >> ../told' } },
  });
  const { done } = project.start(['--keep-going']);
  await working(project);
  await until(() => project.exists('../told') && project.read('../told') !== '');
  expect(JSON.parse(project.read('../told'))).toMatchObject({ type: 'task.asked', id: '1' });
  expect((await project.exits(0, 'status')).stdout).toMatch(/asking[\s\S]*Tabs or spaces\?/);
  await project.exits(0, 'answer', 'Tabs');
  await project.exits(0, 'hint', 'Be brief');
  await project.exits(0, 'redo', '3');
  await project.exits(0, 'rollback', '--task', '4', '--yes', '--note', 'Wrong way');
  go(project);
  expect((await done).code).toBe(0);
  expect(project.turns()).toBe('3 4 1 2 3 4 1');
  expect(project.prompt('4.2')).toMatch(/taken out again[\s\S]*Wrong way[\s\S]*Be brief/);
  expect(project.exists('draft.lua')).toBe(true);
});

test('bad input gets one line and exit 1, and changes nothing', async () => {
  const project = playing({ tasks: '- [ ] 1. Add one\n- [ ] 2. Group\n  - [ ] 2.1 Add two\n' });
  await project.exits(0, '--max-tasks', '1');
  const stored = () => [
    project.events(),
    project.report(),
    project.read('tasks.md'),
    project.git('status', '--porcelain'),
  ];
  const before = stored();
  const refusals = [
    ['no open question', 'answer', 'Yes'],
    ['No task has the id', 'hint', 'Yes', '--task', '9'],
    ['it is empty', 'hint', ' '],
    ['over 10000 characters', 'hint', 'x'.repeat(10_001)],
    ['No task has the id', 'redo', '9'],
    ['is a group', 'redo', '2'],
    ['is not done', 'redo', '2.1'],
    ['is not done', 'rollback', '--task', '2.1', '--yes'],
    ['pass --yes', 'rollback', '--task', '1'],
    ['no commit on a branch', 'pr'],
    ...['pause', 'resume', 'stop'].map((name) => ['No run is live', name]),
  ];
  for (const [message, ...args] of refusals)
    expect((await project.exits(1, ...args)).all).toMatch(new RegExp(`^agy-runner: .*${message}.*\n$`));
  for (const args of ['answer a', 'hint a', 'pause', 'resume', 'stop', 'redo 1', 'rollback --task 1 --yes', 'pr']) {
    const { code, stderr } = await project.start(args.split(' '), { env: { AGY_RUNNER_ROLE: 'implement' } }).done;
    expect([code, stderr]).toEqual([1, expect.stringContaining('AGY_RUNNER_ROLE')]);
  }
  expect(stored()).toEqual(before);
});

describe.concurrent('rollback --task', () => {
  test('names the later task that is in the way, and works once that is undone, in whichever run', async () => {
    const project = playing({ plays: { 2.1: 'echo "n = 2" > part1.lua' } });
    await project.exits(0, '--max-tasks', '1');
    await project.exits(0);
    expect((await project.exits(1, 'rollback', '--task', '1', '--yes')).all).toContain(
      'Task 2, "2. Add two", is in the way',
    );
    await project.exits(0, 'rollback', '--task', '2', '--yes');
    await project.exits(0, 'rollback', '--task', '1', '--yes', '--note', 'Wrong way');
    expect([project.marks(), project.exists('part1.lua')]).toEqual(['  ', false]);
    expect(project.savedCopies('part1.lua')).toEqual(['n = 2\n', "n = '1.1'\n"]);
    await project.exits(0);
    expect(project.prompt('1.2')).toContain('Wrong way');
  });

  test('in a worktree, the revert is merged with the rest', async () => {
    const project = playing();
    await project.exits(0, '--worktree');
    await project.exits(0, 'rollback', '--task', '1', '--yes');
    await project.exits(0, 'merge');
    expect(subjects(project)[0]).toBe('Revert "1. Add one"');
    expect([project.marks(), project.git('ls-files', '*.lua')]).toEqual([' x', 'part2.lua']);
  });

  test("after a merge, it and redo act on the user's checkout, and a new run does the tasks", async () => {
    const project = playing();
    await project.exits(0, '--worktree');
    await project.exits(0, 'merge');
    await project.exits(0, 'rollback', '--task', '1', '--yes');
    expect([subjects(project)[0], project.git('status', '--porcelain')]).toEqual(['Revert "1. Add one"', '']);
    await project.exits(0, 'redo', '2', '--note', 'Too slow');
    await project.exits(0, '--worktree');
    await project.exits(0, 'merge');
    expect([project.marks(), project.runs().length, project.read('part1.lua')]).toEqual(['xx', 2, "n = '1.2'\n"]);
    expect(project.prompt('2.2')).toContain('Too slow');
  });

  test('puts all back if a hook refuses the revert', async () => {
    const project = playing();
    await project.exits(0, '--commit');
    project.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho not now; exit 1\n' });
    expect((await project.exits(1, 'rollback', '--task', '1', '--yes')).all).toMatch(/Nothing was undone.*not now/);
    expect([project.marks(), project.git('status', '--porcelain')]).toEqual(['xx', '']);
  });
});

const between = (first, last) => (points, index) => index >= points.indexOf(first) && index <= points.indexOf(last);

describeKillAtEach('a kill at any write of a question and its setting aside loses neither', {
  prepare: () => playing({ tasks: FREE, plays: { 1.1: ASKS } }),
  args: ['--keep-going', '--commit'],
  isOfInterest: between('session.ended', 'task.setAside'),
  async finish(project) {
    await project.exits(2);
    expect([project.turns(), project.git('status', '--porcelain')]).toEqual(['1 2', '']);
    await project.exits(0, 'answer', 'Tabs');
    await project.exits(0);
    expect(project.git('ls-files', '*.lua')).toBe('draft.lua\npart1.lua\npart2.lua');
  },
});

describeKillAtEach('a kill at any write of bringing the changes back loses none', {
  async prepare() {
    const project = playing({ tasks: FREE, plays: { 1.1: ASKS } });
    await project.exits(2, '--keep-going', '--commit');
    await project.exits(0, 'answer', 'Tabs');
    return project;
  },
  args: [],
  isOfInterest: between('run.launched', 'task.returned'),
  async finish(project) {
    await project.exits(0);
    expect([project.git('show', 'HEAD:draft.lua'), project.git('status', '--porcelain')]).toEqual(['n = 0', '']);
  },
});

describeKillAtEach('a kill at any write of an undo leaves it to the next launch, which reverts once', {
  async prepare() {
    const project = playing();
    await project.exits(0, '--commit');
    return project;
  },
  args: ['rollback', '--task', '1', '--yes'],
  isOfInterest: between('command.accepted', 'task.reopened'),
  async finish(project) {
    await project.exits(0);
    expect(subjects(project)).toEqual(['1. Add one', 'Revert "1. Add one"', '2. Add two', '1. Add one', 'Start']);
    expect(project.git('status', '--porcelain')).toBe('');
  },
});

test.runIf(process.platform === 'linux')(
  'the machine is kept awake until the runner has gone, or one notice says that it is not',
  async () => {
    const project = playing({ plays: { 1.1: WAITS } });
    project.write({ '../bin/systemd-inhibit': '#!/bin/sh\necho "$1" > "$HOME/awake"; cat; rm "$HOME/awake"\n' });
    const { child, done } = project.start();
    await working(project);
    await until(() => project.exists('../awake'));
    child.kill('SIGKILL');
    await done;
    await project.watchdogDone();
    expect([await project.leftovers(), project.notices()]).toEqual([[], expect.not.stringContaining('sleep')]);

    project.write({ '../bin/systemd-inhibit': '#!/bin/sh\necho Access denied >&2; exit 1\n' });
    await project.exits(0);
    expect(project.notices().match(/may sleep.*Access denied/g)).toHaveLength(1);
  },
);

test('on the dashboard a question is read whole and answered, and after a halt keys redo a task and give a hint', async () => {
  const project = playing({
    plays: { 1.1: ASKS, 2.1: 'echo "TASK_FAILED: stuck"; exit', 2.2: 'echo "TASK_FAILED: stuck"; exit' },
  });
  const terminal = new Terminal(project);
  await terminal.shows(/\[Question\][\s\S]*Tabs or spaces\?[\s\S]*I would take tabs\.[\s\S]*Your answer/);
  terminal.type('quite tabz\x7fs é\r');
  await terminal.shows('Halted: AgentReportedFailure');
  expect(project.prompt('1.2')).toContain('quite tabs é');

  terminal.type('1k');
  await terminal.shows(/›1\. Add one/);
  terminal.type('dToo slow\r');
  await until(() => project.events('run.ended').length === 2);
  // Until the screen has the second attempt, it may still be that of the first halt.
  await terminal.shows(/Halted: AgentReportedFailure[\s\S]* 2 +\S+ +AgentReportedFailure/);
  expect(project.prompt('1.3')).toContain('Too slow');
  terminal.type('hTry the cache\r');
  expect(await terminal.exit).toBe(0);
  expect(project.prompt('2.3')).toContain('Try the cache');
});
