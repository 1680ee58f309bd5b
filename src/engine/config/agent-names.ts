/** In a file of its own, so that `--help` can list them without loading the settings' schema. */
export const AGENT_NAMES = ['agy', 'codex', 'gemini', 'claude', 'acp', 'custom'] as const;
