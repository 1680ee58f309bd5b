import { hash } from 'node:crypto';
import type { Settings } from '../config/schema.ts';
import { mergeOptions, type TaskOptions } from '../config/task-options.ts';
import { UserError } from '../errors.ts';
import type { TaskStatus } from '../log/events.ts';
import { listSome } from '../text/format.ts';
import { OUR_REASON } from './box-line.ts';
import type { Checklist, ChecklistItem } from './model.ts';
import { readOptionComments, withoutComments } from './option-comments.ts';
import { type Entry, readOutline } from './outline.ts';

export type Dialect = Pick<Settings['checklist'], 'dashMeans' | 'rules'>;

const STATUS_BY_MARK: Record<string, TaskStatus> = {
  '': 'open',
  '/': 'running',
  '~': 'running',
  x: 'done',
  X: 'done',
  '!': 'failed',
  '-': 'skipped',
};
const NO_OPTIONS: TaskOptions = { allow: [] };

/** Reads a checklist. `path` is used in messages, and tells a Kiro list from others. */
export function parseChecklist(source: string, path: string, dialect: Dialect): Checklist {
  if (/\r[^\r\n]/.test(source) && !source.trimEnd().includes('\n')) {
    throw new UserError(`${path} ends its lines with CR alone. Save it with LF or CRLF line ends.`);
  }
  const { entries, strays } = readOutline(source.replace(/^\ufeff/, '').split(/\r?\n/), path);
  const warnings = [...strays].map(
    ([place, lines]) =>
      `${lines.length === 1 ? '1 box is not a task' : `${lines.length} boxes are not tasks`}, being in ${place}: ${atLines(lines)}.`,
  );
  const items = toItems(entries, path, dialect);
  const tasks = items.filter((item) => !item.isGroup);
  if (tasks.length === 0) {
    throw new UserError(
      [`No tasks found in ${path}.`, ...warnings, 'Write each task as a list item with a box: - [ ] Add login'].join(
        ' ',
      ),
    );
  }
  const dashed = tasks.find((task) => task.mark.trim() === '-');
  if (dashed && dialect.dashMeans === null && /(^|[\\/])\.kiro[\\/]/.test(path)) {
    throw new UserError(
      `${path}:${dashed.line}: Kiro writes [-] for a task in progress, while elsewhere it means skipped. ` +
        'Set checklist.dashMeans to inProgress or skipped in agy-runner.yaml.',
    );
  }
  const odd = tasks.filter((task) => !(task.mark.trim() in STATUS_BY_MARK));
  if (odd.length > 0) {
    const marks = listSome([...new Set(odd.map((task) => `[${task.mark}]`))]);
    warnings.push(`An unknown mark (${marks}) counts as open: ${atLines(odd.map((task) => task.line))}.`);
  }
  const blank = entries.filter((entry) => textOf(entry) === '').map((entry) => entry.line);
  if (blank.length > 0) warnings.push(`A box with no text is not a task: ${atLines(blank)}.`);
  return { source, items, tasks, byKey: new Map(items.map((item) => [item.key, item])), warnings };
}

function toItems(entries: Entry[], path: string, { dashMeans, rules }: Dialect): ChecklistItem[] {
  const items = new Map<Entry, ChecklistItem>();
  const occurrences = new Map<string, number>();
  const numbers = new Map<string | undefined, number>();
  for (const { number } of entries) increment(numbers, number);
  const matchers = rules.map(({ match, heading, ...options }) => ({
    match: new RegExp(match ?? '', 'i'),
    heading: heading === undefined ? null : new RegExp(heading, 'i'),
    options,
  }));

  for (const entry of entries) {
    const text = textOf(entry);
    if (text === '') continue;
    const { line, source, mark, markColumn, starred, section } = entry;
    const parent = (entry.parent && items.get(entry.parent)) ?? null;
    const own = readOptionComments([entry.rest.replace(OUR_REASON, ''), ...entry.prose].join('\n'), `${path}:${line}`);
    const byRule = matchers
      .filter(({ match, heading }) => match.test(text) && (!heading || section.headings.some((at) => heading.test(at))))
      .map(({ options }) => options);
    const options = [...byRule, ...own].reduce<TaskOptions>(mergeOptions, parent?.options ?? NO_OPTIONS);
    const marked = mark.trim() === '-' && dashMeans === 'inProgress' ? 'running' : STATUS_BY_MARK[mark.trim()];
    const item: ChecklistItem = {
      key: `${hash('sha1', text).slice(0, 12)}-${increment(occurrences, text)}`,
      id: entry.number !== undefined && numbers.get(entry.number) === 1 ? entry.number : `line:${line}`,
      status: options.skip && marked !== 'done' ? 'skipped' : (marked ?? 'open'),
      details: entry.details
        .join('\n')
        .replace(/^\s*\n/, '')
        .trimEnd(),
      optional: starred || Boolean(parent?.optional),
      hasOwnOptions: own.length > 0,
      isGroup: false,
      children: [],
      ...{ line, source, text, mark, markColumn, starred, options, section, parent },
    };
    items.set(entry, item);
    parent?.children.push(item);
    if (parent && !starred) parent.isGroup = true;
  }
  return [...items.values()];
}

const textOf = ({ rest, prose }: Entry): string =>
  withoutComments(rest.replace(OUR_REASON, '')).trim() || (/^\s/.test(prose[0] ?? '') ? (prose[0]?.trim() ?? '') : '');

const atLines = (lines: number[]): string => `${lines.length === 1 ? 'line' : 'lines'} ${listSome(lines, 10)}`;

function increment<K>(counts: Map<K, number>, key: K): number {
  const next = (counts.get(key) ?? 0) + 1;
  counts.set(key, next);
  return next;
}
