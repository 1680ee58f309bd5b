import type { EventOf, ListedTask } from '../log/events.ts';
import type { RunState } from '../log/state.ts';
import { oneLine } from '../text/clean.ts';
import type { ChecklistAccess } from './edit-review.ts';
import type { Checklist, ChecklistItem } from './model.ts';

/** Reads the checklist, and logs how its tasks differ from those that the log lists. */
export function readAndLogChecklist({ log, checklist }: ChecklistAccess): Checklist {
  const current = checklist.read();
  const splice = spliceListing(
    log.state.listing,
    current.tasks.map((task) => withLoggedStatus(log.state, current, task)),
  );
  if (splice) log.record(splice);
  return current;
}

/** Where the file cannot say that a task is running or has failed, the log does. */
export function withLoggedStatus(state: RunState, { format }: Checklist, task: ChecklistItem): ChecklistItem {
  const record = format.recordsProgress || task.status !== 'open' ? undefined : state.tasks.get(task.key);
  if (record?.state === 'failed') return { ...task, status: 'failed' };
  return record?.state === 'open' ? { ...task, status: 'running' } : task;
}

export const toListedTask = ({ key, id, line, text, status, optional, section, kinds }: ChecklistItem): ListedTask => ({
  key,
  ...(hasOwnNumber(id) ? { number: id } : {}),
  line,
  text,
  status,
  optional,
  ...(kinds.length > 0 ? { kinds } : {}),
  heading: oneLine(section.headings.at(-1) ?? '', 80),
});

/** The smallest splice that turns the known list into the one just read. Null if they are the same. */
export function spliceListing(
  known: ListedTask[],
  tasks: ChecklistItem[],
): Omit<EventOf<'checklist.read'>, 'at'> | null {
  const shortest = Math.min(known.length, tasks.length);
  let sameAtStart = 0;
  while (sameAtStart < shortest && isSame(known[sameAtStart], tasks[sameAtStart], 0)) sameAtStart++;
  if (sameAtStart === known.length && sameAtStart === tasks.length) return null;

  const shift = (tasks.at(-1)?.line ?? 0) - (known.at(-1)?.line ?? 0);
  let sameAtEnd = 0;
  while (sameAtEnd < shortest - sameAtStart && isSame(known.at(-1 - sameAtEnd), tasks.at(-1 - sameAtEnd), shift)) {
    sameAtEnd++;
  }
  return {
    type: 'checklist.read',
    start: sameAtStart,
    remove: known.length - sameAtEnd - sameAtStart,
    insert: tasks.slice(sameAtStart, tasks.length - sameAtEnd).map(toListedTask),
    shift,
  };
}

const hasOwnNumber = (id: string): boolean => !id.startsWith('line:');

function isSame(old: ListedTask | undefined, now: ChecklistItem | undefined, lineShift: number): boolean {
  return (
    old !== undefined &&
    old.key === now?.key &&
    old.line + lineShift === now.line &&
    old.status === now.status &&
    old.optional === now.optional &&
    (old.number !== undefined) === hasOwnNumber(now.id)
  );
}
