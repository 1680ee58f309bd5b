import { expect, test } from 'vitest';
import { Project } from '../rig/project.ts';

test('the demo says that it is simulated, catches an empty test, a fault, a skip and half a task, waits out a quota, and has a question answered', async () => {
  const { stdout } = await new Project({ tasks: null, settings: null }).exits(0, 'demo', '--json');
  const events = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const story = events.flatMap(
    (event) => event.failure?.kind ?? (event.type === 'wait.started' && event.reason === 'limit' ? 'limit' : []),
  );
  expect(story).toEqual(['Unproven', 'TestsFailed', 'TestsTampered', 'limit', 'ReviewRejected']);
  expect(events.find(({ type }) => type === 'task.asked').question).toContain('before or after a discount');
  expect(events.find(({ type }) => type === 'command.accepted').command.type).toBe('answer');
  // The last task's rule plays only if its prompt holds the note of the task before.
  expect(events.at(-1).outcome).toBe('completed');
  expect(events.find(({ type }) => type === 'notice').message).toContain('simulated');
});

test('the demo of a goal has a plan sent back, and an audit that adds a task', async () => {
  const { stdout } = await new Project({ tasks: null, settings: null }).exits(0, 'demo', '--goal', '--plain');
  expect(stdout).toMatch(
    /review sent the checklist back[\s\S]*the audit rejects[\s\S]*Audit 2 approved[\s\S]*3 of 3 tasks finished/,
  );
});

test('the demo of lanes catches a caller of a renamed function, and commits every task', async () => {
  const { stdout } = await new Project({ tasks: null, settings: null }).exits(0, 'demo', '--jobs', '3', '--plain');
  expect(stdout).toMatch(/\(lane 3\)[\s\S]*6 of 6 tasks finished/);
  expect(stdout).toMatch(/\[task 2\] +✗ TestsFailed.*no attempt spent/);
});

test.runIf(process.platform === 'linux')('the demo runs in the sandbox where there is one', async () => {
  const project = new Project({ tasks: null, settings: null }).offerSandbox();
  const { stdout } = await project.exits(0, 'demo', '--goal', '--plain');
  expect([stdout.includes('not in the sandbox'), stdout.includes('3 of 3 tasks finished')]).toEqual([false, true]);
});
