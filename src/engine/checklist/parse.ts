import { hash } from 'node:crypto';
import { UserError } from '../errors.ts';
import { parseUsersJson } from '../text/json.ts';
import { FORMATS } from './formats/all.ts';
import type { Dialect, PlanFile } from './formats/format.ts';
import type { Checklist, ChecklistItem } from './model.ts';
import { readOutline } from './outline.ts';
import { splitQuoted } from './quoting.ts';

/** The file is no plan, or an empty one. */
export class NoTasksError extends UserError {}

/** Reads a plan in any known format. `path` is used in messages, and tells some formats from others. */
export function parseChecklist(source: string, path: string, dialect: Dialect): Checklist {
  const file = toPlanFile(source, path);
  const format = FORMATS.find((each) => each.recognises(file));
  if (!format) {
    throw new NoTasksError(
      `No tasks found in ${path}. A plan in JSON is Ralph's, with a list "userStories", or Task Master's, with a list "tasks". ` +
        'Any other plan is Markdown, with a box for each task: - [ ] Add login',
    );
  }
  const { unit, items, sections, warnings, isClosed = false, openElsewhere = null } = format.read(file, dialect);
  const tasks = items.filter((item) => !item.isGroup);
  if (tasks.length === 0) {
    const expected = file.outline ? 'A task is a list item with a box: - [ ] Add login' : 'Its list is empty.';
    throw new NoTasksError([`No tasks found in ${path}. ${expected}`, ...warnings].join('\n'));
  }
  identify(items, dialect);
  if (file.outline) for (const item of items) Object.assign(item, splitQuoted(item.details));
  return {
    path,
    source,
    format,
    unit,
    isClosed,
    openElsewhere,
    items,
    tasks,
    sections,
    warnings: openElsewhere === null ? warnings : [...warnings, openElsewhere],
    byKey: new Map(items.map((item) => [item.key, item])),
  };
}

function toPlanFile(source: string, written: string): PlanFile {
  const path = written.replaceAll('\\', '/');
  if (/\.jsonc?$/i.test(path)) return { path, source, json: parseUsersJson(source, path), outline: null };
  if (/\r[^\r\n]/.test(source) && !source.trimEnd().includes('\n')) {
    throw new UserError(`${path} ends its lines with CR alone. Save it with LF or CRLF line ends.`);
  }
  return { path, source, json: null, outline: readOutline(source.replace(/^\ufeff/, '').split(/\r?\n/), path) };
}

/** Gives each item its key, and takes its own number for its id if no other has the same. */
function identify(items: ChecklistItem[], { annotated }: Dialect): void {
  const textCounts = new Map<string, number>();
  const numberCounts = new Map<string, number>();
  for (const { id } of items) increment(numberCounts, id);
  for (const item of items) {
    item.text = annotated?.get(item.text) ?? item.text;
    item.key = `${hash('sha1', item.text).slice(0, 12)}-${increment(textCounts, item.text)}`;
    if (item.id === '' || numberCounts.get(item.id) !== 1) item.id = `line:${item.line}`;
  }
}

function increment<K>(counts: Map<K, number>, key: K): number {
  const next = (counts.get(key) ?? 0) + 1;
  counts.set(key, next);
  return next;
}
