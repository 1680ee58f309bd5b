import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { messageOf, UserError } from '../../../engine/errors.ts';
import { escapeRegExp } from '../../../engine/text/clean.ts';
import type { Environment } from '../../process/child.ts';
import { readIfThere } from '../../store/text-file.ts';
import { number, optional, showToolCall, showToolOutput, text, usageOf } from '../events.ts';
import type { AgentProgram, Call, Feed, Probed, Profile, ScreenCues, StreamFormat, Turn } from '../profile.ts';
import { inputBoxTop, quoteScreen } from '../pty/screen-text.ts';
import { askVersion, inHome, modelFlag } from './command-line.ts';
import { SERVICE_FAILURES } from './service-failures.ts';

const BOX_ROW = /^›(\s|$)/;
const EMPTY_BOX_ROW = /^›( Ask Codex to do anything)?$/;
const BUSY_ROW = /\(.*esc to interrupt\)/;
/** How far above the input box the busy row may be. */
const BUSY_ROW_REACH = 4;
const KEY_HINTS = /↑\/↓|esc to cancel|\? for shortcuts/;

// The conversation is a list of cells, each of which starts with a mark: › a prompt, • a message or a tool, ■ an error.
const PROMPT_CELL = /^› /;
const ANSWER_CELL = /^[•■] /;
const ERROR_CELL = /^■ /;
const TOOL_CELL = /^• (Ran|Running|Added|Edited|Deleted|Explored|Exploring|Called|Searched|Updated Plan|Waited)\b/;
const TOOL_OUTPUT_ROW = /^\s+([└│]|\d+ [ +-])/;
const END_OF_TURN = /^\W*Worked for <?\d/;

const codexScreen: ScreenCues = {
  echo: /^› \S/,
  keyHints: KEY_HINTS,

  state(rows) {
    const boxTop = inputBoxTop(rows, BOX_ROW);
    const shows = (pattern: RegExp): boolean => rows.some((row) => pattern.test(row));
    const bottom = rows.slice(Math.max(0, boxTop - BUSY_ROW_REACH));
    if (bottom.some((row) => BUSY_ROW.test(row))) return { kind: 'busy' };
    if (boxTop !== -1) return { kind: 'ready', draft: !EMPTY_BOX_ROW.test(rows[boxTop + 1] ?? '') };
    if (shows(/Trust this folder\?/)) return { kind: 'trust', keys: '\r' };
    if (shows(/Sign in with ChatGPT/)) return { kind: 'signedOut', text: 'Sign in with ChatGPT' };
    if (shows(/^[›>] 1\. /)) return { kind: 'dialog', text: quoteScreen(rows, KEY_HINTS) };
    return { kind: 'starting' };
  },

  conversation(rows) {
    const boxTop = inputBoxTop(rows, BOX_ROW);
    return boxTop === -1 ? rows : rows.slice(0, boxTop);
  },

  answer(rows) {
    const start = rows.findLastIndex((row) => ANSWER_CELL.test(row));
    const cell = start === -1 ? [] : rows.slice(start).filter((row) => !END_OF_TURN.test(row));
    const [first = ''] = cell;
    if (ERROR_CELL.test(first)) return { reply: [], error: cell.join(' ').replace(ERROR_CELL, '').trim() };
    // A tool's cell has its output under it, and a sentence may start with the same verb.
    const isTool = TOOL_CELL.test(first) && cell.slice(1, 3).some((row) => TOOL_OUTPUT_ROW.test(row));
    return { reply: isTool ? [] : cell.map((row) => row.replace(/^• /, '  ')), error: null };
  },

  isTurnOver(rows) {
    const marks = [END_OF_TURN, PROMPT_CELL, ANSWER_CELL];
    const lastMarked = rows.findLast((row) => marks.some((mark) => mark.test(row))) ?? '';
    return END_OF_TURN.test(lastMarked) || ERROR_CELL.test(lastMarked);
  },
};

const codexStream: StreamFormat = {
  newReader: (turn, feed) => (json) => readEvent(eventSchema.parse(json), turn, feed),
};

const eventSchema = z.lazy(() =>
  z.object({
    type: text,
    message: text,
    thread_id: text,
    error: optional(z.object({ message: text })),
    usage: optional(z.object({ input_tokens: number, output_tokens: number })),
    item: optional(
      z.object({
        type: text,
        text,
        command: text,
        aggregated_output: text,
        changes: optional(z.array(z.object({ kind: text, path: text }))),
      }),
    ),
  }),
);

function readEvent(event: z.infer<typeof eventSchema>, turn: Turn, feed: Feed): void {
  const { type, item, usage, error, message = '' } = event;
  // Without a network, Codex says this for ever.
  const isStalled = type === 'error' && message.includes('waiting for network');
  turn.stalled = isStalled ? { message, times: (turn.stalled?.times ?? 0) + 1 } : null;

  if (type === 'thread.started') turn.conversation = event.thread_id ?? null;
  else if (type === 'error') feed.writeLine(`⚠ ${message}`);
  else if (type === 'item.started' && item?.type === 'command_execution') {
    showToolCall(feed, 'run', { command: item.command });
  } else if (type === 'item.completed' && item?.type === 'agent_message') {
    turn.reply.restart(item.text);
    feed.writeLine(item.text ?? '');
  } else if (type === 'item.completed') {
    for (const { kind, path } of item?.changes ?? []) showToolCall(feed, kind, { path });
    showToolOutput(feed, item?.aggregated_output);
  } else if (type === 'turn.completed' || type === 'turn.failed') {
    turn.finished = true;
    turn.tokens = usage ? (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0) : null;
    turn.usage = usageOf(usage?.input_tokens, usage?.output_tokens);
    turn.error = type === 'turn.failed' ? (error?.message ?? 'the turn failed') : null;
  }
}

const SIGN_IN = 'Run "codex login", or set CODEX_API_KEY.';

export const codex: Profile = {
  program: 'codex',
  credentials(environment) {
    // A provider in its config names the variable that holds the key.
    const providers = Object.values(readConfig(environment).model_providers ?? {});
    const named = providers.flatMap(({ env_key: name }) => (name ? `${escapeRegExp(name)}$` : []));
    return new RegExp(`^(${['CODEX_', 'OPENAI_', 'AZURE_OPENAI_', ...named].join('|')})`);
  },
  hasOwnSandbox: true,
  ownFiles: (environment) => ({ folders: [codexFolder(environment)] }),
  provider: 'openai',
  remedies: { install: 'Install it with: npm install -g @openai/codex', signIn: SIGN_IN },
  failures: [
    { cause: 'noCredit', pattern: /spend cap|^quota exceeded\. check your plan and billing/i },
    { cause: 'refusal', pattern: /flagged (?:as|for) .{0,60}(?:policy|risk)|content_filter/i },
    { cause: 'revoked', pattern: /access token could not be refreshed/i },
    { cause: 'signedOut', pattern: /missing environment variable/i },
    { cause: 'badArguments', pattern: /not inside a trusted directory/i },
    { cause: 'quota', pattern: /hit your .{0,30}limit/i },
    { cause: 'network', pattern: /waiting for network|stream disconnected/i },
    { cause: 'outage', pattern: /model is at capacity/i },
    ...SERVICE_FAILURES,
  ],
  reportsErrors: true,
  probe,
  defaultMode: 'oneShot',
  oneShot: {
    arguments: (call) => [
      'exec',
      '--json',
      '--skip-git-repo-check',
      ...commonArguments(call),
      ...call.extraArguments,
      ...(call.conversation === null ? [] : ['resume', call.conversation]),
      '-',
    ],
    stream: codexStream,
    stderrNoise: /^Reading prompt from stdin/,
    countsTokensOf: 'conversation',
  },
  interactive: {
    arguments: (call) => [
      '--no-daemon',
      '--no-alt-screen',
      ...commonArguments(call),
      ...(call.sandbox ? ['--ask-for-approval', 'never'] : []),
      // For this run alone. Answering the trust prompt would save the folder in the user's config.
      '--config',
      `projects={${JSON.stringify(call.workspace)}={trust_level="trusted"}}`,
      ...call.extraArguments,
    ],
    cues: codexScreen,
  },
};

function commonArguments(call: Call): string[] {
  const sandbox = call.sandbox ? ['--sandbox', 'workspace-write'] : ['--dangerously-bypass-approvals-and-sandbox'];
  // A login shell sets the PATH anew on some systems, which would take the git guard off it.
  return [...sandbox, '-c', 'allow_login_shell=false', ...modelFlag(call)];
}

const codexFolder = (environment: Environment): string => environment.CODEX_HOME ?? inHome(environment, '.codex');

async function probe(program: AgentProgram): Promise<Probed> {
  const version = await askVersion('codex', program);
  const status = await program.run(['login', 'status']);
  if (status.code === 0) return { version, models: null, signIn: 'signed in' };
  // "login status" knows nothing of a key in the environment, or of another provider.
  const { environment, extraArguments } = program;
  const { model_provider: provider, profile, profiles = {} } = readConfig(environment);
  // Codex does not take OPENAI_API_KEY for a sign-in.
  const hasKey = environment.CODEX_API_KEY;
  const namesProvider = extraArguments.some((word) => /model_provider|^(--oss|--profile|-p$)/.test(word));
  const mayUseProvider =
    namesProvider || provider || profile || Object.values(profiles).some((each) => each.model_provider);
  if (!hasKey && !mayUseProvider) throw new UserError(`codex is not signed in. ${SIGN_IN}`);
  return { version, models: null, signIn: 'by key or provider, which the first session will test' };
}

function readConfig(environment: Environment) {
  const schema = z.object({
    model_provider: text,
    model_providers: optional(z.record(z.string(), z.object({ env_key: text }))),
    profile: text,
    profiles: optional(z.record(z.string(), z.object({ model_provider: text }))),
  });
  const path = join(codexFolder(environment), 'config.toml');
  try {
    return schema.parse(parseToml(readIfThere(path)?.replace(/^\ufeff/, '') ?? ''));
  } catch (error) {
    // The rest of the message quotes the file, which may hold a key.
    const [problem] = messageOf(error).split('\n');
    throw new UserError(`Codex's settings in ${path} cannot be read (${problem}). Correct the file.`);
  }
}
