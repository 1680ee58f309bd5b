import type { Box } from '../checklist/model.ts';
import { oneLine } from '../text/clean.ts';
import type { EventOf, Listed } from './events.ts';

export const listed = ({ key, id, line, text, status, optional, section }: Box): Listed => ({
  key,
  ...(id.startsWith('line:') ? {} : { number: id }),
  line,
  text,
  status,
  optional,
  heading: oneLine(section.headings.at(-1) ?? '', 80),
});

/** The smallest splice that turns the known list into the one just read. Null if they are the same. */
export function spliceListing(known: Listed[], tasks: Box[]): Omit<EventOf<'checklist.read'>, 'at'> | null {
  const same = (old: Listed | undefined, now: Box | undefined, shift: number): boolean =>
    old !== undefined &&
    old.key === now?.key &&
    old.line + shift === now.line &&
    old.status === now.status &&
    old.optional === now.optional &&
    (old.number === undefined) === now.id.startsWith('line:');
  const shortest = Math.min(known.length, tasks.length);
  let start = 0;
  while (start < shortest && same(known[start], tasks[start], 0)) start++;
  if (start === known.length && start === tasks.length) return null;

  const shift = (tasks.at(-1)?.line ?? 0) - (known.at(-1)?.line ?? 0);
  let kept = 0;
  while (kept < shortest - start && same(known.at(-1 - kept), tasks.at(-1 - kept), shift)) kept++;
  const insert = tasks.slice(start, tasks.length - kept).map(listed);
  return { type: 'checklist.read', start, remove: known.length - kept - start, insert, shift };
}
