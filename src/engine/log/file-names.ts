// The names of the files in a run's folder. They are part of the stored format.

import { join } from 'node:path';

export const runFolder = (stateFolder: string, runId: string): string => join(stateFolder, 'runs', runId);

/** A run's id begins with its number. */
export const ordinalOf = (runId: string | undefined): number => Number.parseInt(runId ?? '0', 10);

export const EVENTS_FILE = 'events.jsonl';
export const REPORT_FILE = 'report.md';
export const REPORT_PAGE = 'report.html';
/** Comments on the diff that have yet to be sent. */
export const COMMENTS_FILE = 'comments.json';
/** How the run stood when a person last looked at it. */
export const LAST_LOOK_FILE = 'last-look.json';
/** A copy of the file that `--from` named. */
export const SOURCE_FILE = 'source.md';

type InFolder = { folder: string };

export const taskFolder = (ordinal: number, id: string): string =>
  `tasks/${String(ordinal).padStart(3, '0')}-${id.replace(/[^\w.]+/g, '-')}`;

/** The flags of a launch, with which a dashboard has the run go on. */
export const flagsFile = (launchId: string): string => `flags-${launchId}.json`;

export const nextAttemptFolder = (task: InFolder & { attempts: unknown[] }): string =>
  `${task.folder}/attempt-${task.attempts.length + 1}`;
export const approachFile = (task: InFolder): string => `${task.folder}/plan.md`;
export const patchFile = (attempt: InFolder): string => `${attempt.folder}/changes.patch`;
export const checksFile = (attempt: InFolder): string => `${attempt.folder}/checks.log`;
export const resultsFile = (attempt: InFolder): string => `${attempt.folder}/results.json`;
export const promptFile = (session: { files: string }): string => `${session.files}.prompt.md`;
export const outputFile = (session: { files: string }): string => `${session.files}.output.log`;
export const replyFile = (session: { files: string }): string => `${session.files}.reply.md`;
export const evidenceFolder = (session: { files: string }): string => `${session.files}.evidence`;
/** What was sent in place of the prompt, in a conversation that went on. */
export const followUpFile = (session: { files: string }): string => `${session.files}.follow-up.md`;
