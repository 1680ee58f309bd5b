import type { TaskOptions } from '../config/task-options.ts';
import type { TaskStatus } from '../log/events.ts';

export interface Section {
  /** The headings that enclose a box, outermost first. */
  headings: string[];
  /** What stands between the nearest heading and its first box. */
  prose: string;
}

/** A list item that starts with a box: a task, or a group of them. */
export interface ChecklistItem {
  /** Made from the text and its occurrence, so it survives edits elsewhere in the file. */
  key: string;
  id: string;
  line: number;
  /** The whole line as written. */
  source: string;
  text: string;
  details: string;
  mark: string;
  /** Where the mark starts in `source`. */
  markColumn: number;
  status: TaskStatus;
  starred: boolean;
  /** Starred, or inside a starred box. */
  optional: boolean;
  isGroup: boolean;
  options: TaskOptions;
  hasOwnOptions: boolean;
  section: Section;
  parent: ChecklistItem | null;
  children: ChecklistItem[];
}

export interface Checklist {
  source: string;
  items: ChecklistItem[];
  /** The boxes that are not groups. */
  tasks: ChecklistItem[];
  byKey: Map<string, ChecklistItem>;
  warnings: string[];
}

/** All that the user wrote, in the pieces that prompts and reports quote, a line each. */
export function wordingOf({ items }: Checklist): string {
  const sections = new Set(items.map(({ section }) => section));
  return [
    ...items.map(({ text, source, details }) => `${text}\n${source}\n${details}`),
    ...[...sections].flatMap(({ headings, prose }) => [...headings, prose]),
  ].join('\n');
}

/** The boxes around `item`, outermost first. */
export const ancestorsOf = (item: ChecklistItem): ChecklistItem[] =>
  item.parent ? [...ancestorsOf(item.parent), item.parent] : [];
