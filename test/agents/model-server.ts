import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const COMMAND = 'echo "return 1" > one.lua';
const REPLY = ['I wrote one.lua.\n\nTASK_COM', 'PLETED'];
const detail = (type, fields) => ({ '@type': `type.googleapis.com/google.rpc.${type}`, ...fields });

/** For each API: its refusals, and the events of a turn that runs one command and then answers. */
const APIS = {
  gemini: {
    quota: () => [
      429,
      {
        code: 429,
        status: 'RESOURCE_EXHAUSTED',
        message: 'You have exhausted your capacity on this model. Your quota will reset after 2s.',
        details: [
          detail('ErrorInfo', { reason: 'QUOTA_EXHAUSTED', domain: 'cloudcode-pa.googleapis.com' }),
          detail('RetryInfo', { retryDelay: '7000s' }),
        ],
      },
    ],
    signedOut: () => [
      401,
      { code: 401, status: 'UNAUTHENTICATED', message: 'Request had invalid authentication credentials.' },
    ],
    events({ contents }, play) {
      const { command = COMMAND, reply } = play(JSON.stringify(contents));
      const hasRun = contents.at(-1).parts.some((part) => part.functionResponse);
      const parts = hasRun
        ? (reply ? [reply] : REPLY).map((piece) => ({ text: piece }))
        : [{ functionCall: { name: 'run_shell_command', args: { command } } }];
      const chunks = parts.map((part) => ({ candidates: [{ index: 0, content: { role: 'model', parts: [part] } }] }));
      chunks.at(-1).candidates[0].finishReason = 'STOP';
      chunks.at(-1).usageMetadata = { promptTokenCount: 70, candidatesTokenCount: 30, totalTokenCount: 100 };
      return chunks;
    },
  },
  claude: {
    quota: () => [429, { type: 'rate_limit_error', message: 'This request would exceed your rate limit.' }],
    longWait: () => [429, { type: 'rate_limit_error', message: 'Come back later.' }, { 'retry-after': '7200' }],
    signedOut: () => [401, { type: 'authentication_error', message: 'invalid x-api-key' }],
    events({ messages, model, tools = [] }, play) {
      const { command = COMMAND, reply = REPLY.join(''), inBackground = false } = play(JSON.stringify(messages));
      const shell = tools.find(({ name }) => /^bash$/i.test(name))?.name;
      const hasRun = JSON.stringify(messages).includes('"tool_result"');
      const isAnswer = hasRun || tools.length === 0;
      const input = JSON.stringify({ command, description: 'A command', run_in_background: inBackground });
      const [block, delta] = isAnswer
        ? [
            { type: 'text', text: '' },
            { type: 'text_delta', text: reply },
          ]
        : [
            { type: 'tool_use', id: 'toolu_1', name: shell, input: {} },
            { type: 'input_json_delta', partial_json: input },
          ];
      const message = {
        id: `msg_${messages.length}`,
        role: 'assistant',
        model,
        content: [],
        usage: { input_tokens: 70 },
      };
      return [
        { type: 'message_start', message },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        {
          type: 'message_delta',
          delta: { stop_reason: isAnswer ? 'end_turn' : 'tool_use' },
          usage: { output_tokens: 30 },
        },
        { type: 'message_stop' },
      ];
    },
  },
  codex: {
    quota: () => [
      429,
      { type: 'usage_limit_reached', plan_type: 'plus', resets_at: Math.floor(Date.now() / 1000) + 1 },
    ],
    outage: () => [503, { message: 'The kettle is off.' }],
    signedOut: () => [401, { code: 'invalid_api_key', message: 'Incorrect API key provided.' }],
    events({ input, text: format }, play) {
      const { command = COMMAND, reply = REPLY.join('') } = play(JSON.stringify(input));
      const message = (words) => ({
        type: 'message',
        role: 'assistant',
        id: 'm',
        content: [{ type: 'output_text', text: words }],
      });
      const call = {
        type: 'function_call',
        call_id: 'c',
        name: 'exec_command',
        arguments: JSON.stringify({ cmd: command }),
      };
      const hasRun = input.some(({ type }) => type === 'function_call_output');
      const item = format?.format ? message('{"title":"One"}') : hasRun ? message(reply) : call;
      return [
        { type: 'response.created', response: { id: 'r' } },
        { type: 'response.output_item.done', item },
        {
          type: 'response.completed',
          response: { id: 'r', usage: { input_tokens: 70, output_tokens: 30, total_tokens: 100 } },
        },
      ];
    },
  },
};

/** A scripted model on loopback. `refusal(body)` is asked before each turn request, and names a refusal or nothing. `play(conversation)` may give another `command` and `reply`, and for Claude Code `inBackground`. */
export async function startModelServer(agent, refusal, play = () => ({})) {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (!/responses$|streamGenerateContent|messages(\?|$)/.test(request.url) || body === '')
      return response.writeHead(404).end('{}');
    const refused = refusal(body);
    if (refused) {
      const [status, error, headers] = APIS[agent][refused]();
      return response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify({ error }));
    }
    const events = APIS[agent].events(JSON.parse(body), play);
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(
        events
          .map((event) => `${agent === 'claude' ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
          .join(''),
      );
  });
  // It is also the proxy, and forwards nothing.
  server.on('connect', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
