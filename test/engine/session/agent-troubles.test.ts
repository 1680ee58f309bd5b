import { expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const unknownError = { outcome: { kind: 'limited', cause: 'error', message: 'New words.', resetAt: null } };
const TWO = '- [ ] Add one\n- [ ] Add two\n';
const continued = (project) =>
  project
    .events('session.started')
    .filter(({ task }) => task)
    .map(({ continues }) => continues ?? null);

test('an unknown error that stays halts with its text, and the task is not marked as failed', async () => {
  const project = new InProcessProject({ rules: [unknownError], settings: { limits: { maxPausesPerTask: 2 } } });
  await project.exits(2);
  expect(project.halt()).toMatchObject({ kind: 'AgentUnavailable', reason: expect.stringContaining('New words.') });
  expect([project.marks(), project.failures(), project.sessions().length]).toEqual(['/', [], 3]);
});

test.each([
  [1, 0, 'xx'],
  [2, 2, 'x/'],
])('a sign-in error that comes %i times in mid-run gives exit %i', async (times, code, marks) => {
  const rules = [adds('one'), { fault: 'expired', times }, adds('two')];
  const project = new InProcessProject({ tasks: TWO, rules });
  await project.exits(code);
  expect([project.marks(), project.sessions().length]).toEqual([marks, 3]);
});

test('a conversation goes on after a limit, but not in a retry or in the next task', async () => {
  const project = new InProcessProject({
    tasks: TWO,
    settings: { retry: { maxRetries: 1 } },
    rules: [
      { times: 1, fault: 'quota', conversation: 'first' },
      { times: 1, reply: 'TASK_FAILED: no', conversation: 'first' },
      adds('one', { conversation: 'second' }),
      adds('two'),
    ],
  });
  await project.exits(0);
  expect(continued(project)).toEqual([null, 'first', null, null]);
});

test('a conversation that keeps ending in unknown errors is given up', async () => {
  const project = new InProcessProject({ rules: [{ ...unknownError, times: 2, conversation: 'c' }, adds('one')] });
  await project.exits(0);
  expect(continued(project)).toEqual([null, 'c', null]);
});

test('fallbackModels: auto moves to another family, with no wait', async () => {
  const project = new InProcessProject({
    rules: [{ model: 'claude', fault: 'quota' }, adds('one')],
    settings: { model: 'claude-opus-5-5-high', modelConfig: { fallbackModels: 'auto' } },
  });
  await project.exits(0);
  expect(project.sessions().map(({ model }) => model)).toEqual(['claude-opus-5-5-high', 'gemini-3.8-flash-high']);
  expect(project.events('wait.started')).toEqual([]);
});

test.each([
  [0, 'Do not start subagents'],
  [2, 'at most 2 subagents'],
])('terminal.subagents: %i is in the prompt', async (subagents, words) => {
  const project = new InProcessProject({ rules: [adds('one')], settings: { terminal: { subagents } } });
  await project.exits(0);
  expect(project.sessions()[0].prompt).toContain(words);
});

test('a change outside the paths of a task fails it, until it is taken back', async () => {
  const project = new InProcessProject({
    tasks: '- [ ] Add one <!-- runner paths: ["src/**"] -->\n',
    settings: { retry: { maxRetries: 1 } },
    rules: [
      { when: 'take back the changes to other.lua', steps: [{ remove: 'other.lua' }] },
      {
        when: 'only files that match src/**',
        steps: [{ write: { 'src/a.lua': 'return 1', 'other.lua': 'return 2' } }],
      },
    ],
  });
  await project.exits(0);
  expect(project.failures()).toEqual(['RiskGate']);
});

test.each([
  ['git commit -qam Mine', 'refs/heads/main moved from'],
  ['git tag v1', 'refs/tags/v1 was created'],
  ['git branch -D old', 'refs/heads/old was deleted, and was at'],
])('an agent that gets "%s" past the guard is named in the verdict', async (command, words) => {
  const steps = [
    { write: { 'a.lua': 'return 2\n' } },
    { run: `git -c user.name=A -c user.email=a@b ${command.slice(4)}` },
  ];
  const project = new InProcessProject({ git: true, files: { 'a.lua': 'return 1\n' }, rules: [{ steps }] });
  project.git('branch', 'old');
  await project.exits(0);
  expect(project.flags()).toContain('movedRefs');
  expect(project.report()).toContain(words);
});
