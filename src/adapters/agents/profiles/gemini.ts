import { modelFlag, type Profile, type StreamEvent, type Turn, versionIn } from '../profile.ts';
import { toolLine, toolOutput } from '../turn.ts';

function readEvent(event: StreamEvent, turn: Turn): void {
  if (event.type === 'init') turn.model = event.model ?? null;
  else if (event.type === 'message' && event.role === 'assistant') {
    turn.reply += String(event.content ?? '');
    turn.say(String(event.content ?? ''));
  } else if (event.type === 'tool_use') {
    // Nothing else separates the text before a tool call from the text after it.
    turn.reply = '';
    turn.line(toolLine(event.tool_name, event.parameters));
  } else if (event.type === 'tool_result') toolOutput(turn, event.error?.message ?? event.output);
  else if (event.type === 'error') {
    turn.line(`⚠ ${event.message}`);
    if (event.severity === 'error') turn.error = String(event.message);
  } else if (event.type === 'result') {
    turn.finished = true;
    turn.tokens = event.stats?.total_tokens ?? null;
    // It can exit 0 with this status.
    turn.error = event.status === 'success' ? null : String(event.error?.message ?? turn.error ?? 'the turn failed');
  }
}

export const gemini: Profile = {
  program: 'gemini',
  credentials: /^(GEMINI_|GOOGLE_)/,
  hasSandbox: true,
  remedies: {
    install: 'Install it with: npm install -g @google/gemini-cli',
    signIn: 'Run "gemini" once and sign in, or set GEMINI_API_KEY.',
  },
  probe: async (ask) => ({
    version: versionIn('gemini', await ask(['--version'])),
    models: null,
    signIn: 'it has no status command; the first session will tell',
  }),
  oneShot: {
    arguments: (call) => [
      '--output-format',
      'stream-json',
      '--approval-mode',
      'yolo',
      '--skip-trust',
      ...modelFlag('--model', call),
      ...(call.sandbox ? ['--sandbox'] : []),
    ],
    read: readEvent,
  },
};
