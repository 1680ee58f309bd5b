import type { TaskKind, TaskOptions } from '../config/task-options.ts';
import { UserError } from '../errors.ts';
import type { NewTask, TaskStatus } from '../log/events.ts';
import type { HaltKind } from '../log/halt.ts';

export const MARK_OF_STATUS: Record<TaskStatus, string> = {
  open: ' ',
  running: '/',
  done: 'x',
  failed: '!',
  skipped: '-',
};

/** A heading and what follows it, up to the next heading. */
export interface Section {
  /** The headings that enclose a box, outermost first. */
  headings: string[];
  /** What stands between the nearest heading and its first box. */
  prose: string;
  line: number;
  /** Zero for what stands before the first heading. */
  level: number;
  hasBoxes: boolean;
}

/** A task, a group of tasks, or a step of a task. */
export interface ChecklistItem {
  /** Made from the text and its occurrence, so it survives edits elsewhere in the file. */
  key: string;
  id: string;
  line: number;
  /** The whole line as written. */
  source: string;
  text: string;
  details: string;
  /** What its details quote of other people's words. Only a prompt reads it. */
  quoted: string;
  mark: string;
  /** Where the mark stands: in `source` for a box, and in the file for JSON. Null for a heading, whose steps have the marks. */
  markAt: { start: number; end: number } | null;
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
  /** The boxes that are done in its one session, and ticked with it. They are no items of the checklist. */
  steps: ChecklistItem[];
  /** The kinds that its format gives it. */
  kinds: TaskKind[];
  /** The ids of the tasks that it needs, if its format has a field for that. */
  listedNeeds: string[] | null;
  /** Why its own tool would pass over it, as in "is blocked". The run does the other tasks first, and then halts here. */
  hold: string | null;
}

/** The tasks that one task has to wait for. */
export interface Needs {
  /** Its place among the checklist's tasks. */
  index: number;
  /** The tasks that its option `after` names. */
  given: ChecklistItem[];
  /** Those that its format or its wording names. */
  implied: ChecklistItem[];
  /** It also needs every task before this place. */
  allBefore: number;
}

export interface MarkChange {
  item: ChecklistItem;
  mark: string;
  reason?: { kind: HaltKind; message: string };
  /** The steps keep their marks. */
  isOwnBoxOnly?: boolean;
}

/** What is needed of a plan's format once the plan has been read. */
export interface Format {
  name: string;
  /** Globs for the documents that go with a plan, most useful first: from its folder, or with a first slash from the workspace. */
  documents: string[];
  /** The document that holds instructions for every task among the tool's settings, and how to take them out. */
  instructions?: { path: RegExp; textIn(source: string): string };
  /** Globs for the tool's own status files. A change to one is no work. */
  bookkeeping: string[];
  /** False if the file can say only whether a task is done. The log then says which is running or has failed. */
  recordsProgress: boolean;
  /** The plan's text with these marks changed, and every other byte as it was. */
  write(checklist: Checklist, changes: readonly MarkChange[]): string;
  /** The ways in which a task might be put at the plan's end, the plainest first. */
  insertions(checklist: Checklist, task: NewTask, tags: TagChoice): Insertion[];
}

/** Which part of a Task Master file is read. */
export interface TagChoice {
  /** The setting, which wins. */
  tag: string | null;
  /** The tag that Task Master was on when the run began. */
  currentTag?: string;
}

/** Its lines end with a line feed, whatever the plan's do. */
export interface Insertion {
  offset: number;
  text: string;
}

export interface Checklist {
  /** As messages name it. */
  path: string;
  source: string;
  format: Format;
  /** What gets one session, as the preview names it. */
  unit: string;
  /** Its own tool counts it as finished, whatever its boxes say. */
  isClosed: boolean;
  /** A sentence about the open tasks in a part of the file that is not read. */
  openElsewhere: string | null;
  sections: Section[];
  /** In the order in which they are to be done. */
  items: ChecklistItem[];
  /** The items that are not groups. */
  tasks: ChecklistItem[];
  byKey: Map<string, ChecklistItem>;
  warnings: string[];
}

/** An open task with no box, for a format to fill in. */
export const plainItem = (known: Pick<ChecklistItem, 'text' | 'line' | 'section' | 'options'>): ChecklistItem => ({
  key: '',
  id: '',
  source: known.text,
  details: '',
  quoted: '',
  mark: ' ',
  markAt: null,
  status: 'open',
  starred: false,
  optional: false,
  isGroup: false,
  hasOwnOptions: false,
  parent: null,
  children: [],
  steps: [],
  kinds: [],
  listedNeeds: null,
  hold: null,
  ...known,
});

/** The `verify` commands of a task and of its steps. */
export const verifyCommandsOf = ({ options }: ChecklistItem): string[] => [
  ...(options.verify === undefined ? [] : [options.verify]),
  ...(options.ofSteps ?? []),
];

/** All that the user wrote, in the pieces that prompts and reports quote, a line each. */
export function wordingOf({ items, sections }: Checklist): string {
  return [
    ...items.map(({ text, source, details }) => `${text}\n${source}\n${details}`),
    ...sections.flatMap(({ headings, prose }) => [...headings, prose]),
  ].join('\n');
}

/** The boxes around `item`, outermost first. */
export const ancestorsOf = (item: ChecklistItem): ChecklistItem[] =>
  item.parent ? [...ancestorsOf(item.parent), item.parent] : [];

const MAX_TASKS = 100_000;
export const MAX_DEPTH = 40;

export function assertTaskCount(count: number, path: string): void {
  if (count > MAX_TASKS)
    throw new UserError(`${path} has more than ${MAX_TASKS.toLocaleString('en')} tasks. Split it up.`);
}
