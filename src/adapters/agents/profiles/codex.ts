import { homedir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../../engine/errors.ts';
import { readIfThere } from '../../store/text-file.ts';
import {
  type Call,
  modelFlag,
  type Profile,
  type ScreenCues,
  type StreamEvent,
  type Turn,
  versionIn,
} from '../profile.ts';
import { dialogText, inputBoxTop } from '../screen-reply.ts';
import { toolLine, toolOutput } from '../turn.ts';

const SIGN_IN = 'Run "codex login", or set CODEX_API_KEY.';

const config = (): string =>
  readIfThere(join(process.env.CODEX_HOME ?? join(homedir(), '.codex'), 'config.toml')) ?? '';

const shared = (call: Call): string[] => [
  ...(call.sandbox ? ['--sandbox', 'workspace-write'] : ['--dangerously-bypass-approvals-and-sandbox']),
  ...modelFlag('--model', call),
];

function readEvent({ type, item, usage, message, error }: StreamEvent, turn: Turn): void {
  // Without a network, Codex says this for ever.
  const isStalled = type === 'error' && /waiting for network/.test(message);
  turn.stalled = isStalled ? { message, times: (turn.stalled?.times ?? 0) + 1 } : null;
  if (type === 'error') turn.line(`⚠ ${message}`);
  else if (type === 'item.started' && item?.type === 'command_execution')
    turn.line(toolLine('run', { command: item.command }));
  else if (type === 'item.completed' && item?.type === 'agent_message') {
    turn.reply = String(item.text ?? '');
    turn.line(turn.reply);
  } else if (type === 'item.completed') {
    for (const { kind, path } of item?.changes ?? []) turn.line(toolLine(kind, { path }));
    toolOutput(turn, item?.aggregated_output);
  } else if (type === 'turn.completed' || type === 'turn.failed') {
    turn.finished = true;
    turn.tokens = usage ? (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0) : null;
    turn.error = type === 'turn.failed' ? String(error?.message ?? 'the turn failed') : null;
  }
}

const BOX_ROW = /^›(\s|$)/;
const TOOL_ROW = /^• (Ran|Running|Added|Edited|Deleted|Explored|Exploring|Called|Searched|Updated Plan|Waited)\b/;

const screen: ScreenCues = {
  echo: /^› \S/,
  state(rows) {
    const top = inputBoxTop(rows, BOX_ROW);
    const shows = (pattern: RegExp): boolean => rows.some((row) => pattern.test(row));
    if (rows.slice(Math.max(0, top - 4)).some((row) => /\(.*esc to interrupt\)/.test(row))) return { kind: 'busy' };
    if (top !== -1) return { kind: 'ready', draft: !/^›( Ask Codex to do anything)?$/.test(rows[top + 1] ?? '') };
    if (shows(/Trust this folder\?/)) return { kind: 'trust' };
    if (shows(/Sign in with ChatGPT/)) return { kind: 'signedOut', text: 'Sign in with ChatGPT' };
    return shows(/^[›>] 1\. /) ? { kind: 'dialog', text: dialogText(rows) } : { kind: 'starting' };
  },
  conversation(rows) {
    const top = inputBoxTop(rows, BOX_ROW);
    return top === -1 ? rows : rows.slice(0, top);
  },
  answer(rows) {
    const start = rows.findLastIndex((row) => /^[•■] /.test(row));
    const cell = start === -1 ? [] : rows.slice(start).filter((row) => !/^\W*Worked for \d/.test(row));
    if (cell[0]?.startsWith('■')) return { reply: [], error: cell.join(' ').slice(2).trim() };
    // A tool's cell has its output under it, and a sentence may start with the same verb.
    const isTool = TOOL_ROW.test(cell[0] ?? '') && cell.slice(1, 3).some((row) => /^\s+([└│]|\d+ [ +-])/.test(row));
    return { reply: isTool ? [] : cell.map((row) => row.replace(/^• /, '  ')), error: null };
  },
  isTurnOver: (rows) =>
    /^\W*Worked for \d|^■ /.test(rows.findLast((row) => /^(\W*Worked for \d|[•■›] )/.test(row)) ?? ''),
};

export const codex: Profile = {
  program: 'codex',
  // A provider in its config names the variable that holds the key.
  get credentials(): RegExp {
    const named = [...config().matchAll(/^\s*env_key\s*=\s*["'](\w+)["']/gm)].map(([, name]) => `|${name}$`);
    return new RegExp(`^(CODEX_|OPENAI_|AZURE_OPENAI_${named.join('')})`);
  },
  hasSandbox: true,
  remedies: { install: 'Install it with: npm install -g @openai/codex', signIn: SIGN_IN },
  async probe(ask) {
    const version = versionIn('codex', await ask(['--version']));
    if ((await ask(['login', 'status'])).code === 0) return { version, models: null, signIn: 'signed in' };
    // "login status" knows nothing of a key in the environment, or of another provider.
    const hasOtherWay =
      ['CODEX_API_KEY', 'OPENAI_API_KEY'].some((name) => ask.environment[name]) ||
      /^\s*(model_provider|profile)\s*=/m.test(config());
    if (!hasOtherWay) throw new UserError(`codex is not signed in. ${SIGN_IN}`);
    return { version, models: null, signIn: 'by key or provider, which the first session will test' };
  },
  oneShot: { arguments: (call) => ['exec', '--json', '--skip-git-repo-check', ...shared(call), '-'], read: readEvent },
  interactive: {
    arguments: (call) => [
      ...['--no-daemon', '--no-alt-screen', ...shared(call), ...(call.sandbox ? ['--ask-for-approval', 'never'] : [])],
      // For this run alone. Answering the trust prompt would save the folder in the user's config.
      ...['--config', `projects={${JSON.stringify(call.workspace)}={trust_level="trusted"}}`],
    ],
    cues: screen,
  },
};
