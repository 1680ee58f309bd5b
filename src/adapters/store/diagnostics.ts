import { appendFileSync } from 'node:fs';
import { type Logger, pino } from 'pino';
import { placeFor } from './run-files.ts';

/** pino logs for diagnosis: `run.log` has every line, and each task's `task.log` has its own. */
export function diagnosticLog(
  folder: string,
  taskFolder: () => string | undefined,
  mask: (text: string) => string,
  verbose: boolean,
): Logger {
  const write = (line: string): void => {
    const task = taskFolder();
    try {
      // Synchronous, so that the last lines before a kill are there.
      for (const name of task ? ['run.log', `${task}/task.log`] : ['run.log'])
        appendFileSync(placeFor(folder, name), mask(line), { mode: 0o600 });
    } catch {
      // Diagnosis must not add a fault to the one that it is about.
    }
  };
  return pino(
    { level: verbose ? 'debug' : 'info', base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime },
    { write },
  );
}
