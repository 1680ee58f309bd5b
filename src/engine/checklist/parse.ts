import { hash } from 'node:crypto';
import type { Settings } from '../config/schema.ts';
import { mergeOptions, type TaskOptions, type WrittenOptions } from '../config/task-options.ts';
import { UserError } from '../errors.ts';
import type { TaskStatus } from '../log/events.ts';
import { listSome } from '../text/format.ts';
import { OUR_REASON } from './box-line.ts';
import type { Checklist, ChecklistItem } from './model.ts';
import { readOptionComments, withoutComments } from './option-comments.ts';
import { type Outline, type RawItem, readOutline } from './outline.ts';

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
  const outline = readOutline(source.replace(/^\ufeff/, '').split(/\r?\n/), path);
  const items = toItems(outline.items, path, dialect);
  const tasks = items.filter((item) => !item.isGroup);
  if (tasks.length === 0) {
    const advice = 'Write each task as a list item with a box: - [ ] Add login';
    throw new UserError([`No tasks found in ${path}.`, ...strayWarnings(outline), advice].join(' '));
  }
  const dashed = tasks.find((task) => task.mark.trim() === '-');
  const isKiroList = /(^|[\\/])\.kiro[\\/]/.test(path);
  if (dashed && isKiroList && dialect.dashMeans === null) {
    throw new UserError(
      `${path}:${dashed.line}: Kiro writes [-] for a task in progress, while elsewhere it means skipped. ` +
        'Set checklist.dashMeans to inProgress or skipped in agy-runner.yaml.',
    );
  }
  const byKey = new Map(items.map((item) => [item.key, item]));
  return { source, items, tasks, byKey, warnings: warningsOf(outline, tasks) };
}

function toItems(rawItems: RawItem[], path: string, { dashMeans, rules }: Dialect): ChecklistItem[] {
  const items = new Map<RawItem, ChecklistItem>();
  const textCounts = new Map<string, number>();
  const numberCounts = new Map<string | undefined, number>();
  for (const { number } of rawItems) increment(numberCounts, number);
  const optionsByRule = ruleMatcher(rules);

  for (const raw of rawItems) {
    const text = textOf(raw);
    if (text === '') continue;
    const { line, number, starred, section } = raw;
    const parent = (raw.parent && items.get(raw.parent)) ?? null;
    const lineAndDetails = [raw.rest.replace(OUR_REASON, ''), ...raw.prose].join('\n');
    const ownOptions = readOptionComments(lineAndDetails, `${path}:${line}`);
    const written = [...optionsByRule(text, section.headings), ...ownOptions];
    const options = written.reduce<TaskOptions>(mergeOptions, parent?.options ?? NO_OPTIONS);
    const hasUniqueNumber = number !== undefined && numberCounts.get(number) === 1;
    const details = raw.details.join('\n');
    const item: ChecklistItem = {
      key: `${hash('sha1', text).slice(0, 12)}-${increment(textCounts, text)}`,
      id: hasUniqueNumber ? number : `line:${line}`,
      line,
      source: raw.source,
      text,
      details: details.replace(/^\s*\n/, '').trimEnd(),
      mark: raw.mark,
      markColumn: raw.markColumn,
      status: statusOf(raw.mark.trim(), options, dashMeans),
      starred,
      optional: starred || Boolean(parent?.optional),
      isGroup: false,
      options,
      hasOwnOptions: ownOptions.length > 0,
      section,
      parent,
      children: [],
    };
    items.set(raw, item);
    parent?.children.push(item);
    if (parent && !starred) parent.isGroup = true;
  }
  return [...items.values()];
}

function statusOf(mark: string, { skip }: TaskOptions, dashMeans: Dialect['dashMeans']): TaskStatus {
  const marked = STATUS_BY_MARK[mark] ?? 'open';
  if (skip && marked !== 'done') return 'skipped';
  return mark === '-' && dashMeans === 'inProgress' ? 'running' : marked;
}

/** Gives the options of the `checklist.rules` that match an item. */
function ruleMatcher(rules: Dialect['rules']): (text: string, headings: string[]) => WrittenOptions[] {
  const compiled = rules.map(({ match, heading, ...options }) => ({
    match: new RegExp(match ?? '', 'i'),
    heading: heading === undefined ? null : new RegExp(heading, 'i'),
    options,
  }));
  return (text, headings) =>
    compiled
      .filter(({ match }) => match.test(text))
      .filter(({ heading }) => heading === null || headings.some((each) => heading.test(each)))
      .map(({ options }) => options);
}

/** What follows the box, or else the indented line below it. */
function textOf({ rest, prose }: RawItem): string {
  const onItsLine = withoutComments(rest.replace(OUR_REASON, '')).trim();
  if (onItsLine !== '') return onItsLine;
  const [nextLine = ''] = prose;
  return /^\s/.test(nextLine) ? nextLine.trim() : '';
}

function warningsOf(outline: Outline, tasks: ChecklistItem[]): string[] {
  const warnings = strayWarnings(outline);
  const oddlyMarked = tasks.filter((task) => !(task.mark.trim() in STATUS_BY_MARK));
  if (oddlyMarked.length > 0) {
    const marks = listSome([...new Set(oddlyMarked.map((task) => `[${task.mark}]`))]);
    warnings.push(`An unknown mark (${marks}) counts as open: ${atLines(oddlyMarked.map(({ line }) => line))}.`);
  }
  const blankLines = outline.items.filter((raw) => textOf(raw) === '').map(({ line }) => line);
  if (blankLines.length > 0) warnings.push(`A box with no text is not a task: ${atLines(blankLines)}.`);
  return warnings;
}

const strayWarnings = ({ strays }: Outline): string[] =>
  [...strays].map(([place, lines]) => {
    const boxes = lines.length === 1 ? '1 box is not a task' : `${lines.length} boxes are not tasks`;
    return `${boxes}, being in ${place}: ${atLines(lines)}.`;
  });

const atLines = (lines: number[]): string => `${lines.length === 1 ? 'line' : 'lines'} ${listSome(lines, 10)}`;

function increment<K>(counts: Map<K, number>, key: K): number {
  const next = (counts.get(key) ?? 0) + 1;
  counts.set(key, next);
  return next;
}
