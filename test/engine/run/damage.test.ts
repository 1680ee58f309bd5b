import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const TWO = '- [ ] Add one\n- [ ] Add two\n';
const editing = (text) => adds('one', { times: 1, steps: [...adds('one').steps, { write: { 'tasks.md': text } }] });

describe('when the checklist is edited during a session', () => {
  test('a new task is accepted, a tick is reopened, and the right box is ticked although it has moved', async () => {
    const project = new InProcessProject({
      tasks: TWO,
      rules: [editing('- [ ] Add new\n- [x] Add one\n- [x] Add two\n'), adds('two'), adds('new')],
    });
    await project.exits(0, '--max-tasks', '1');
    expect(project.marks()).toBe(' x ');
    expect(project.notices()).toMatch(/Reopened "Add one", "Add two"[\s\S]*New in the checklist: "Add new"/);
  });

  test.each([
    ['a task that is gone', '- [/] Add one\n', 'removed or reworded'],
    ['an emptied file', '', 'can no longer be read'],
  ])('%s halts the run with a copy, and running again goes on without the agent', async (_, text, reason) => {
    const project = new InProcessProject({ tasks: TWO, rules: [editing(text), adds('two')] });
    await project.exits(2);
    expect(project.halt()).toMatchObject({ kind: 'ChecklistChanged', reason: expect.stringContaining(reason) });
    expect(project.read('tasks.md')).toBe(text);
    cpSync(/saved at (.*)/.exec(project.halt().reason)[1], project.path('tasks.md'));
    await project.exits(0);
    expect(project.marks()).toBe('xx');
    expect(project.sessions()).toHaveLength(2);
  });

  test("a tick that the task's tests write is reopened too", async () => {
    const project = new InProcessProject({ tasks: TWO, rules: [adds('one')] });
    await project.exits(
      0,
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
  const project = new InProcessProject({ tasks: TWO, rules: [{ steps }] });
  const { all } = await project.exits(2);
  expect(all).toMatch(/StateDamaged[\s\S]*was deleted during the run/);
  expect(project.marks()).toBe('/ ');
});

describe('the log of an unfinished run', () => {
  async function unfinishedRun() {
    const project = new InProcessProject({ tasks: TWO, rules: [adds('one', { fault: 'expired' })] });
    await project.exits(2);
    project.script([adds('one'), adds('two')]);
    return { project, log: join(project.runFolder(), 'events.jsonl') };
  }

  test('loses a torn last line, and the run resumes', async () => {
    const { project, log } = await unfinishedRun();
    appendFileSync(log, '{"type":"task.verif');
    await project.exits(0);
    expect(project.events('task.completed')).toHaveLength(2);
    expect(project.runs()).toHaveLength(1);
  });

  test.each([
    ['damage in the middle', '"task.opened"', '"task.op', /StateDamaged.*damaged at line \d.*agy-runner clean/],
    ['a newer format', '"version":3', '"version":4', /StateDamaged.*newer agy-runner/],
  ])('with %s halts the run, and is neither changed nor passed over', async (_, old, damage, reason) => {
    const { project, log } = await unfinishedRun();
    const damaged = readFileSync(log, 'utf8').replace(old, damage);
    writeFileSync(log, damaged);
    expect((await project.exits(2)).all).toMatch(reason);
    expect(readFileSync(log, 'utf8')).toBe(damaged);
    expect(project.marks()).toBe('/ ');
    expect(project.runs()).toHaveLength(1);
  });
});
