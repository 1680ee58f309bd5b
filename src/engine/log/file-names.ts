// The names of the files in a run's folder. They are part of the stored format.

import { join } from 'node:path';

export const runFolder = (stateFolder: string, runId: string): string => join(stateFolder, 'runs', runId);

/** A run's id begins with its number. */
export const ordinalOf = (runId: string | undefined): number => Number.parseInt(runId ?? '0', 10);

export const EVENTS_FILE = 'events.jsonl';
export const REPORT_FILE = 'report.md';
/** A copy of the file that `--from` named. */
export const SOURCE_FILE = 'source.md';

type InFolder = { folder: string };

export const taskFolder = (ordinal: number, id: string): string =>
  `tasks/${String(ordinal).padStart(3, '0')}-${id.replace(/[^\w.]+/g, '-')}`;

export const approachFile = (task: InFolder): string => `${task.folder}/plan.md`;
export const patchFile = (attempt: InFolder): string => `${attempt.folder}/changes.patch`;
export const checksFile = (attempt: InFolder): string => `${attempt.folder}/checks.log`;
export const resultsFile = (attempt: InFolder): string => `${attempt.folder}/results.json`;
export const promptFile = (session: { files: string }): string => `${session.files}.prompt.md`;
export const outputFile = (session: { files: string }): string => `${session.files}.output.log`;
export const replyFile = (session: { files: string }): string => `${session.files}.reply.md`;
/** What was sent in place of the prompt, in a conversation that went on. */
export const followUpFile = (session: { files: string }): string => `${session.files}.follow-up.md`;
