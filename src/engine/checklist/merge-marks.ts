// A worktree run marks a copy of the user's checklist. These functions carry marks between the two.

import type { RunState } from '../log/state.ts';
import { type MarkChange, tickChanges, withMarks } from './marks.ts';
import type { Checklist } from './model.ts';

/**
 * The user's checklist with the marks that the run has made in its copy. Where the user has changed a mark since
 * `lastCopied`, theirs wins.
 */
export function withMarksOfCopy(users: Checklist, lastCopied: Checklist, copy: Checklist): string {
  const changes = users.items.flatMap((item) => {
    const mark = copy.byKey.get(item.key)?.mark;
    const isUntouched = item.mark === lastCopied.byKey.get(item.key)?.mark;
    return mark !== undefined && mark !== item.mark && isUntouched ? [{ item, mark }] : [];
  });
  return withMarks(users, changes);
}

/** The user's checklist with the ticks of the tasks that the run completed, and of their groups. */
export function withEarnedTicks(users: Checklist, tasks: RunState['tasks']): string {
  // Whether a group is ticked depends on the ticks before it, so they are noted in a copy as they are made.
  const ticked = structuredClone(users);
  const changes: MarkChange[] = [];
  for (const task of ticked.tasks) {
    if (task.status === 'done' || tasks.get(task.key)?.state !== 'done') continue;
    for (const change of tickChanges(task)) {
      change.item.status = 'done';
      changes.push(change);
    }
  }
  return withMarks(users, changes);
}
