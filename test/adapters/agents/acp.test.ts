import { expect, test } from 'vitest';
import { AcpProject, WORKS } from '../../rig/acp.ts';
import { PROMPT, runSession } from '../../rig/agent-session.ts';

const continuation = { conversation: 'session-7', prompt: 'Go on.', soFar: { tokens: 0, costUsd: 0.25 } };
const lastPrompt = (project) => project.heard().at(-1).params.prompt[0].text;
const select = (id, category, values) => ({
  id,
  category,
  name: id,
  type: 'select',
  currentValue: values[0],
  options: values.map((value) => ({ value, name: value })),
});

test('a turn is permitted by the kind of the option, and its marker is put together from pieces', async () => {
  const project = new AcpProject({});
  const { outcome, conversation, output } = await runSession(project);
  expect(outcome).toEqual({ kind: 'replied', reply: 'I wrote it.\n\nTASK_COMPLETED' });
  expect([conversation, project.read('one.lua')]).toEqual(['session-1', 'return 1\n']);
  expect(output).toContain('● edit one.lua\nI wrote it.');
  expect(project.heard()[1].params).toEqual({ cwd: project.root, mcpServers: [] });
});

test('the marker in a replayed history is not the answer', async () => {
  const project = new AcpProject({ capabilities: { loadSession: true }, turns: [{ pieces: ['Not yet.'] }] });
  expect((await runSession(project, { continuation })).outcome).toEqual({ kind: 'replied', reply: 'Not yet.' });
  expect(lastPrompt(project)).toBe('Go on.');
});

test('a conversation is resumed rather than loaded where the agent can do both', async () => {
  const project = new AcpProject({ capabilities: { loadSession: true, sessionCapabilities: { resume: {} } } });
  expect((await runSession(project, { continuation })).conversation).toBe('session-7');
  expect(project.methods()).toEqual(['initialize', 'session/resume', 'session/prompt']);
});

test.each([
  ['does not know the conversation', { capabilities: { loadSession: true }, forgets: true }],
  ['cannot carry one on', {}],
])('an agent that %s gets the whole prompt in a new one', async (_, script) => {
  const project = new AcpProject(script);
  expect((await runSession(project, { continuation })).conversation).toBe('session-1');
  expect(lastPrompt(project)).toBe(PROMPT);
});

test.each([
  [{ pieces: ['Reading.', '⚠ Individual quota reached. Resets in 2h.'] }, { kind: 'limited', cause: 'quota' }],
  [{ pieces: ['⚠️ Something new went wrong.'] }, { kind: 'limited', cause: 'error' }],
  [{ pieces: ['⚠ Overloaded, retrying.\n\n', ...WORKS.pieces] }, { kind: 'replied' }],
  [{ pieces: ['The quota reached its end in my test.'] }, { kind: 'replied' }],
  [{ error: { code: 429, message: 'Slow down.' } }, { kind: 'limited', cause: 'rate' }],
  [
    { error: { code: -32603, message: 'Internal error', data: { details: 'new' } } },
    { kind: 'limited', cause: 'error' },
  ],
  [{ pieces: ['Reading.', 'unexpected status 503: Off.\n\n'] }, { kind: 'limited', cause: 'outage' }],
  [{ pieces: ['Error: connection refused'] }, { kind: 'limited', cause: 'network' }],
  [{ pieces: ['Not sure what to do.\n\n'] }, { kind: 'replied' }],
  [{}, { kind: 'limited', cause: 'error' }],
  [{ writes: WORKS.writes }, { kind: 'limited', cause: 'error' }],
  [{ error: { code: -32004, message: 'Busy.' } }, { kind: 'limited', cause: 'outage' }],
  [
    { error: { code: -32003, message: 'Spent.', data: { resetsAt: '2099-01-01T00:00:00Z' } } },
    { kind: 'limited', resetAt: Date.UTC(2099, 0) },
  ],
  [{ stopReason: 'refusal' }, { kind: 'failed', message: 'the model refused to go on' }],
  [{ crashes: true }, { kind: 'failed', message: expect.stringContaining('SIGKILL') }],
])('the turn %j ends as %j', async (turn, expected) => {
  expect((await runSession(new AcpProject({ turns: [turn] }))).outcome).toMatchObject(expected);
});

test.each([
  [{ refusal: { code: -32000, message: 'Who are you?' } }, 'Who are you?'],
  [{ version: 2 }, 'version 2 of ACP'],
])('an agent that cannot be worked with is unavailable: %j', async (script, words) => {
  const { outcome } = await runSession(new AcpProject(script));
  expect(outcome).toMatchObject({ kind: 'unavailable', message: expect.stringContaining(words) });
});

test('a program that does not speak the protocol is told from a failed task', async () => {
  const terminal = { agent: 'acp', agentCommand: process.execPath, extraArguments: ['-p', '"Usage: …"'] };
  const { outcome } = await runSession(new AcpProject({}, { settings: { terminal } }));
  expect(outcome).toMatchObject({ kind: 'unavailable', remedy: expect.stringContaining('its ACP mode') });
});

test('a turn that runs out of time in a tool is a timeout, and leaves no process', async () => {
  const project = new AcpProject({ turns: [{ writes: WORKS.writes, hangs: true }] });
  expect((await runSession(project, { taskTimeoutMs: 6000 })).outcome.kind).toBe('timeout');
  expect(await project.leftovers()).toEqual([]);
});

test('a model is chosen by its family and its effort, and an unknown one is refused with the choices', async () => {
  const options = [select('m', 'model', ['flash', 'opus']), select('t', 'thought_level', ['low', 'high'])];
  const project = new AcpProject({ options });
  expect((await runSession(project, { model: 'opus-high' })).model).toBe('opus-high');
  expect(project.heard().flatMap(({ params }) => params.value ?? [])).toEqual(['opus', 'high']);
  const { outcome } = await runSession(project, { model: 'other' });
  expect(outcome).toMatchObject({ kind: 'unavailable', remedy: expect.stringContaining('flash, opus') });
});

test.concurrent.each([{ hangs: true }, { pieces: ['Let me look.'], hangs: true }])(
  'silence is an outage: %j',
  async (turn) => {
    const { outcome } = await runSession(new AcpProject({ turns: [turn] }), { taskTimeoutMs: 8000 });
    expect(outcome).toMatchObject({ kind: 'limited', cause: 'outage' });
  },
);

test.each([
  [0.75, 0.5],
  [0.125, 0.125],
])('a cost of %d after 0.25 in the same conversation adds %d', async (cost, added) => {
  const project = new AcpProject({ capabilities: { loadSession: true }, turns: [{ ...WORKS, cost }] });
  expect((await runSession(project, { continuation })).costUsd).toBe(added);
});

const BROWSER = { id: 'chat-gpt', name: 'ChatGPT' };
const KEY = { id: 'api-key', name: 'API Key' };

test.each([
  [[BROWSER, KEY], { SHOP_API_KEY: 'made-up' }, 'api-key'],
  [[BROWSER, KEY], {}, undefined],
  [[BROWSER], {}, 'chat-gpt'],
  [[{ ...BROWSER, type: 'terminal' }], {}, undefined],
])(
  'an agent that wants a sign-in, offers %j and has %j is sent %s',
  async (authMethods, environmentVariables, sent) => {
    const project = new AcpProject(
      { authMethods, capabilities: { loadSession: true } },
      { terminal: { environmentVariables } },
    );
    const { outcome } = await runSession(project, { continuation });
    const methodId = project.heard().find(({ method }) => method === 'authenticate')?.params.methodId;
    expect([methodId, outcome.kind]).toEqual([sent, sent ? 'replied' : 'unavailable']);
    if (sent) expect(lastPrompt(project)).toBe('Go on.');
  },
);
