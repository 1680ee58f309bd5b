import type { TaskOptions } from '../config/task-options.ts';

export const TASK_STATUSES = ['open', 'running', 'done', 'failed', 'skipped'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export interface Section {
  /** The headings that enclose a box, outermost first. */
  headings: string[];
  /** What stands between the nearest heading and its first box. */
  prose: string;
}

/** A list item that starts with a box: a task, or a group of them. */
export interface Box {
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
  parent: Box | null;
  children: Box[];
}

export interface Checklist {
  source: string;
  boxes: Box[];
  /** The boxes that are not groups. */
  tasks: Box[];
  byKey: Map<string, Box>;
  warnings: string[];
}

export const isFinished = ({ status }: { status: TaskStatus }): boolean => status === 'done' || status === 'skipped';

/** The boxes around `box`, outermost first. */
export const ancestorsOf = (box: Box): Box[] => (box.parent ? [...ancestorsOf(box.parent), box.parent] : []);
