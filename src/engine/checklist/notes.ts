// Some methods have the agent add a commit id or a note to its task's line. The task is still the same one.

import type { Checklist } from './model.ts';

/** Whether `text` is `old` with something added at its end. */
export const isAnnotationOf = (text: string, old: string): boolean =>
  text.startsWith(old) && /^[\s(,;:[—–]/.test(text.slice(old.length));

/** The notes that the tasks with these keys have gained. */
export function findAnnotations(
  before: Checklist,
  after: Checklist,
  keys: string[],
): { task: string; was: string; text: string }[] {
  if (before.source === after.source) return [];
  const countOf = ({ items }: Checklist, text: string): number => items.filter((item) => item.text === text).length;
  return keys.flatMap((task) => {
    const was = before.byKey.get(task)?.text;
    if (was === undefined || countOf(after, was) >= countOf(before, was)) return [];
    const now = after.tasks.find(({ text }) => isAnnotationOf(text, was) && countOf(before, text) === 0);
    return now ? { task, was, text: now.text } : [];
  });
}
