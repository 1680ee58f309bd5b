import { expect, test } from 'vitest';
import { AcpProject, WORKS } from '../rig/acp.ts';
import { adds, MODES, Project } from '../rig/project.ts';

const QUICK = { limits: { pauseSeconds: 0.05 } };
const script = { keepsConversations: true };
const idsOf = (project) => project.events('session.ended').map(({ conversation }) => conversation);

test.each(MODES)('%s: after an unknown error, agy gets only a short follow-up', async (_, mode) => {
  const project = new Project({ script, settings: QUICK, rules: [{ times: 1, error: 'New words.' }, adds('one')] });
  const { stdout } = await project.exits(0, mode);
  const [first, second] = project.sessions();
  expect(second.args.join(' ')).toContain(`--conversation ${idsOf(project)[0]}`);
  expect(second.prompt).toMatch(/^Your last turn was cut short/);
  expect(second.prompt.length).toBeLessThan(first.prompt.length / 2);
  expect(stdout).toMatch(/reported an error: .*New words[\s\S]*in the same conversation/);
  expect((await project.exits(0, 'logs')).stdout).toContain('Your last turn was cut short');
});

test.each(MODES)('%s: an answer goes to the conversation that asked, in a later launch', async (_, mode) => {
  const project = new Project({ script, rules: [{ times: 1, reply: 'TASK_QUESTION: Tabs?' }, adds('one')] });
  await project.exits(2, mode);
  await project.exits(0, 'answer', 'Spaces.');
  await project.exits(0, mode);
  expect(project.sessions()[1].prompt).toMatch(/^Your question has been answered[\s\S]*Spaces\./);
  expect(new Set(idsOf(project)).size).toBe(1);
});

test.each(MODES)('%s: if agy has lost the conversation, it gets the whole prompt', async (_, mode) => {
  const project = new Project({ script, rules: [{ times: 1, reply: 'TASK_QUESTION: Tabs?' }, adds('one')] });
  await project.exits(2, mode);
  await project.exits(0, 'answer', 'Spaces.');
  project.shell('rm -r ../.gemini/antigravity-cli/brain');
  await project.exits(0, mode);
  expect(project.sessions().at(-1).prompt).toMatch(/Spaces\.[\s\S]*TASK_COMPLETED/);
  expect(new Set(idsOf(project)).size).toBe(2);
});

test('over ACP, a quota that comes as text is waited out, and the conversation goes on', async () => {
  const turns = [{ pieces: ['⚠ Individual quota reached. Resets in 1s.'] }, WORKS];
  const project = new AcpProject({ turns, capabilities: { loadSession: true } }, { settings: QUICK });
  await project.exits(0);
  expect([project.marks(), project.failures(), idsOf(project)]).toEqual(['x', [], ['session-1', 'session-1']]);
  expect(await project.leftovers()).toEqual([]);
});

test('an interactive turn that has given its marker does not wait for the server that it left running', async () => {
  const steps = [...adds('one').steps, { background: 'sleep 1000', meanwhile: 'It is up.\n\nTASK_COMPLETED' }];
  const project = new Project({ rules: [{ steps }] });
  await project.exits(0, '--interactive');
  expect(await project.leftovers()).toEqual([]);
});

test("agy's tokens in its terminal are counted once, also when a conversation goes on, and a budget holds", async () => {
  const project = new Project({
    script,
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    settings: { ...QUICK, budget: { maxTokens: 20_000 } },
    rules: [{ times: 1, error: 'New words.' }, adds('one')],
  });
  await project.exits(2);
  expect(project.events('session.ended').map(({ tokens }) => tokens)).toEqual(
    project.sessions().map(({ prompt }) => 12_400 + prompt.length),
  );
  expect([project.marks(), project.halt().kind]).toEqual(['x ', 'BudgetExceeded']);
});

test('in lanes, one agy is past its sign-in before the next one starts', async () => {
  const tasks = ['one', 'two', 'three'].map((name) => `- [ ] Add ${name} <!-- runner after: [] -->\n`).join('');
  const project = new Project({ git: true, tasks, rules: ['one', 'two', 'three'].map((name) => adds(name)) });
  const [simulator, keyring] = [project.path('../bin/agy'), project.path('../keyring')];
  const signsIn = `mkdir ${keyring} || touch ${keyring}-was-busy; sleep 0.3; rm -r ${keyring}`;
  project.write({ '../bin/contends': `#!/bin/sh\n${signsIn}\nexec ${simulator} "$@"\n` });
  project.settings({ terminal: { agentCommand: 'contends' } });
  project.commitAll();
  await project.exits(0, '--jobs', '3', '--one-shot');
  expect(project.exists('../keyring-was-busy')).toBe(false);
});
