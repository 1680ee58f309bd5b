import { suggest } from '../config/problems.ts';
import { UserError } from '../errors.ts';
import { isFinished } from '../log/queries.ts';
import type { Checklist, ChecklistItem } from './model.ts';

/** The box that `--task` names, or that has this key. A task with no number also goes by its position in the list. */
export function findItem({ items, tasks }: Checklist, id: string): ChecklistItem {
  const wanted = id.trim().replace(/\.$/, '').toLowerCase();
  const item = items.find((each) => [each.id.toLowerCase(), `line:${each.line}`, each.key].includes(wanted));
  if (item) return item;
  const unit = items.find(({ steps }) =>
    steps.some((step) => step.id.toLowerCase() === wanted || `line:${step.line}` === wanted),
  );
  if (unit)
    throw new UserError(
      `"${id}" is a step of task ${unit.id}, and is done with it. checklist.unit: box makes each box a task.`,
    );
  const atPosition = /^\d+$/.test(wanted) ? tasks[Number(wanted) - 1] : undefined;
  if (atPosition?.id === `line:${atPosition?.line}`) return atPosition;
  const ids = items.map((each) => each.id);
  const isPosition = /^\d+$/.test(wanted) && ids.some((each) => each.startsWith('line:'));
  const advice = isPosition
    ? ` A position, from 1 to ${tasks.length}, names only a task that has no number.`
    : suggest(id, ids);
  throw new UserError(`No task has the id "${id}".${advice} agy-runner --dry-run lists the ids.`);
}

/** What is left to do, in order: in the whole list, or in the one box that `--task` chose. */
export function remainingTasks(checklist: Checklist, only: ChecklistItem | null): ChecklistItem[] {
  const tasks = only ? requiredIn(only) : checklist.tasks.filter((task) => !task.optional);
  return tasks.filter((task) => !isFinished(task));
}

export const requiredIn = (item: ChecklistItem): ChecklistItem[] =>
  item.isGroup ? item.children.filter((child) => !child.starred).flatMap(requiredIn) : [item];
