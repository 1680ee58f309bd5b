import { text as readAll } from 'node:stream/consumers';
import { act, send } from './act.ts';
import { openConversation, savePrompt } from './conversations.ts';
import { type Flags, MODELS, modelOf, quit } from './flags.ts';
import { apiErrorOf, replyOf, ruleFor, script } from './script.ts';

export async function printMode(flags: Flags): Promise<never> {
  const { values } = flags;
  const format = values.get('output-format') ?? 'text';
  const conversationId = openConversation(flags);
  const conversation = { conversation_id: conversationId };
  const named = script.keepsConversations ? conversation : {};
  const emit = (event: string, payload: object): Promise<void> =>
    send(
      format === 'stream-json'
        ? `${JSON.stringify({ event, ...(event === 'init' ? named : {}), [event]: payload })}\n`
        : '',
    );
  if (script.signedOut) quit(1, "Error: authentication required. Run 'agy' to log in, then retry.");
  const model = modelOf(flags);
  if (!model) {
    const error = `invalid model selection (--model "${values.get('model')}" --effort ""): model ${values.get('model')} is not recognized as a known model or custom model in settings`;
    await emit('result', { conversation_id: '', status: 'ERROR', response: '', error });
    quit(1, `error: ${error}\nAvailable models:\n${MODELS.map(({ label }) => `  ${label}`).join('\n')}`);
  }
  const prompt = values.get('p') ?? promptFrom(await readAll(process.stdin), values.get('input-format'));
  const mayAct = values.has('dangerously-skip-permissions');
  savePrompt(conversationId, prompt);
  const played = ruleFor(prompt, model.id);
  const rule = mayAct ? played : { fault: 'denied' as const };

  let index = 0;
  /** Closes the one endless event that a flood without line breaks is sent as. */
  let floodEnding = '';
  const step = (fields: object): Promise<void> =>
    emit('step_update', { ...conversation, step_index: index, ...fields });
  const say = async (text: string): Promise<void> => {
    index++;
    // Pieces split in the middle of words, the marker included.
    for (const piece of text.match(/[\s\S]{1,23}/gu) ?? [])
      await step({ state: 'ACTIVE', step_type: 'agent_response', text_delta: piece });
    await step({ state: 'DONE', step_type: 'agent_response', text_delta: '\n' });
  };
  await emit('init', {
    cwd: process.cwd(),
    permission_mode: mayAct ? 'always-proceed' : 'request-review',
    ...(values.has('model') ? { model: model.id } : {}),
  });
  await step({ state: 'DONE', step_type: 'user_input' });
  await act(rule.steps ?? [], {
    say,
    async tool(name, subject, work) {
      const info = { name, parameters: name === 'run_command' ? { CommandLine: subject } : { Path: subject } };
      index++;
      await step({ state: 'ACTIVE', step_type: 'tool', tool_name: name, tool_info: info });
      await step({
        state: 'DONE',
        step_type: 'tool',
        tool_name: name,
        tool_info: { ...info, output: (await work()).replaceAll('\n', '\r\n') },
      });
    },
    async background(_, done) {
      process.stderr.write('root agent idle; waiting up to 30m0s for 1 background task(s)\n');
      await done;
    },
    // A headless run settles its own questions.
    ask: async () => {},
    async flood(text) {
      if (text.includes('\n')) return step({ state: 'ACTIVE', step_type: 'agent_response', text_delta: text });
      if (floodEnding === '')
        await send('{"event":"step_update","step_update":{"step_type":"tool","tool_info":{"output":"');
      await send(text);
      floodEnding = '"}}}\n';
    },
  });
  await send(floodEnding);
  if (rule.fault === 'crash') quit(2, 'panic: runtime error: invalid memory address or nil pointer dereference');

  const error = apiErrorOf(rule);
  const response = replyOf(rule);
  if (response !== '') await say(response);
  const tokens = { input_tokens: 12_000 + prompt.length, output_tokens: 400, total_tokens: 12_400 + prompt.length };
  const result = {
    ...conversation,
    status: error ? 'ERROR' : 'SUCCESS',
    response: response && `${response}\n`,
    error: error?.message,
    num_turns: 1,
    usage: tokens,
    denied_actions: rule.fault === 'denied' ? [{ action: 'command', display_name: 'Bash' }] : undefined,
  };
  if (format === 'stream-json') await emit('result', result);
  else await send(format === 'json' ? `${JSON.stringify(result)}\n` : result.response);
  await new Promise((flushed) => process.stdout.write('', flushed));
  if (error) {
    const { message, status, code } = error;
    const details = { short_error: `${status} (code ${code}): ${message}`, status, error_code: code, retryable: true };
    quit(3, `error: ${message}\nAGY_ERROR: ${JSON.stringify(details)}`);
  }
  if (rule.lingers) await new Promise(() => setInterval(() => {}, 1000));
  process.exit(0);
}

function promptFrom(input: string, format: string | undefined): string {
  if (format !== 'stream-json') return input;
  try {
    const { event, message } = JSON.parse(input);
    return event === 'user' ? message.content : quit(1, 'error: the input has no "event"');
  } catch {
    return quit(1, 'error: the input is not JSON');
  }
}
