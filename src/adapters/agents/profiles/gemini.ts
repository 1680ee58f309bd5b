import * as z from 'zod';
import type { Feed, Profile, Turn } from '../profile.ts';
import { askVersion, modelFlag } from './command-line.ts';
import { number, optional, showToolCall, showToolOutput, text, toolParameters } from './events.ts';

export const gemini: Profile = {
  program: 'gemini',
  credentials: () => /^(GEMINI_|GOOGLE_)/,
  hasSandbox: true,
  remedies: {
    install: 'Install it with: npm install -g @google/gemini-cli',
    signIn: 'Run "gemini" once and sign in, or set GEMINI_API_KEY.',
  },
  failures: [
    { cause: 'signedOut', pattern: /set an auth method/i },
    { cause: 'quota', pattern: /exhausted your (?:capacity|daily quota)/i },
    { cause: 'outage', pattern: /no capacity available/i },
  ],
  probe: async (program) => ({
    version: await askVersion('gemini', program),
    models: null,
    signIn: 'it has no status command; the first session will tell',
  }),
  defaultMode: 'oneShot',
  oneShot: {
    arguments: (call) => [
      '--output-format',
      'stream-json',
      '--approval-mode',
      'yolo',
      '--skip-trust',
      ...modelFlag(call),
      ...(call.sandbox ? ['--sandbox'] : []),
    ],
    stream: { newReader: (turn, feed) => (json) => readEvent(eventSchema.parse(json), turn, feed) },
  },
};

const eventSchema = z.lazy(() =>
  z.object({
    type: text,
    model: text,
    role: text,
    content: text,
    tool_name: text,
    parameters: toolParameters,
    output: text,
    severity: text,
    message: text,
    status: text,
    error: optional(z.object({ message: text })),
    stats: optional(z.object({ total_tokens: number })),
  }),
);

function readEvent(event: z.infer<typeof eventSchema>, turn: Turn, feed: Feed): void {
  const { content = '', message = '' } = event;
  switch (event.type) {
    case 'init':
      turn.model = event.model ?? null;
      break;
    case 'message':
      if (event.role !== 'assistant') break;
      turn.reply += content;
      feed.write(content);
      break;
    case 'tool_use':
      // Nothing else separates the text before a tool call from the text after it.
      turn.reply = '';
      showToolCall(feed, event.tool_name, event.parameters);
      break;
    case 'tool_result':
      showToolOutput(feed, event.error?.message ?? event.output);
      break;
    case 'error':
      feed.writeLine(`⚠ ${message}`);
      if (event.severity === 'error') turn.error = message;
      break;
    case 'result':
      turn.finished = true;
      turn.tokens = event.stats?.total_tokens ?? null;
      // It can exit 0 although the status says that it failed.
      turn.error = event.status === 'success' ? null : (event.error?.message ?? turn.error ?? 'the turn failed');
  }
}
