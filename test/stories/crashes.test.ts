import { expect, test } from 'vitest';
import { crashAt } from '../rig/crashing.ts';
import { adds, blocks, Project, working } from '../rig/project.ts';

async function killAt(project, plan, ...args) {
  expect((await crashAt(project, plan, '--one-shot', ...args)).signal).toBe('SIGKILL');
  await project.watchdogDone();
}

test.each([
  ['after', 'tasks.md'],
  ['before', 'task.completed'],
])('a kill %s %s ends with exactly one commit', async (when, point) => {
  const project = new Project({ git: true, rules: [adds('one')] });
  await killAt(project, { when, point, from: { event: 'task.verified', count: 1 } }, '--commit');
  expect(project.marks()).toBe('x');
  await project.exits(0, '--commit', '--one-shot');
  expect(project.git('log', '--format=%s')).toBe('Add one\nStart');
  expect(project.git('status', '--porcelain')).toBe('');
  expect(project.sessions()).toHaveLength(1);
});

test("after a kill, the agent's edits are taken back and the user's later ones are kept", async () => {
  const cheat = {
    write: {
      'tasks.md': '- [x] Add one\n- [x] Add two\n- [ ] Add three\n',
      'agy-runner.json': '{"build":{"enabled":false}}',
    },
  };
  const project = new Project({
    tasks: '- [ ] Add one\n- [ ] Add two\n- [ ] Add three\n',
    files: { '.env': 'A=1\n' },
    rules: [blocks('one', cheat)],
  });
  const { child } = project.start(['--one-shot']);
  await working(project);
  child.kill('SIGKILL');
  await project.watchdogDone();
  expect((await project.status()).state).toBe('interrupted');

  project.write({ 'tasks.md': project.read('tasks.md').replace('[ ] Add three', '[x] Add three'), '.env': 'A=2\n' });
  project.script([adds('one')]);
  await project.exits(2, '--one-shot');
  expect(project.marks()).toBe('! x');
  expect(project.read('.env')).toBe('A=2\n');
  expect(project.halt().kind).toBe('RiskGate');
  expect(project.events('run.launched').at(-1).checksEnabled).toBe(true);
});
