import * as z from 'zod';
import { UserError } from '../../../engine/errors.ts';
import { sum } from '../../../engine/text/format.ts';
import type { Feed, Profile, Turn } from '../profile.ts';
import { askVersion, modelFlag } from './command-line.ts';
import { number, optional, showToolCall, showToolOutput, text, toolParameters } from './events.ts';

const SIGN_IN = 'Run "claude" once and sign in, or set ANTHROPIC_API_KEY.';

export const claude: Profile = {
  program: 'claude',
  credentials(environment) {
    if (environment.CLAUDE_CODE_USE_BEDROCK) return /^(ANTHROPIC_|CLAUDE_|AWS_)/;
    if (environment.CLAUDE_CODE_USE_VERTEX) return /^(ANTHROPIC_|CLAUDE_|GOOGLE_)/;
    return /^(ANTHROPIC_|CLAUDE_)/;
  },
  hasSandbox: false,
  remedies: { install: 'Install Claude Code', signIn: SIGN_IN },
  failures: [
    { cause: 'unknownModel', pattern: /issue with the selected model/i },
    { cause: 'quota', pattern: /hit your .{0,30}limit/i },
  ],
  async probe(program) {
    const version = await askVersion('claude', program);
    const status = await program.run(['auth', 'status']);
    if (status.code === 0) return { version, models: null, signIn: 'signed in' };
    if (!program.environment.ANTHROPIC_API_KEY) throw new UserError(`claude is not signed in. ${SIGN_IN}`);
    return { version, models: null, signIn: 'by key, which the first session will test' };
  },
  defaultMode: 'oneShot',
  oneShot: {
    arguments: (call) => [
      '-p',
      '--output-format',
      'stream-json',
      '--verbose',
      '--dangerously-skip-permissions',
      ...modelFlag(call),
    ],
    stream: { newReader: (turn, feed) => (json) => readEvent(eventSchema.parse(json), turn, feed) },
  },
};

const eventSchema = z.lazy(() => {
  const block = z.object({ type: text, text, name: text, input: toolParameters, content: text });
  return z.object({
    type: text,
    subtype: text,
    model: text,
    message: optional(z.object({ content: optional(z.array(block)) })),
    error: text,
    error_status: number,
    rate_limit_info: optional(z.object({ status: text, resetsAt: number })),
    result: text,
    is_error: optional(z.boolean()),
    errors: optional(z.array(z.string())),
    api_error_status: number,
    total_cost_usd: number,
    usage: optional(
      z.object({
        input_tokens: number,
        output_tokens: number,
        cache_creation_input_tokens: number,
        cache_read_input_tokens: number,
      }),
    ),
  });
});

type ClaudeEvent = z.infer<typeof eventSchema>;

function readEvent(event: ClaudeEvent, turn: Turn, feed: Feed): void {
  for (const block of event.message?.content ?? []) {
    if (event.type === 'assistant' && block.type === 'text') feed.writeLine(block.text ?? '');
    else if (block.type === 'tool_use') showToolCall(feed, block.name, block.input);
    else if (block.type === 'tool_result') showToolOutput(feed, block.content);
  }
  if (event.type === 'system' && event.subtype === 'init') turn.model = event.model ?? null;
  else if (event.subtype === 'api_retry') feed.writeLine(`⚠ retrying after ${event.error ?? event.error_status}`);
  else if (event.type === 'rate_limit_event') {
    const { status, resetsAt } = event.rate_limit_info ?? {};
    turn.resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : null;
  } else if (event.type === 'result') readResult(event, turn);
}

function readResult(event: ClaudeEvent, turn: Turn): void {
  turn.finished = true;
  turn.tokens = event.usage ? sum(Object.values(event.usage).map((count) => count ?? 0)) : null;
  turn.costUsd = event.total_cost_usd ?? null;
  // "success" can come with is_error, and then the result is the program's words and not the model's.
  if (event.subtype === 'success' && !event.is_error) {
    turn.reply = event.result ?? '';
    return;
  }
  const lines = [event.result ?? event.errors?.join('\n') ?? event.subtype];
  if (event.api_error_status) lines.push(`status ${event.api_error_status}`);
  else if (turn.resetAt !== null) lines.push('usage limit reached');
  turn.error = lines.filter(Boolean).join('\n');
}
