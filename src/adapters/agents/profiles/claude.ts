import * as z from 'zod';
import { UserError } from '../../../engine/errors.ts';
import type { TokenUsage } from '../../../engine/session/ports.ts';
import { sum } from '../../../engine/text/format.ts';
import { number, optional, showToolCall, showToolOutput, text, toolParameters } from '../events.ts';
import type { AgentProgram, Feed, Probed, Profile, StreamFormat, Turn } from '../profile.ts';
import { askVersion, inHome, modelFlag, resumeFlag } from './command-line.ts';
import { SERVICE_FAILURES } from './service-failures.ts';

const claudeStream: StreamFormat = {
  newReader: (turn, feed) => (json) => readEvent(eventSchema.parse(json), turn, feed),
};

const eventSchema = z.lazy(() => {
  const block = z.object({ type: text, text, name: text, input: toolParameters, content: text });
  return z.object({
    type: text,
    subtype: text,
    model: text,
    session_id: text,
    tasks: optional(z.array(z.unknown())),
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
    modelUsage: optional(
      z.record(
        z.string(),
        z.object({
          inputTokens: number,
          outputTokens: number,
          cacheCreationInputTokens: number,
          cacheReadInputTokens: number,
        }),
      ),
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
  // When a background command ends, the same process takes another turn and gives another result.
  if (event.type === 'assistant' || event.subtype === 'init') turn.finished = false;
  if (event.type === 'system' && event.subtype === 'init') {
    turn.model = event.model ?? null;
    turn.conversation = event.session_id ?? null;
  } else if (event.subtype === 'background_tasks_changed') {
    const isAnyLeft = Boolean(event.tasks?.length);
    if (turn.awaitsBackground && !isAnyLeft) turn.finished = false;
    turn.awaitsBackground = isAnyLeft;
  } else if (event.subtype === 'api_retry') feed.writeLine(`⚠ retrying after ${event.error ?? event.error_status}`);
  else if (event.type === 'rate_limit_event') {
    const { status, resetsAt } = event.rate_limit_info ?? {};
    turn.resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : null;
  } else if (event.type === 'result') readResult(event, turn);
}

function readResult(event: ClaudeEvent, turn: Turn): void {
  turn.finished = true;
  turn.usage = usageIn(event);
  turn.tokens = turn.usage && turn.usage.input + turn.usage.output;
  turn.costUsd = event.total_cost_usd ?? null;
  // "success" can come with is_error, and then the result is the program's words and not the model's.
  if (event.subtype === 'success' && !event.is_error) {
    turn.reply.restart(event.result ?? '');
    turn.error = null;
    return;
  }
  turn.codes = { status: event.api_error_status };
  turn.awaitsBackground = false;
  const lines = [event.result ?? event.errors?.join('\n') ?? event.subtype];
  if (turn.resetAt !== null) lines.push('usage limit reached');
  turn.error = lines.filter(Boolean).join('\n');
}

/** `modelUsage` covers the whole process with its subagents, and `usage` only the last turn of the main agent. */
function usageIn({ modelUsage = {}, usage }: ClaudeEvent): TokenUsage | null {
  const totalOf = (counts: Record<string, number | undefined>): number =>
    sum(Object.values(counts).map((count) => count ?? 0));
  const models = Object.values(modelUsage);
  if (models.length === 0 && !usage) return null;
  const output =
    models.length > 0 ? sum(models.map(({ outputTokens = 0 }) => outputTokens)) : (usage?.output_tokens ?? 0);
  const total = models.length > 0 ? sum(models.map(totalOf)) : totalOf(usage ?? {});
  return { input: total - output, output };
}

const SIGN_IN = 'Run "claude" once and sign in, or set ANTHROPIC_API_KEY.';
const SKIP_PERMISSIONS = '--dangerously-skip-permissions';
const REFUSES_ROOT = /cannot be used with root/i;
const NOT_AS_ROOT = 'Claude Code does not work unattended as root. Run agy-runner as an ordinary user.';

export const claude: Profile = {
  program: 'claude',
  credentials(environment) {
    if (environment.CLAUDE_CODE_USE_BEDROCK) return /^(ANTHROPIC_|CLAUDE_|AWS_)/;
    if (environment.CLAUDE_CODE_USE_VERTEX) return /^(ANTHROPIC_|CLAUDE_|GOOGLE_)/;
    return /^(ANTHROPIC_|CLAUDE_)/;
  },
  hasOwnSandbox: false,
  ownFiles: (environment) => ({
    folders: [environment.CLAUDE_CONFIG_DIR ?? inHome(environment, '.claude')],
    files: [inHome(environment, '.claude.json')],
    credentials: [
      ...(environment.CLAUDE_CODE_USE_BEDROCK ? [inHome(environment, '.aws')] : []),
      ...(environment.CLAUDE_CODE_USE_VERTEX ? [inHome(environment, '.config/gcloud')] : []),
    ],
  }),
  provider: 'anthropic',
  remedies: { install: 'Install Claude Code', signIn: SIGN_IN },
  failures: [
    { cause: 'refusal', pattern: /violate our usage policy|max(?:imum number of)?.turns|output token maximum/i },
    { cause: 'cannotStart', pattern: REFUSES_ROOT, remedy: NOT_AS_ROOT },
    { cause: 'barred', pattern: /disabled by (?:your|an|the) admin|organization has been disabled/i },
    { cause: 'revoked', pattern: /OAuth token (?:has been )?revoked/i },
    { cause: 'unknownModel', pattern: /issue with the selected model/i },
    { cause: 'quota', pattern: /hit your .{0,30}limit|specified API usage limits/i },
    ...SERVICE_FAILURES,
  ],
  reportsErrors: true,
  probe,
  async examine(program) {
    if (process.getuid?.() !== 0) return;
    // With no prompt it ends at once, one way or the other.
    const { stderr } = await program.run(['-p', SKIP_PERMISSIONS]);
    if (REFUSES_ROOT.test(stderr)) throw new UserError(NOT_AS_ROOT);
  },
  defaultMode: 'oneShot',
  oneShot: {
    arguments: (call) => [
      '-p',
      '--output-format',
      'stream-json',
      '--verbose',
      SKIP_PERMISSIONS,
      ...modelFlag(call),
      ...resumeFlag(call),
      ...call.extraArguments,
    ],
    stream: claudeStream,
    countsTokensOf: 'conversation',
  },
};

async function probe(program: AgentProgram): Promise<Probed> {
  const version = await askVersion('claude', program);
  const status = await program.run(['auth', 'status']);
  // That succeeds with any key, right or wrong.
  if (status.code === 0) return { version, models: null, signIn: 'present, and the first session will test it' };
  const hasOwnSettings = program.extraArguments.some((word) => word.startsWith('--settings'));
  if (!program.environment.ANTHROPIC_API_KEY && !hasOwnSettings)
    throw new UserError(`claude is not signed in. ${SIGN_IN}`);
  return { version, models: null, signIn: 'by key, which the first session will test' };
}
