import { mergeOptions, type TaskOptions, type WrittenOptions } from '../config/task-options.ts';
import type { TaskStatus } from '../log/events.ts';
import { countMatches } from '../text/patterns.ts';
import { limitedMatcher } from '../text/time-limit.ts';
import { OUR_REASON } from './box-line.ts';
import type { Dialect } from './formats/format.ts';
import { type ChecklistItem, plainItem } from './model.ts';
import { readOptionComments, withoutComments } from './option-comments.ts';
import type { Outline, RawItem } from './outline.ts';

const STATUS_BY_MARK: Record<string, TaskStatus> = {
  '': 'open',
  '/': 'running',
  '~': 'running',
  x: 'done',
  X: 'done',
  '!': 'failed',
  '-': 'skipped',
};
export const NO_OPTIONS: TaskOptions = { allow: [] };

export const isKnownMark = (mark: string): boolean => mark.trim() in STATUS_BY_MARK;

/** An item for each box that has a text, with its status, its options and its group. */
export function readBoxes(
  outline: Outline,
  path: string,
  { dashMeans, rules }: Dialect,
  optionsByConvention?: (text: string) => WrittenOptions[],
): ChecklistItem[] {
  const items = new Map<RawItem, ChecklistItem>();
  const optionsByRule = ruleMatcher(rules);

  for (const raw of outline.items) {
    const text = textOf(raw);
    if (text === '') continue;
    const { line, starred, section, mark, markColumn } = raw;
    const parent = (raw.parent && items.get(raw.parent)) ?? null;
    const lineAndDetails = [raw.rest.replace(OUR_REASON, ''), ...raw.prose].join('\n');
    const ownOptions = readOptionComments(lineAndDetails, `${path}:${line}`);
    const written = [...(optionsByConvention?.(text) ?? []), ...optionsByRule(text, section.headings), ...ownOptions];
    const options = written.reduce<TaskOptions>(mergeOptions, parent?.options ?? NO_OPTIONS);
    const details = raw.details.join('\n');
    const item: ChecklistItem = {
      ...plainItem({ text, line, section, options }),
      id: raw.number ?? '',
      source: raw.source,
      details: details.replace(/^\s*\n/, '').trimEnd(),
      mark,
      markAt: { start: markColumn, end: markColumn + mark.length },
      status: statusOf(mark.trim(), options, dashMeans),
      starred,
      optional: starred || Boolean(parent?.optional),
      hasOwnOptions: ownOptions.length > 0,
      parent,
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
export function ruleMatcher(rules: Dialect['rules']): (text: string, headings: string[]) => WrittenOptions[] {
  const compiled = rules.map(({ match, heading, ...options }) => ({
    fitsText: expressionMatcher(match ?? ''),
    fitsHeading: heading === undefined ? null : expressionMatcher(heading),
    options,
  }));
  return (text, headings) =>
    compiled
      .filter(({ fitsText }) => fitsText(text))
      .filter(({ fitsHeading }) => fitsHeading === null || headings.some(fitsHeading))
      .map(({ options }) => options);
}

/** A checklist is read many times in a run, so the answers of the rules are kept. */
const matchers = new Map<string, (text: string) => boolean>();

function expressionMatcher(source: string): (text: string) => boolean {
  const expression = new RegExp(source, 'i');
  const test = (text: string): boolean => expression.test(text);
  const isPlain = !/\)[*+{]/.test(source) && countMatches(source, /[*+?{]/g) <= 1;
  if (isPlain) return test;
  const matches = matchers.get(source) ?? limitedMatcher(`${source} of checklist.rules`, () => test);
  matchers.set(source, matches);
  return matches;
}

/** What follows the box, or else the indented line below it. */
function textOf({ rest, prose }: RawItem): string {
  const onItsLine = withoutComments(rest.replace(OUR_REASON, '')).trim();
  if (onItsLine !== '') return onItsLine;
  const [nextLine = ''] = prose;
  return /^\s/.test(nextLine) ? nextLine.trim() : '';
}
