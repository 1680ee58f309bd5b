import { suggest } from '../config/problems.ts';
import { UserError } from '../errors.ts';
import { type Box, type Checklist, isFinished } from './model.ts';

/** The box that `--task` names. */
export function findBox({ boxes }: Checklist, id: string): Box {
  const wanted = id.trim().replace(/\.$/, '').toLowerCase();
  const box = boxes.find((each) => each.id.toLowerCase() === wanted || `line:${each.line}` === wanted);
  if (box) return box;
  const hint = suggest(
    id,
    boxes.map((each) => each.id),
  );
  throw new UserError(`No task has the id "${id}".${hint} agy-runner --dry-run lists the ids.`);
}

/** What is left to do, in order: in the whole list, or in the one box that `--task` chose. */
export function remainingTasks(checklist: Checklist, only: Box | null): Box[] {
  const tasks = only ? requiredIn(only) : checklist.tasks.filter((task) => !task.optional);
  return tasks.filter((task) => !isFinished(task));
}

const requiredIn = (box: Box): Box[] =>
  box.isGroup ? box.children.filter((child) => !child.starred).flatMap(requiredIn) : [box];
