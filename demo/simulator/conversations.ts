import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Flags } from './flags.ts';
import { script } from './script.ts';

/** Where the real program keeps it. */
const transcriptOf = (id: string): string =>
  join(homedir(), '.gemini/antigravity-cli/brain', id, '.system_generated/logs/transcript_full.jsonl');

/** Like the real program, it only warns of an id that it does not know, and starts afresh. */
export function openConversation({ values }: Flags): string {
  const id = values.get('conversation');
  if (id !== undefined && script.keepsConversations && existsSync(transcriptOf(id))) return id;
  if (id !== undefined) process.stderr.write(`warning: conversation "${id}" not found\n`);
  return randomUUID();
}

export function savePrompt(id: string, prompt: string): void {
  if (!script.keepsConversations) return;
  mkdirSync(dirname(transcriptOf(id)), { recursive: true });
  appendFileSync(transcriptOf(id), `${JSON.stringify({ type: 'USER_INPUT', content: prompt })}\n`);
}

export function saveAnswer(id: string, prompt: string): void {
  if (!script.keepsConversations) return;
  const row = {
    type: 'PLANNER_RESPONSE',
    input_tokens: 12_000 + prompt.length,
    cache_read_tokens: 7,
    output_tokens: 400,
  };
  appendFileSync(transcriptOf(id), `${JSON.stringify(row)}\n`);
}
