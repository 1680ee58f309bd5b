import type { RunEvent } from '../../engine/log/events.ts';
import { diagnostics } from '../process/diagnostics.ts';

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
