import { describe, expect, test } from 'vitest';
import { InProcessProject } from '../rig/in-process.ts';
import { adds } from '../rig/project.ts';
import { hold } from '../rig/scripted-agents.ts';
import { runTogether, TWO } from '../rig/two-lanes.ts';

const LINES = 'a\nb\nc\nd\ne\nf\ng\nh\n';

test('changes to different lines of one file are both kept', async () => {
  const { project, code } = await runTogether({
    files: { 'shared.lua': LINES },
    one: { replace: ['shared.lua', 'a\n', 'one\n'] },
    two: { replace: ['shared.lua', 'h\n', 'two\n'] },
  });
  expect(code).toBe(0);
  expect(project.read('shared.lua')).toBe('one\nb\nc\nd\ne\nf\ng\ntwo\n');
});

describe('when both change the same line', () => {
  const conflict = {
    files: { 'shared.lua': LINES },
    one: { replace: ['shared.lua', 'a\n', 'one\n'] },
    two: { replace: ['shared.lua', 'a\n', 'two\n'] },
  };

  test("the later attempt fails, the head keeps the first task's text, and the other text is saved", async () => {
    const { project } = await runTogether(conflict);
    expect(project.halt()).toMatchObject({ kind: 'MergeConflict', reason: expect.stringContaining('shared.lua') });
    expect(project.marks()).toBe('x!');
    expect(project.read('shared.lua')).toBe(LINES.replace('a\n', 'one\n'));
    expect(project.read(/saved at .*\/project\/(\S+\.patch)/.exec(project.halt().reason)[1])).toContain('\n+two\n');
  });

  test("a retry is told of it, and starts from the first task's text", async () => {
    const { project, code } = await runTogether({
      ...conflict,
      retries: [{ when: 'MergeConflict', steps: [{ replace: ['shared.lua', 'one\n', 'one and two\n'] }] }],
      settings: { retry: { maxRetries: 1 } },
    });
    expect(code).toBe(0);
    expect(project.git('show', 'HEAD:shared.lua')).toMatch(/^one and two\nb\n/);
  });
});

test("a halt in one lane closes the other's session, whose work is taken up by the next launch", async () => {
  const working = hold();
  const project = new InProcessProject({
    git: true,
    lanes: 2,
    tasks: TWO,
    rules: [
      { when: 'Add one', steps: [() => working.reached], fault: 'expired' },
      adds('two', { steps: [...adds('two').steps, working.step] }),
    ],
  });
  await project.exits(2, '--commit');
  expect(project.sessions().filter(({ isOpen }) => isOpen)).toEqual([]);
  expect(project.marks()).toBe('//');

  project.script([adds('one'), { when: ['Add two', 'partial work'] }]);
  await project.exits(0, '--commit');
  expect(project.git('show', 'HEAD:two.lua')).toBe('return "two"');
  expect(project.failures()).toEqual([]);
});

test('a lane is used again, and its next task starts from all that was integrated', async () => {
  const project = new InProcessProject({
    git: true,
    lanes: 1,
    tasks: TWO,
    rules: [adds('one'), { when: 'Add two', steps: [{ replace: ['one.lua', 'one', 'one and two'] }] }],
  });
  await project.exits(0, '--commit');
  expect(project.git('show', 'HEAD:one.lua')).toBe('return "one and two"');
});
