import { type RunEvent, runEventSchema } from '../events.ts';
import { upgradeFindings } from './findings.ts';
import type { StoredEvent } from './format-1.ts';
import type { FORMAT_2 } from './format-2.ts';

type Event2 = StoredEvent<typeof FORMAT_2>;

/** One event of format 2 as events of format 3. */
export function upgradeFrom2(old: Event2): RunEvent[] {
  return [runEventSchema.parse({ ...old, ...upgradeFindings(old), ...newFields(old) })];
}

function newFields(old: Event2): object {
  switch (old.type) {
    case 'run.started':
      return { version: 3 };
    case 'run.launched':
      return { jobs: old.jobs ?? 1, usesKinds: old.usesKinds ?? true, kept: old.kept ?? keptByCommand(old.command) };
    default:
      return {};
  }
}

/** A launch of format 1 has only its command line to say which flags were typed. */
function keptByCommand(command: string): object {
  const words = command.replace(/'[^']*'/g, '').split(' ');
  const flags = { plan: '--plan', review: '--review', commit: '--commit', allowDirty: '--allow-dirty' };
  return Object.fromEntries(
    Object.entries(flags).flatMap(([name, flag]) => (words.includes(flag) ? [[name, true]] : [])),
  );
}
