import { appendFileSync } from 'node:fs';
import { pino } from 'pino';
import QuickLRU from 'quick-lru';
import type { RunEvent } from '../../engine/log/events.ts';
import { type DiagnosticLogger, diagnostics } from '../process/diagnostics.ts';
import { ensureParentDir } from '../store/folders.ts';

/** A whole prompt may be an argument. */
const MAX_TEXT_CHARACTERS = 4000;

export interface LogFileOptions {
  runFolder: string;
  /** The folders of the tasks that are being worked on at this moment. */
  taskFolders(): string[];
  mask(text: string): string;
  verbose: boolean;
}

/** A pino logger. `run.log` gets every line, and each task's `task.log` those that were written while it was worked on. */
export function openLogFiles({ runFolder, taskFolders, mask, verbose }: LogFileOptions): DiagnosticLogger {
  const paths = new QuickLRU<string, string>({ maxSize: 64 });
  const pathOf = (name: string): string => {
    const path = paths.get(name) ?? ensureParentDir(runFolder, name);
    paths.set(name, path);
    return path;
  };
  const write = (line: string): void => {
    const cleaned = cleanLine(line, mask);
    const names = ['run.log', ...taskFolders().map((folder) => `${folder}/task.log`)];
    try {
      // Synchronous, so that the last lines before a kill are there.
      for (const name of names) appendFileSync(pathOf(name), cleaned, { mode: 0o600 });
    } catch {
      // Diagnosis must not add a fault to the one that it is about.
    }
  };
  const level = verbose ? 'debug' : 'info';
  return pino({ level, base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime }, { write });
}

/** Each text is masked as it was before JSON escaped it, and before it is cut, or a secret would not be recognised. */
function cleanLine(line: string, mask: LogFileOptions['mask']): string {
  const clean = (key: string, value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    if (key === 'stack') return mask(value);
    const masked = mask(value);
    return masked.length > MAX_TEXT_CHARACTERS ? `${masked.slice(0, MAX_TEXT_CHARACTERS)}…` : masked;
  };
  return `${JSON.stringify(JSON.parse(line), clean)}\n`;
}

/** These are long and explain little. `events.jsonl` has them. `level` and `at` would clash with pino's own fields. */
const LEFT_OUT = ['type', 'at', 'level', 'evidence', 'baseline', 'outsideFiles', 'insert', 'folders'];

/** Puts an event among the diagnostic lines, so that one file says both what was done and why. */
export function logEvent(event: RunEvent): void {
  const fields = Object.fromEntries(Object.entries(event).filter(([name]) => !LEFT_OUT.includes(name)));
  if (isTrouble(event)) diagnostics.warn(fields, event.type);
  else diagnostics.info(fields, event.type);
}

function isTrouble(event: RunEvent): boolean {
  if (event.type === 'notice') return event.level === 'warning';
  if (event.type === 'session.ended') return event.end.kind !== 'replied';
  if (event.type === 'run.ended') return event.halt !== null;
  return ['attempt.failed', 'task.failed', 'command.rejected'].includes(event.type);
}
