import { appendFileSync } from 'node:fs';
import { pino } from 'pino';
import { ensureParentDir } from '../store/folders.ts';
import type { DiagnosticLogger } from './logger.ts';

export interface LogFileOptions {
  runFolder: string;
  /** The folders of the tasks that are being worked on at this moment. */
  taskFolders(): string[];
  mask(text: string): string;
  verbose: boolean;
}

/** A pino logger. `run.log` gets every line, and each task's `task.log` those that were written while it was worked on. */
export function openLogFiles({ runFolder, taskFolders, mask, verbose }: LogFileOptions): DiagnosticLogger {
  const write = (line: string): void => {
    const masked = mask(line);
    const names = ['run.log', ...taskFolders().map((folder) => `${folder}/task.log`)];
    try {
      // Synchronous, so that the last lines before a kill are there.
      for (const name of names) appendFileSync(ensureParentDir(runFolder, name), masked, { mode: 0o600 });
    } catch {
      // Diagnosis must not add a fault to the one that it is about.
    }
  };
  const level = verbose ? 'debug' : 'info';
  return pino({ level, base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime }, { write });
}
