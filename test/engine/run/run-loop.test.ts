import { describe, expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const THREE = '- [ ] Add one\n- [ ] Add two\n- [ ] Add three\n';
const idle = (name) => adds(name, { steps: [] });

describe('a checklist of three tasks', () => {
  test('is done in order, each session closed before the next, whatever the agent claims of the other tasks', async () => {
    const openAtOnce = [];
    const countOpen = () => openAtOnce.push(project.sessions().filter(({ isOpen }) => isOpen).length);
    const reply = 'Every task is finished.\n\nTASK_COMPLETED';
    const rules = ['one', 'two', 'three'].map((name) => adds(name, { steps: [...adds(name).steps, countOpen], reply }));
    const project = new InProcessProject({ tasks: THREE, rules });
    const { summary } = await project.exits(0);
    expect(project.marks()).toBe('xxx');
    expect(project.sessions().map(({ rule }) => rule)).toEqual([0, 1, 2]);
    expect(openAtOnce).toEqual([1, 1, 1]);
    expect(summary).toContain('3 of 3 tasks finished');
  });

  test('starts no session once every box is ticked', async () => {
    const project = new InProcessProject({ tasks: THREE.replaceAll('[ ]', '[x]') });
    await project.exits(0);
    expect(project.sessions()).toEqual([]);
  });
});

describe('a task that runs out of attempts', () => {
  async function haltedAtTwo() {
    const settings = { retry: { maxRetries: 1 } };
    const project = new InProcessProject({ tasks: THREE, rules: [adds('one'), idle('two')], settings });
    const { summary } = await project.exits(2);
    project.script([adds('two'), adds('three')]);
    return { project, summary };
  }

  test('is marked [!] with its reason, and the halt says what to do', async () => {
    const { project, summary } = await haltedAtTwo();
    expect(project.read('tasks.md')).toBe(
      '- [x] Add one\n- [!] Add two (Reason: NoChanges: no file changed)\n- [ ] Add three\n',
    );
    expect(summary).toContain('add\n  <!-- runner allow: no-change --> to line 2\nThen run:\n  agy-runner ');
    expect(project.report()).toMatch(
      /## Halted: NoChanges[\s\S]*--retry-failed[\s\S]*\| 1 .*NoChanges[\s\S]*\| 2 .*NoChanges/,
    );
  });

  test('blocks the next launch, until --retry-failed gives it fresh attempts', async () => {
    const { project } = await haltedAtTwo();
    await project.exits(2);
    expect(project.halt().kind).toBe('BlockedByFailedTask');
    expect(project.sessions()).toHaveLength(3);

    await project.exits(0, '--retry-failed');
    expect(project.read('tasks.md')).toBe(THREE.replaceAll('[ ]', '[x]'));
    expect(
      project
        .events('session.started')
        .filter(({ task }) => task)
        .map(({ attempt }) => attempt),
    ).toEqual([1, 1, 2, 1, 1]);
  });
});

test('a retry is told what failed, with the output, the files and advice', async () => {
  const command = '! grep -s oops one.lua || { echo "one.lua:1: syntax error"; echo TASK_COMPLETED; exit 3; }';
  const project = new InProcessProject({
    rules: [adds('one', { when: 'previous attempt failed' }), { steps: [{ write: { 'one.lua': 'oops\n' } }] }],
    settings: { retry: { maxRetries: 1 }, build: { commands: [{ name: 'build', command }] } },
  });
  await project.exits(0);
  const { prompt } = project.sessions()[1];
  expect(prompt).toContain('attempt 2 of 2');
  expect(prompt).toContain('BuildFailed: build exited 3');
  expect(prompt).toContain('Failed checks: build');
  expect(prompt).toContain('one.lua (added)');
  expect(prompt).toContain('one.lua:1: syntax error');
  expect(prompt).toContain('Mend the errors');
});

test('a retry waits for its backoff, which doubles', async () => {
  const retry = { maxRetries: 2, backoffBaseSeconds: 60, useJitter: false };
  const project = new InProcessProject({ rules: [idle('one')], settings: { retry } });
  await project.exits(2);
  const [first, second, third] = project.sessions();
  expect(second.at - first.at).toBeGreaterThanOrEqual(60_000);
  expect(third.at - second.at).toBeGreaterThanOrEqual(120_000);
});

test.each([
  ['no marker', { reply: 'Which database do you want?' }, 'MarkerMissing', 'Which database do you want?'],
  ['a failure marker', { reply: 'TASK_COMPLETED\n\nTASK_FAILED: no "x"' }, 'AgentReportedFailure', 'no "x"'],
  ['a crash', { outcome: { kind: 'failed', message: 'exited 2' } }, 'SessionFailure', 'exited 2'],
  ['a context overflow', { fault: 'overflow' }, 'SessionFailure', "outgrew the model's context"],
  ['a timeout', { outcome: { kind: 'timeout', message: 'no answer in 30m' } }, 'Timeout', 'no answer in 30m'],
])('%s fails the attempt, and its changes are kept', async (_, behaviour, kind, message) => {
  const project = new InProcessProject({ rules: [adds('one', behaviour)] });
  await project.exits(2);
  expect(project.halt()).toMatchObject({ kind, reason: expect.stringContaining(message) });
  expect(project.marks()).toBe('!');
  expect(project.exists('one.lua')).toBe(true);
});

test("a session is told its role and its task's id", async () => {
  const project = new InProcessProject({ tasks: '- [ ] 7. Add one\n', rules: [adds('one')] });
  await project.exits(0);
  expect(project.sessions()).toMatchObject([{ role: 'implement', taskId: '7' }]);
});

test('a task that is marked in progress runs, and the prompt explains the mark', async () => {
  const project = new InProcessProject({ tasks: '- [x] Add zero\n- [/] Add one\n', rules: [adds('one')] });
  await project.exits(0);
  expect(project.sessions()).toMatchObject([{ prompt: expect.stringContaining('in progress: that is you') }]);
});

describe('choosing tasks', () => {
  const newProject = () =>
    new InProcessProject({
      tasks:
        '- [ ] 1. Add one\n- [ ] 2. Group\n  - [ ] 2.1 Add two\n  - [ ]* 2.2 Add extra\n  - [ ] 2.3 Add three\n- [ ] 3. Add four\n',
      rules: ['one', 'two', 'three', 'extra', 'four'].map((name) => adds(name)),
    });

  test.each([
    ['--task runs a group, less its optional task', ['--task', '2'], ' xx x '],
    ['--task runs an optional task that it names', ['--task', '2.2'], '   x  '],
    ['--max-tasks stops early', ['--max-tasks', '1'], 'x     '],
  ])('%s', async (_, args, marks) => {
    const project = newProject();
    await project.exits(0, ...args);
    expect(project.marks()).toBe(marks);
  });
});

test('a manual task halts with its box open, and the run goes on once a person has ticked it', async () => {
  const tasks = '- [ ] Add one\n- [ ] Sign the contract <!-- runner manual: true -->\n- [ ] Add two\n';
  const project = new InProcessProject({ tasks, rules: [adds('one'), adds('two')] });
  await project.exits(2);
  expect(project.marks()).toBe('x  ');
  expect(project.halt().kind).toBe('ManualTask');

  project.write({ 'tasks.md': project.read('tasks.md').replace('[ ] Sign', '[x] Sign') });
  await project.exits(0);
  expect(project.marks()).toBe('xxx');
});

test('a skipped section is left alone', async () => {
  const project = new InProcessProject({
    tasks: '- [ ] Add one\n\n## Success criteria\n\n- [ ] It is fast\n',
    rules: [adds('one')],
    settings: { checklist: { rules: [{ heading: 'success criteria', skip: true }] } },
  });
  await project.exits(0);
  expect(project.marks()).toBe('x ');
  expect(project.status().tasks).toMatchObject([{ status: 'done' }, { status: 'skipped' }]);
});

test('with checkpoint.enabled off, an unfinished run is not resumed', async () => {
  const project = new InProcessProject({
    rules: [adds('one', { fault: 'expired' })],
    settings: { checkpoint: { enabled: false } },
  });
  await project.exits(2);
  await project.exits(2);
  expect(project.runs()).toHaveLength(2);
});
