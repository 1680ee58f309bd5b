import { expect, test } from 'vitest';
import { crashAt } from '../rig/crashing.ts';
import { adds, blocks, go, MODES, Project, working } from '../rig/project.ts';

async function killAt(project, plan, ...args) {
  expect((await crashAt(project, plan, '--one-shot', ...args)).signal).toBe('SIGKILL');
  await project.watchdogDone();
}

test('a verified task whose files have changed since is verified again, without the agent', async () => {
  const project = new Project({
    rules: [adds('one')],
    settings: { build: { commands: [{ name: 'test', command: '! grep -s wrong one.lua' }] } },
  });
  await killAt(project, { when: 'after', point: 'task.verified' });
  project.write({ 'one.lua': 'wrong' });
  await project.exits(2, '--one-shot');
  expect(project.marks()).toBe('!');
  expect(project.halt().kind).toBe('TestsFailed');
  expect(project.sessions()).toHaveLength(1);
});

test('a kill between logging a failure and marking it still ends in [!] and the same halt', async () => {
  const project = new Project({ rules: [{}] });
  await killAt(project, { when: 'after', point: 'task.failed' });
  await project.exits(2, '--one-shot');
  expect(project.marks()).toBe('!');
  expect(project.halt().kind).toBe('NoChanges');
  expect(project.sessions()).toHaveLength(1);
});

test.each([
  ['SIGINT', MODES[0][1]],
  ['SIGTERM', MODES[1][1]],
  ['SIGHUP', MODES[1][1]],
])('%s checkpoints and exits 130, and the same attempt goes on with its context (%s)', async (signal, mode) => {
  const project = new Project({
    rules: [{ ...blocks('one'), when: 'previous attempt failed' }, {}],
    settings: { retry: { maxRetries: 1 } },
  });
  const { child, done } = project.start([mode]);
  await working(project);
  child.kill(signal);
  expect(await done).toMatchObject({ code: 130, stdout: expect.stringContaining('To resume: agy-runner') });
  expect(await project.leftovers()).toEqual([]);
  expect(project.marks()).toBe('/');
  expect((await project.status()).state).toBe('stopped');

  go(project);
  await project.exits(0, mode);
  expect(project.sessions().at(-1).prompt).toMatch(/attempt 2 of 2[\s\S]*NoChanges[\s\S]*Work already begun/);
  expect(project.runs()).toHaveLength(1);
});
