import type { EventOf } from '../log/events.ts';
import { isFinished } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';

const MAX_NOTES = 50;

/** What a checklist's last run leaves to its next one. Null if there is nothing. */
export function inheritanceFrom(last: RunState): Omit<EventOf<'run.inherited'>, 'at'> | null {
  const isPlanUnfinished = last.listing.some((task) => !task.optional && !isFinished(task));
  const notes = [...last.notes.values()].slice(-MAX_NOTES);
  // The file may hold another plan by now, which an old hint was never meant for.
  const hints = last.hints.filter(({ isNew }) => isNew || isPlanUnfinished).map(({ task, text }) => ({ task, text }));
  const reopened = [...last.reopened.values()];
  return notes.length + hints.length + reopened.length > 0 ? { type: 'run.inherited', notes, hints, reopened } : null;
}
