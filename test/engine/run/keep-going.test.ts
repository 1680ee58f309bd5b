import { describe, expect, test } from 'vitest';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { emptyState } from '../../../src/engine/log/state.ts';
import { readyTasks } from '../../../src/engine/run/task-order.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';
import { committed, LINES } from '../../rig/shell-project.ts';

const after = (ids) => `<!-- runner after: ${ids} -->`;
const ready = (...lines) => {
  const checklist = parseChecklist(`${lines.join('\n')}\n`, 'tasks.md', parseSettings({}, '').checklist);
  return [...readyTasks(emptyState(), checklist, null)].map(({ id }) => id).join(' ');
};

describe('the tasks that may start', () => {
  test.each([
    ['a plain list stays in order', '1', ['- [ ] 1. A', '- [ ] 2. B']],
    ['an empty list needs nothing', '1 2', ['- [ ] 1. A', `- [ ] 2. B ${after('[]')}`, '- [ ] 3. C']],
    ['a task may need a later one', '2', [`- [ ] 1. A ${after('[2]')}`, `- [ ] 2. B ${after('[]')}`]],
    ['1.10 is not 1.1', '1.10', ['- [x] 1.1 A', '- [ ] 1.10 B', `- [ ] 2 C ${after('[1.10]')}`]],
    ['neighbours with [P]', 'T001 T002', ['- [ ] T001 [P] A', '- [ ] T002 [P] B', '- [ ] T003 C', '- [ ] T004 [P] D']],
    ['a heading parts them', 'T001', ['## One', '- [ ] T001 [P] A', '## Two', '- [ ] T002 [P] B']],
    [
      '"depends on" is read',
      'T002 T003',
      ['- [x] T001 A', '- [ ] T002 B', '- [ ] T003 C (depends on T001)', '- [ ] T004 D (depends on T002)'],
    ],
    ['an unknown id in prose', 'T001', ['- [ ] T001 A', '- [ ] T002 B (depends on T009)']],
    ['no implicit need', '4', ['- [ ]* 1. A', '- [-] 2. B', '- [ ] 3. C <!-- runner manual: later -->', '- [ ] 4. D']],
    ['a group stands for its tasks', '1.2', ['- [ ] 1. G', '  - [x] 1.1 A', '  - [ ] 1.2 B', `- [ ] 2. C ${after(1)}`]],
  ])('%s: %s', (_, ids, lines) => expect(ready(...lines)).toBe(ids));

  test.each([
    [`- [ ] 1. A ${after('[2]')}\n- [ ] 2. B\n`, /tasks\.md:1: .*1.*2/],
    [`- [ ] 1. A ${after('[7]')}\n`, /tasks\.md:1: "after" names "7"/],
  ])('a cycle or an unknown id is refused before anything is written: %j', async (tasks, message) => {
    const project = new InProcessProject({ tasks });
    expect((await project.exits(1)).all).toMatch(message);
    expect(project.exists('.antigravity')).toBe(false);
  });

  test('a task that names a sign-off waits for it', async () => {
    const project = new InProcessProject({
      tasks: `- [ ] 1. Sign <!-- runner manual: later -->\n- [ ] 2. Add two ${after(1)}\n`,
    });
    await project.exits(2);
    expect([project.halt().kind, project.sessions()]).toEqual(['ManualTask', []]);
  });
});

describe('--keep-going', () => {
  const TASKS = `- [ ] 1. Add one\n- [ ] 2. Add two ${after('[]')}\n- [ ] 3. Add three\n`;
  const edits = (name, old, text, more) =>
    adds(name, { steps: [...adds(name).steps, { replace: ['lib.lua', old, text] }], ...more });
  const newProject = (rules) =>
    new InProcessProject({
      git: true,
      tasks: TASKS,
      files: { 'lib.lua': LINES },
      settings: { build: { commands: [{ name: 'test', command: '! grep wrong lib.lua' }] } },
      rules: [...rules, adds('three')],
    });
  const breaks = edits('one', 'a = 1', 'a = wrong', { times: 1 });

  test('without it, a failure halts the run although another task is free', async () => {
    const project = newProject([breaks, adds('two')]);
    await project.exits(2);
    expect([project.marks(), project.exists('one.lua')]).toEqual(['!  ', true]);
  });

  test("a failed task's changes are in no other task's checks or commit, and come back with its retry", async () => {
    const mends = { when: 'Add one', steps: [{ replace: ['lib.lua', 'wrong', '10'] }] };
    const project = newProject([breaks, mends, edits('two', 'h = 8', 'h = 80')]);
    await project.exits(2, '--keep-going', '--commit');
    expect([project.halt().kind, project.marks()]).toEqual(['TestsFailed', '!x ']);
    expect(project.git('status', '--porcelain')).toBe('');
    expect(committed(project)).toEqual(['M\tlib.lua', 'M\ttasks.md', 'A\ttwo.lua']);
    expect(project.report()).toContain('failed, set aside');

    await project.exits(0, '--retry-failed');
    expect(project.git('show', 'HEAD:lib.lua')).toBe(
      LINES.replace('a = 1', 'a = 10').replace('h = 8', 'h = 80').trim(),
    );
    expect(committed(project, 'HEAD~')).toEqual(['M\tlib.lua', 'A\tone.lua', 'M\ttasks.md']);
    expect([project.marks(), project.git('status', '--porcelain')]).toEqual(['xxx', '']);
  });

  test('where other work has taken the same lines, it stays, and the agent is told', async () => {
    const project = newProject([breaks, { when: 'Add one' }, edits('two', 'a = 1', 'a = 2')]);
    await project.exits(2, '--keep-going');
    await project.exits(0, '--retry-failed');
    expect(project.read('lib.lua')).toContain('a = 2');
    expect(project.sessions()[2].prompt).toMatch(/same lines of lib\.lua.*Make them again/);
    expect(project.exists('one.lua')).toBe(true);
  });

  test('a question comes before a failure, and --retry-failed retries once in a launch', async () => {
    const project = newProject([{ ...breaks, times: 5 }, adds('two', { reply: 'TASK_QUESTION: Which?' })]);
    const { summary } = await project.exits(2, '--keep-going', '--retry-failed');
    expect([project.halt().kind, project.marks(), project.sessions().length]).toEqual(['NeedsInput', '!/ ', 2]);
    expect(summary).toMatch(/^Not ready.*\n\nNeeds you\n! Question: 2\. Add two\n✗ TestsFailed: 1\. Add one/);
    expect(project.git('status', '--porcelain')).toBe(' M tasks.md');
  });

  test('the exit code is 2 even when --max-tasks ends the launch', async () => {
    const project = newProject([breaks, adds('two')]);
    await project.exits(2, '--keep-going', '--max-tasks', '1');
    expect(project.marks()).toBe('!x ');
  });

  test('a task that is set aside can be rolled back, and then starts from nothing', async () => {
    const project = newProject([breaks, edits('two', 'a = 1', 'a = wrong', { times: 0 }), adds('two')]);
    await project.exits(2, '--keep-going');
    expect((await project.rollback()).patch).toContain('set-aside');
    expect([project.marks(), project.exists('one.lua'), project.exists('two.lua')]).toEqual([' x ', false, true]);
  });
});
