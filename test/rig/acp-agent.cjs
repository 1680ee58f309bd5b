// A scripted agent that speaks the Agent Client Protocol on stdin and stdout. test/rig/acp.ts describes its script.
const { appendFileSync, existsSync, readFileSync, writeFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { createInterface } = require('node:readline');

const scriptFile = process.argv[2];
const script = JSON.parse(readFileSync(scriptFile, 'utf8'));
const heardFile = `${scriptFile}.heard`;
const waiting = new Map();

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (sessionId, fields) => send({ method: 'session/update', params: { sessionId, update: fields } });
const say = (sessionId, text) =>
  update(sessionId, { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const timesHeard = (method) =>
  existsSync(heardFile) ? readFileSync(heardFile, 'utf8').split(`"${method}"`).length - 1 : 0;

async function isPermitted(sessionId) {
  const options = [
    { optionId: 'allow', name: 'No', kind: 'reject_once' },
    { optionId: 'a', name: 'Always', kind: 'allow_always' },
    { optionId: 'b', name: 'Once', kind: 'allow_once' },
  ];
  const id = `permission-${waiting.size}`;
  send({ id, method: 'session/request_permission', params: { sessionId, options, toolCall: { toolCallId: id } } });
  const { outcome } = await new Promise((resolve) => waiting.set(id, resolve));
  return outcome.optionId === 'b';
}

function reopen({ sessionId }) {
  return script.forgets ? { error: { code: -32002, message: `No session ${sessionId}` } } : { result: {} };
}

const METHODS = {
  initialize: () => ({
    result: {
      protocolVersion: script.version ?? 1,
      agentCapabilities: script.capabilities,
      authMethods: script.authMethods,
      _meta: script.meta,
    },
  }),
  authenticate: () => ({ result: {} }),
  '_session/steering': () => ({ result: { outcome: script.steering } }),
  'session/new': () =>
    script.refusal
      ? { error: script.refusal }
      : { result: { sessionId: `session-${timesHeard('session/new')}`, configOptions: script.options } },
  'session/resume': reopen,
  'session/load'(params) {
    say(params.sessionId, 'An old answer.\nTASK_COMPLETED\n');
    return reopen(params);
  },
  'session/set_config_option': () => ({ result: { configOptions: script.options } }),
  async 'session/prompt'({ sessionId }) {
    const turn = script.turns[timesHeard('session/prompt') - 1] ?? script.turns.at(-1);
    for (const [file, text] of Object.entries(turn.writes ?? {})) {
      update(sessionId, { sessionUpdate: 'tool_call', toolCallId: file, kind: 'edit', title: file });
      if (await isPermitted(sessionId)) writeFileSync(file, text);
    }
    while (turn.awaits && timesHeard(turn.awaits[0]) < turn.awaits[1]) await sleep(10);
    for (const piece of turn.pieces ?? []) say(sessionId, piece);
    if (turn.cost)
      update(sessionId, {
        sessionUpdate: 'usage_update',
        used: 1,
        size: 9,
        cost: { amount: turn.cost, currency: 'USD' },
      });
    if (turn.crashes) process.kill(process.pid, 'SIGKILL');
    if (turn.hangs) await new Promise(() => {});
    return turn.error ? { error: turn.error } : { result: { stopReason: turn.stopReason ?? 'end_turn' } };
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === undefined) return waiting.get(id)(result);
  appendFileSync(heardFile, `${JSON.stringify({ method, params })}\n`);
  if (script.authMethods && method.startsWith('session/') && timesHeard('authenticate') === 0)
    return send({ id, error: { code: -32000, message: 'Authentication required' } });
  if (id !== undefined) send({ id, ...(await METHODS[method](params)) });
});
