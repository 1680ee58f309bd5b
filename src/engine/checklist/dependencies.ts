import type { ChecklistItem } from './model.ts';

/** Whether `task` must wait until `earlier`, which stands before it in the checklist, is finished. */
export type Dependencies = (task: ChecklistItem, earlier: ChecklistItem) => boolean;

/** A plain list is done in order. */
export const needsAllEarlier: Dependencies = () => true;

/** Of the unfinished tasks, in order: those that need none of the others. */
export function* readyTasks(unfinished: ChecklistItem[], needs: Dependencies): Generator<ChecklistItem> {
  const earlier: ChecklistItem[] = [];
  for (const task of unfinished) {
    if (!earlier.some((other) => needs(task, other))) yield task;
    earlier.push(task);
  }
}
