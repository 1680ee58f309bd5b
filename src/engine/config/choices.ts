// What the flags offer. It stands alone so that `--help` need not load the settings' schema.

export const AGENT_NAMES = ['agy', 'codex', 'gemini', 'claude', 'acp', 'custom'] as const;

/** The most tasks that may run at once. */
export const MAX_JOBS = 16;
