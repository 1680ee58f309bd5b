import type { Profile } from '../profile.ts';

/** Any program: its arguments come from the settings, and what it prints is its reply. */
export const custom: Profile = {
  program: null,
  credentials: null,
  hasSandbox: false,
  remedies: { install: 'Install it', signIn: 'Sign in to the agent, or list its key in terminal.passEnvironment.' },
  probe: async () => ({ version: null, models: null, signIn: 'not checked for a custom agent' }),
  oneShot: { arguments: () => [], read: null },
};
