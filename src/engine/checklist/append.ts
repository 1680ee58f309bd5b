import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../errors.ts';
import type { NewTask } from '../log/events.ts';
import type { Dialect } from './formats/format.ts';
import type { Checklist, ChecklistItem } from './model.ts';
import { parseChecklist } from './parse.ts';

/** A plan with one more task. `added` is the text that it has gained, with line feeds. */
export interface Appended {
  source: string;
  added: string;
  item: ChecklistItem;
}

/** Throws unless the plan can gain just that one task, with all of its others as they were. */
export function appendTask(checklist: Checklist, task: NewTask, dialect: Dialect): Appended {
  const { source, path, format } = checklist;
  const lineEnd = source.includes('\r\n') ? '\r\n' : '\n';
  for (const { offset, text } of format.insertions(checklist, task, dialect)) {
    const longer = source.slice(0, offset) + text.replaceAll('\n', lineEnd) + source.slice(offset);
    const after = parseChecklist(longer, path, dialect);
    const [item, ...others] = after.items.filter(({ key }) => !checklist.byKey.has(key));
    const isAsMeant = item?.status === 'open' && !item.optional && item.kinds.length === 0 && others.length === 0;
    if (
      isAsMeant &&
      checklist.items.every((old) => isDeepStrictEqual(meaningOf(old), meaningOf(after.byKey.get(old.key))))
    )
      return { source: longer, added: text, item };
  }
  throw new UserError(
    checklist.unit === 'file'
      ? `All of ${path} is one task, so it cannot take another. To have it done again, use "agy-runner redo".`
      : `No task can be appended to ${path} without changing its others. Look for a code block or a comment that is never closed.`,
  );
}

/** An id that is a line number may move. */
const meaningOf = (item: ChecklistItem | undefined): unknown =>
  item && [item.id.replace(/^line:.*/, ''), item.status, item.options, item.isGroup, item.steps.length];
