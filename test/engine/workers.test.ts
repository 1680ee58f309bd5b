import { expect, test } from 'vitest';
import { adds } from '../rig/project.ts';
import { runTogether } from '../rig/two-lanes.ts';

const testCommand = (command) => ({ build: { commands: [{ name: 'test', command }] } });

test('two workers run at once, each in its own lane, and the integrator commits both', async () => {
  const { project, marksMeanwhile, code } = await runTogether({ one: adds('one').steps[0], two: adds('two').steps[0] });
  expect(code).toBe(0);
  expect(marksMeanwhile).toBe('//');
  expect(project.sessions().map(({ workspace }) => workspace)).toEqual(project.lanes);
  expect(project.marks()).toBe('xx');
  expect(project.git('show', '--name-only', '--format=', 'HEAD~1')).toBe('one.lua\ntasks.md');
  expect(project.git('show', '--name-only', '--format=', 'HEAD')).toBe('tasks.md\ntwo.lua');
  expect(project.git('status', '--porcelain')).toBe('');
});

test('work that passes alone, and fails on top of the task before it, is not ticked and does not reach the head', async () => {
  const { project, code } = await runTogether({
    one: adds('one').steps[0],
    two: adds('two').steps[0],
    settings: testCommand('test ! -f one.lua || test ! -f two.lua'),
  });
  expect(code).toBe(2);
  expect(project.halt().kind).toBe('TestsFailed');
  expect(project.marks()).toBe('x!');
  expect(project.exists('two.lua')).toBe(false);
  expect(project.read('../lane-1/two.lua')).toBe('return "two"\n');
});
