import type { Profile } from '../profile.ts';
import { agy } from './agy.ts';
import { AGY_NOTICE_START } from './agy-failures.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';

/** Any program: its arguments come from the settings, and what it prints is its reply. */
export const custom: Profile = {
  program: null,
  credentials: () => null,
  hasOwnSandbox: false,
  ownFiles: () => ({ folders: [] }),
  provider: null,
  remedies: { install: 'Install it', signIn: 'Sign in to the agent, or list its key in terminal.passEnvironment.' },
  // It is often a script around one of these.
  failures: [...new Set([agy, claude, codex, gemini].flatMap((profile) => profile.failures))],
  reportsErrors: false,
  probe: async () => ({ version: null, models: null, signIn: 'not checked for a custom agent' }),
  defaultMode: 'oneShot',
  oneShot: { arguments: (call) => call.extraArguments, stream: null },
};

/** Any program that speaks the Agent Client Protocol. The settings give its command. */
export const acp: Profile = {
  ...custom,
  reportsErrors: true,
  probe: async () => ({ version: null, models: null, signIn: 'the first session will tell' }),
  defaultMode: 'acp',
  // It may be agy.
  acp: { arguments: (call) => call.extraArguments, noticeStart: AGY_NOTICE_START },
};
