// A worktree run marks a copy of the user's checklist. These functions carry marks between the two.

import type { RunState } from '../log/state.ts';
import { tickChanges, withMarks } from './marks.ts';
import type { Checklist, ChecklistItem, MarkChange } from './model.ts';

/**
 * The user's checklist with the marks that the run has made in its copy. Where the user has changed a mark since
 * `lastCopied`, theirs wins.
 */
export function withMarksOfCopy(users: Checklist, lastCopied: Checklist, copy: Checklist): string {
  const before = boxesOf(lastCopied);
  const ofRun = boxesOf(copy);
  const changes = [...boxesOf(users)].flatMap(([name, item]) => {
    const mark = ofRun.get(name)?.mark;
    const isUntouched = item.mark === before.get(name)?.mark;
    return mark !== undefined && mark !== item.mark && isUntouched ? [{ item, mark, isOwnBoxOnly: true }] : [];
  });
  return withMarks(users, changes);
}

/** Each item and step that has a mark, under a name that is the same in every version of the file. */
function boxesOf({ items }: Checklist): Map<string, ChecklistItem> {
  const boxes = new Map<string, ChecklistItem>();
  for (const item of items) {
    if (item.markAt) boxes.set(item.key, item);
    const counts = new Map<string, number>();
    for (const step of item.steps) {
      const occurrence = (counts.get(step.text) ?? 0) + 1;
      counts.set(step.text, occurrence);
      boxes.set(`${item.key} ${occurrence} ${step.text}`, step);
    }
  }
  return boxes;
}

/** The user's checklist with the ticks of the tasks that the run completed, and of their groups. */
export function withEarnedTicks(users: Checklist, tasks: RunState['tasks']): string {
  // Whether a group is ticked depends on the ticks before it, so they are noted in a copy as they are made.
  const ticked = structuredClone({ tasks: users.tasks });
  const changes: MarkChange[] = [];
  for (const task of ticked.tasks) {
    if (task.status === 'done' || tasks.get(task.key)?.state !== 'done') continue;
    for (const change of tickChanges(task)) {
      changes.push({ ...change, item: { ...change.item } });
      change.item.status = 'done';
    }
  }
  return withMarks(users, changes);
}
