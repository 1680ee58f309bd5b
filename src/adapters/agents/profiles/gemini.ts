import * as z from 'zod';
import { number, optional, showToolCall, showToolOutput, text, toolParameters, usageOf } from '../events.ts';
import type { Call, ErrorCodes, Feed, Profile, Turn } from '../profile.ts';
import { askVersion, inHome, modelFlag, resumeFlag } from './command-line.ts';
import { SERVICE_FAILURES } from './service-failures.ts';

const BY_EXIT_CODE: Record<number, ErrorCodes['known']> = {
  41: { cause: 'signedOut' },
  44: {
    cause: 'cannotStart',
    remedy: "Gemini CLI's own sandbox needs Docker or Podman. Install one, or turn terminal.sandbox off.",
  },
  52: { cause: 'badArguments', remedy: "Correct Gemini CLI's own settings." },
  // The limit on turns.
  53: { cause: 'refusal' },
  // The folder is not trusted.
  55: { cause: 'badArguments' },
};

export const gemini: Profile = {
  program: 'gemini',
  credentials: () => /^(GEMINI_|GOOGLE_)/,
  hasOwnSandbox: true,
  ownFiles: (environment) => ({
    folders: [inHome({ HOME: environment.GEMINI_CLI_HOME ?? environment.HOME }, '.gemini')],
    credentials: environment.GOOGLE_GENAI_USE_VERTEXAI ? [inHome(environment, '.config/gcloud')] : [],
  }),
  provider: 'gcp.gemini',
  remedies: {
    install: 'Install it with: npm install -g @google/gemini-cli',
    signIn: 'Run "gemini" once and sign in, or set GEMINI_API_KEY.',
  },
  failures: [
    { cause: 'refusal', pattern: /loop (?:was )?detected|maximum session turns/i },
    { cause: 'barred', pattern: /location is not supported/i },
    { cause: 'signedOut', pattern: /set an auth method/i },
    { cause: 'quota', pattern: /exhausted your (?:capacity|daily quota)/i },
    { cause: 'outage', pattern: /no capacity available/i },
    ...SERVICE_FAILURES,
  ],
  errorCodes: ({ exitCode }) => ({ known: BY_EXIT_CODE[exitCode ?? 0] }),
  reportsErrors: true,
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
      ...resumeFlag(call),
      ...commonArguments(call),
    ],
    stream: { newReader: (turn, feed) => (json) => readEvent(eventSchema.parse(json), turn, feed) },
    stderrNoise: /^YOLO mode is enabled|^Ripgrep is not available|^\[STARTUP\]/,
    countsTokensOf: 'session',
  },
  acp: { arguments: (call) => ['--acp', ...commonArguments(call)], takesModelFlag: true, reportsTokens: true },
};

function commonArguments(call: Call): string[] {
  return ['--skip-trust', ...modelFlag(call), ...(call.sandbox ? ['--sandbox'] : []), ...call.extraArguments];
}

const eventSchema = z.lazy(() =>
  z.object({
    type: text,
    model: text,
    session_id: text,
    role: text,
    content: text,
    tool_name: text,
    parameters: toolParameters,
    output: text,
    severity: text,
    message: text,
    status: text,
    error: optional(z.object({ message: text })),
    stats: optional(z.object({ total_tokens: number, input_tokens: number, output_tokens: number })),
  }),
);

function readEvent(event: z.infer<typeof eventSchema>, turn: Turn, feed: Feed): void {
  const { content = '', message = '' } = event;
  switch (event.type) {
    case 'init':
      turn.model = event.model ?? null;
      turn.conversation = event.session_id ?? null;
      break;
    case 'message':
      if (event.role !== 'assistant') break;
      turn.reply.add(content);
      feed.write(content);
      break;
    case 'tool_use':
      // Nothing else separates the text before a tool call from the text after it.
      turn.reply.restart();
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
      turn.usage = usageOf(event.stats?.input_tokens, event.stats?.output_tokens);
      // It can exit 0 although the status says that it failed.
      turn.error = event.status === 'success' ? null : (event.error?.message ?? turn.error ?? 'the turn failed');
  }
}
