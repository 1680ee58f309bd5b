// What the formats that are JSON have in common: a list of tasks, each with one value that says how far it is.

import { findNodeAtLocation, type JSONPath, type Node, parseTree } from 'jsonc-parser';
import { mergeOptions, type WrittenOptions } from '../../config/task-options.ts';
import { UserError } from '../../errors.ts';
import type { NewTask, TaskStatus } from '../../log/events.ts';
import { oneLine } from '../../text/clean.ts';
import { isMapping, valueAt } from '../../text/data.ts';
import { listSome } from '../../text/format.ts';
import { NO_OPTIONS, ruleMatcher } from '../boxes.ts';
import type { Insertion } from '../model.ts';
import {
  assertTaskCount,
  type Checklist,
  type ChecklistItem,
  MARK_OF_STATUS,
  type MarkChange,
  plainItem,
  type Section,
} from '../model.ts';
import { optionsComment } from '../new-box.ts';
import { readOptionComments } from '../option-comments.ts';
import type { Dialect, PlanContent, PlanFile } from './format.ts';

export type Fields = Record<string, unknown>;

export interface JsonTask {
  /** The key whose value says how far it is. */
  statusKey: string;
  status: TaskStatus;
  /** Of the tasks that need no other, the lowest goes first. */
  rank: number;
  /** Null if it has no such field. */
  needs: string[] | null;
  options?: WrittenOptions;
  hold?: string;
  /** Each is given the task's line. */
  warnings: string[];
}

export interface JsonList {
  /** What the tool calls one of them. */
  unit: string;
  at: JSONPath;
  /** The first of these that a task has is its title. */
  titleKeys: string[];
  /** The keys that are of no use to an agent. */
  hiddenKeys: string[];
  title: string;
  description: string;
  /** `where` starts a message about this task. */
  readTask(fields: Fields, where: string): JsonTask;
}

const asId = (value: unknown): string => oneLine(String(value), 100);
const MAX_TITLE_LENGTH = 1000;
const isWords = (value: unknown): boolean => typeof value === 'string' && value.trim() !== '';

export function readJsonPlan({ path, source, json }: PlanFile, list: JsonList, { rules }: Dialect): PlanContent {
  const nodes = nodesAt(source, list.at);
  assertTaskCount(nodes.length, path);
  const written = list.at.reduce((value, key) => (value as Fields)[key], json) as unknown[];
  const section: Section = {
    headings: [list.title].filter(Boolean),
    prose: list.description,
    line: 1,
    level: 1,
    hasBoxes: true,
  };
  const lineAt = lineCounter(source);
  const optionsByRule = ruleMatcher(rules);
  const warnings: string[] = [];

  const tasks = nodes.map((node, index) => {
    const fields = written[index];
    const line = lineAt(node.offset);
    const where = `${path}:${line}: the ${list.unit}`;
    const titleKey = list.titleKeys.find((key) => isWords(valueAt(fields, key)));
    if (!isMapping(fields) || titleKey === undefined) throw new UserError(`${where} has no "title". Give it one.`);
    const { statusKey, status, rank, needs, options: byStatus, hold = null, ...read } = list.readTask(fields, where);
    for (const warning of read.warnings) warnings.push(`${warning}: line ${line}.`);
    const title = String(fields[titleKey]);
    const text = oneLine(title, MAX_TITLE_LENGTH);
    const shownWhole = title.length <= MAX_TITLE_LENGTH ? [titleKey] : [];
    const details = describe(fields, ['id', ...shownWhole, 'quoted', statusKey, ...list.hiddenKeys]);
    const own = readOptionComments(details, `${path}:${line}`);
    const options = [byStatus ?? {}, ...optionsByRule(text, section.headings), ...own].reduce(mergeOptions, NO_OPTIONS);
    const item: ChecklistItem = {
      ...plainItem({ text, line, section, options }),
      id: asId(fields.id ?? ''),
      details,
      quoted: typeof fields.quoted === 'string' ? fields.quoted : '',
      status: options.skip && status !== 'done' ? 'skipped' : status,
      mark: MARK_OF_STATUS[status],
      markAt: placeOfValue(node, statusKey, where),
      hasOwnOptions: own.length > 0,
      listedNeeds: needs,
      hold,
    };
    return { item, rank, needs: needs ?? [] };
  });
  return { unit: list.unit, items: inOrder(tasks, path, warnings), sections: [section], warnings };
}

function nodesAt(source: string, at: JSONPath): Node[] {
  // A space keeps the offsets as they are.
  const root = parseTree(source.replace(/^\ufeff/, ' '), [], { allowTrailingComma: true });
  return (root && findNodeAtLocation(root, at)?.children) ?? [];
}

/** `fields` are those that the format has besides a title and a description. */
export function jsonInsertions(
  { source }: Checklist,
  task: NewTask,
  placeOfList: JSONPath,
  { id, ...fields }: Fields,
): Insertion[] {
  const last = nodesAt(source, placeOfList).at(-1);
  if (!last) return [];
  const margin = /^[ \t]*/.exec(source.slice(source.lastIndexOf('\n', last.offset) + 1))?.[0] ?? '';
  const description = `${task.details} ${optionsComment(task)}`.trim();
  const entry = JSON.stringify(
    { id, title: task.title, description, quoted: task.quoted || undefined, ...fields },
    null,
    2,
  );
  return [{ offset: last.offset + last.length, text: `,\n${entry}`.replaceAll('\n', `\n${margin}`) }];
}

/** `jsonOf` is given a mark and the JSON that stands there. It gives the JSON for the mark, or undefined to leave it. */
export function withValues(
  { source }: Checklist,
  changes: readonly MarkChange[],
  jsonOf: (mark: string, written: string) => string | undefined,
): string {
  const lastFirst = changes.toSorted((one, other) => (other.item.markAt?.start ?? 0) - (one.item.markAt?.start ?? 0));
  return lastFirst.reduce((text, { item: { markAt }, mark }) => {
    const value = markAt ? jsonOf(mark, text.slice(markAt.start, markAt.end)) : undefined;
    return markAt && value !== undefined ? text.slice(0, markAt.start) + value + text.slice(markAt.end) : text;
  }, source);
}

const RANK_BY_PRIORITY = new Map([
  ['critical', 0],
  ['urgent', 0],
  ['high', 1],
  ['medium', 2],
  ['normal', 2],
  ['low', 3],
]);

/** Of a word, a number, or a number such as `P1`. Undefined if it is none of those. */
export function rankOf(priority: unknown): number | undefined {
  const word = String(priority).trim().toLowerCase();
  const number = Number.parseFloat(word.replace(/^p-?(?=\d)/, ''));
  return RANK_BY_PRIORITY.get(word) ?? (Number.isNaN(number) ? undefined : number);
}

/** The warning about a value that is not known, and what is done about it. */
export const unknownValue = (what: string, value: unknown, outcome: string): string =>
  `An unknown ${what} (${oneLine(String(value), 30)}) ${outcome}`;

/** The ids in a list, or the one that stands in its place. */
export const idsIn = (value: unknown): string[] | null =>
  value === undefined || value === null ? null : [value].flat().map(asId).filter(isWords);

function placeOfValue(task: Node, key: string, where: string): ChecklistItem['markAt'] {
  const [value, again] = (task.children ?? []).flatMap(({ children: [name, node] = [] }) =>
    name?.value === key && node ? node : [],
  );
  if (!value || again) throw new UserError(`${where} must have exactly one "${key}".`);
  return { start: value.offset, end: value.offset + value.length };
}

/** Offsets must be asked for in order. */
function lineCounter(source: string): (offset: number) => number {
  let line = 1;
  let position = 0;
  return (offset) => {
    for (; position < offset; position++) if (source[position] === '\n') line++;
    return line;
  };
}

/** A task's fields as text for a prompt. */
export function describe(fields: Fields, hiddenKeys: string[], indent = ''): string {
  const lines: string[] = [];
  for (const [key, value] of Object.entries(fields)) {
    const parts = [value ?? []].flat().filter((part) => part !== '');
    if (hiddenKeys.includes(key) || parts.length === 0) continue;
    const entryOf = (part: unknown): string =>
      `${indent}- ${isMapping(part) ? describe(part, [], `${indent}  `).trimStart() : part}`;
    const isList = typeof value === 'object';
    lines.push(isList ? [`${indent}${key}:`, ...parts.map(entryOf)].join('\n') : `${indent}${key}: ${value}`);
  }
  return lines.join('\n');
}

/** By rank and then by place in the file, but each after those that it needs. What is done does not change the order. */
function inOrder(
  tasks: { item: ChecklistItem; rank: number; needs: string[] }[],
  path: string,
  warnings: string[],
): ChecklistItem[] {
  const ranked = tasks.toSorted((one, other) => one.rank - other.rank);
  const ids = new Set(tasks.map(({ item }) => item.id));
  const placed = new Set<string>();
  const ordered: ChecklistItem[] = [];
  const waitingFor = new Map<string, typeof tasks>();
  for (const first of ranked) {
    const unknown = first.needs.filter((id) => !ids.has(id));
    if (unknown.length > 0)
      warnings.push(`No task has the id ${listSome(unknown)}, which another needs: line ${first.item.line}.`);
    const queue = [first];
    for (const task of queue) {
      const missing = task.needs.find((id) => ids.has(id) && !placed.has(id));
      if (missing !== undefined) {
        if (!waitingFor.get(missing)?.push(task)) waitingFor.set(missing, [task]);
        continue;
      }
      ordered.push(task.item);
      placed.add(task.item.id);
      for (const released of waitingFor.get(task.item.id) ?? []) queue.push(released);
      waitingFor.delete(task.item.id);
    }
  }
  const stuck = [...waitingFor.values()].flat().map(({ item }) => item.id);
  if (stuck.length > 0)
    throw new UserError(`${path}: the tasks ${listSome(stuck)} need each other, or one that does. Break the circle.`);
  return ordered;
}
