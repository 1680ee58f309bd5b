// agy's screen names a conversation only on a clean exit, so it is looked up among the transcripts.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../process/child.ts';
import { namesIn } from '../../store/folders.ts';
import { parseJson } from '../events.ts';
import type { Profile } from '../profile.ts';
import { inHome } from './command-line.ts';

/** File times lag the clock, and some file systems keep only whole seconds. */
const CLOCK_SLACK_MS = 2000;

const folderOf = (environment: Environment): string => inHome(environment, '.gemini/antigravity-cli/brain');

const transcriptOf = (environment: Environment, id: string): string =>
  join(folderOf(environment), id, '.system_generated/logs/transcript_full.jsonl');

export const agyConversations: NonNullable<Profile['interactive']>['conversations'] = {
  exists: (environment, id) => existsSync(transcriptOf(environment, id)),
  find(environment, prompt, since) {
    const writtenAt = (id: string): number =>
      statSync(transcriptOf(environment, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const recent = namesIn(folderOf(environment)).filter((id) => writtenAt(id) >= since - CLOCK_SLACK_MS);
    const withPrompt = recent.filter((id) => wasGiven(readFileSync(transcriptOf(environment, id), 'utf8'), prompt));
    // The same prompt may have been sent a moment earlier, in a session that is over.
    return withPrompt.sort((one, other) => writtenAt(other) - writtenAt(one))[0] ?? null;
  },
};

function wasGiven(transcript: string, prompt: string): boolean {
  // A paste may change tabs and line ends.
  const squeezed = (text: string): string => text.replace(/\s+/g, '');
  const inputRow = z.object({ type: z.literal('USER_INPUT'), content: z.string() });
  return transcript
    .split('\n')
    .filter((row) => row.includes('USER_INPUT'))
    .some((row) => squeezed(inputRow.safeParse(parseJson(row)).data?.content ?? '').includes(squeezed(prompt)));
}
