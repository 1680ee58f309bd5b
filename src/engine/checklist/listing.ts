import type { EventOf, ListedTask } from '../log/events.ts';
import { kindsOf } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import { oneLine } from '../text/clean.ts';
import type { ChecklistAccess } from './edit-review.ts';
import type { Checklist, ChecklistItem } from './model.ts';
import { withoutComments } from './option-comments.ts';
import { whenManual } from './permissions.ts';

/** Reads the checklist, and logs how its tasks differ from those that the log lists. */
export function readAndLogChecklist({ log, checklist }: ChecklistAccess): Checklist {
  const current = checklist.read();
  const splice = spliceListing(
    log.state.listing,
    current.tasks.map((task) => withManualByKind(log.state, withLoggedStatus(log.state, current, task))),
  );
  if (splice) log.record(splice);
  const title = titleOf(current);
  if (title !== null && title !== log.state.title) log.record({ type: 'checklist.titled', title });
  return current;
}

function titleOf({ sections }: Checklist): string | null {
  const heading = sections.find(({ level }) => level === 1)?.headings.at(-1);
  return heading ? oneLine(withoutComments(heading), 100) : null;
}

function withManualByKind(state: RunState, task: ChecklistItem): ChecklistItem {
  const when = task.options.manual === undefined && whenManual(task, kindsOf(state, task.key));
  return when ? { ...task, options: { ...task.options, manual: when === 'now' || when } } : task;
}

/** Where the file cannot say that a task is running or has failed, the log does. */
export function withLoggedStatus(state: RunState, { format }: Checklist, task: ChecklistItem): ChecklistItem {
  const record = format.recordsProgress || task.status !== 'open' ? undefined : state.tasks.get(task.key);
  if (record?.state === 'failed') return { ...task, status: 'failed' };
  return record?.state === 'open' ? { ...task, status: 'running' } : task;
}

export function toListedTask(task: ChecklistItem): ListedTask {
  const { key, id, line, text, status, optional, section, kinds } = task;
  const manual = whenManual(task, []);
  return {
    key,
    ...(hasOwnNumber(id) ? { number: id } : {}),
    line,
    text,
    status,
    optional,
    ...(kinds.length > 0 ? { kinds } : {}),
    ...(manual ? { manual } : {}),
    heading: oneLine(section.headings.at(-1) ?? '', 80),
  };
}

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
    old.manual === (whenManual(now, []) ?? undefined) &&
    (old.number !== undefined) === hasOwnNumber(now.id)
  );
}
