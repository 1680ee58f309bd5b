// What the flags offer. It stands alone so that `--help` need not load the settings' schema.

export const AGENT_NAMES = ['agy', 'codex', 'gemini', 'claude', 'acp', 'custom'] as const;

/** The most tasks that may run at once. */
export const MAX_JOBS = 16;

/** The switches that a resumed run remembers. */
export const KEPT_SWITCHES = [
  'plan',
  'review',
  'commit',
  'allowDirty',
  'keepGoing',
  'audit',
  'sandbox',
  'acceptBaseline',
] as const;

/** Without its dashes in front. */
export const flagOf = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
