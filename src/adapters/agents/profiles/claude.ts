import { UserError } from '../../../engine/errors.ts';
import { sum } from '../../../engine/text/format.ts';
import { modelFlag, type Profile, type StreamEvent, type Turn, versionIn } from '../profile.ts';
import { toolLine, toolOutput } from '../turn.ts';

const SIGN_IN = 'Run "claude" once and sign in, or set ANTHROPIC_API_KEY.';
const TOKEN_FIELDS = ['input_tokens', 'output_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];

function readEvent(event: StreamEvent, turn: Turn): void {
  const blocks: StreamEvent[] = Array.isArray(event.message?.content) ? event.message.content : [];
  for (const block of blocks) {
    if (event.type === 'assistant' && block.type === 'text') turn.line(String(block.text));
    else if (block.type === 'tool_use') turn.line(toolLine(block.name, block.input));
    else if (block.type === 'tool_result') toolOutput(turn, block.content);
  }
  if (event.type === 'system' && event.subtype === 'init') turn.model = event.model ?? null;
  else if (event.subtype === 'api_retry') turn.line(`⚠ retrying after ${event.error ?? event.error_status}`);
  else if (event.type === 'rate_limit_event') {
    const { status, resetsAt } = event.rate_limit_info ?? {};
    turn.resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : null;
  } else if (event.type === 'result') readResult(event, turn);
}

function readResult(result: StreamEvent, turn: Turn): void {
  turn.finished = true;
  turn.tokens = result.usage ? sum(TOKEN_FIELDS.map((field) => result.usage[field] ?? 0)) : null;
  turn.costUsd = result.total_cost_usd ?? null;
  // "success" can come with is_error, and then the result is the program's words and not the model's.
  if (result.subtype === 'success' && !result.is_error) turn.reply = String(result.result ?? '');
  else {
    const status = result.api_error_status
      ? `status ${result.api_error_status}`
      : turn.resetAt && 'usage limit reached';
    turn.error = [result.result ?? result.errors?.join('\n') ?? result.subtype, status].filter(Boolean).join('\n');
  }
}

export const claude: Profile = {
  program: 'claude',
  get credentials(): RegExp {
    const cloud = process.env.CLAUDE_CODE_USE_BEDROCK ? '|AWS_' : process.env.CLAUDE_CODE_USE_VERTEX ? '|GOOGLE_' : '';
    return new RegExp(`^(ANTHROPIC_|CLAUDE_${cloud})`);
  },
  hasSandbox: false,
  remedies: { install: 'Install Claude Code', signIn: SIGN_IN },
  async probe(ask) {
    const version = versionIn('claude', await ask(['--version']));
    const isSignedIn = (await ask(['auth', 'status'])).code === 0;
    if (!isSignedIn && !ask.environment.ANTHROPIC_API_KEY) throw new UserError(`claude is not signed in. ${SIGN_IN}`);
    return { version, models: null, signIn: isSignedIn ? 'signed in' : 'by key, which the first session will test' };
  },
  oneShot: {
    arguments: (call) => [
      '-p',
      '--output-format',
      'stream-json',
      '--verbose',
      '--dangerously-skip-permissions',
      ...modelFlag('--model', call),
    ],
    read: readEvent,
  },
};
