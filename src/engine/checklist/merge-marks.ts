// A worktree run marks a copy of the user's checklist. These functions carry marks between the two.

import type { RunState } from '../log/state.ts';
import { withMarks } from './marks.ts';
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
export function withTicksOfCopy(users: Checklist, copy: Checklist, tasks: RunState['tasks']): string {
  const ticked = users.items.filter(({ key, status, isGroup }) => {
    const isTickedInCopy = copy.byKey.get(key)?.status === 'done';
    const isEarned = isGroup || tasks.get(key)?.state === 'done';
    return status !== 'done' && isTickedInCopy && isEarned;
  });
  return withMarks(
    users,
    ticked.map((item) => ({ item, mark: 'x' })),
  );
}
