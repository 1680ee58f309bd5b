import { hash } from 'node:crypto';
import { UserError } from '../errors.ts';
import type { RunFiles } from '../log/ports.ts';
import type { RunState } from '../log/state.ts';
import type { ChecklistAccess } from './edit-review.ts';
import { reopenChanges, tickChanges, withMarks } from './marks.ts';
import type { Checklist, ChecklistItem, MarkChange } from './model.ts';
import { parseChecklist } from './parse.ts';
import type { Project } from './project.ts';

// A worktree run marks a copy of the user's checklist. So does each side lane. These functions say what each of them reads
// when edits are carried from one to another.

/** `ours` with the change from `base` to `theirs` applied. Null if both have changed the same lines. */
export type MergeText = (versions: { ours: string; base: string; theirs: string }) => Promise<string | null>;

/** What a checklist is to read. */
export interface Rewritten {
  text: string;
  /** More than marks is overwritten, so the file is to be saved first. */
  losesLines: boolean;
}

/** The three versions of a worktree run's checklist. Null stands for no file. */
export interface Copies {
  users: string;
  /** The user's checklist as the run last saw it. */
  lastCopied: string | null;
  copy: string | null;
}

/** The worktree's copy with the user's edits. The marks and the lines that were added there are kept. */
export async function checklistForWorktree(
  mergeText: MergeText,
  project: Project,
  state: RunState,
  { users, lastCopied, copy }: Copies,
): Promise<Rewritten> {
  if (lastCopied === null || copy === null)
    return { text: state.merged ? users : withEarnedTicks(parse(project, users), state.tasks), losesLines: false };
  const [before, ofRun] = [parse(project, lastCopied), parse(project, copy)];
  const ours = withMarksOfCopy(parse(project, users), before, ofRun);
  if (!hasOwnLines(project, copy, [users, lastCopied])) return { text: ours, losesLines: false };
  const merged = await mergeText({ ours, base: withMarksOfCopy(before, before, ofRun), theirs: copy });
  return { text: merged ?? ours, losesLines: merged === null };
}

/**
 * The user's checklist with the run's ticks and added tasks, which git does not bring if it is uncommitted, ignored or outside the
 * repository. `committed` is as the merged commit has it; give null if the user has edited theirs since the run saw it.
 */
export async function checklistAfterMerge(
  mergeText: MergeText,
  project: Project,
  state: RunState,
  { users, lastCopied, copy, committed }: Copies & { copy: string; committed: string | null },
): Promise<Rewritten> {
  const isAddedTo = state.hasUnmergedAdditions && lastCopied !== null;
  const extended = isAddedTo
    ? await checklistAfterLane(mergeText, project, { ours: users, lent: lastCopied, edited: copy })
    : null;
  const ticked = withTicksOfRun(project, extended ?? users, state);
  const text = committed !== null && hasOnlyEditsOfCopy(committed, ticked, copy) ? committed : ticked;
  return { text, losesLines: hasOwnLines(project, users, [text]) };
}

/** The head's checklist with what an agent changed in a lane's copy, marks aside. Null if the two cannot be joined. */
export async function checklistAfterLane(
  mergeText: MergeText,
  project: Project,
  { ours, lent, edited }: { ours: string; lent: string; edited: string },
): Promise<string | null> {
  const marked = parseIfPossible(project, ours);
  const [base, theirs] = [lent, edited].map((text) => {
    const checklist = parseIfPossible(project, text);
    return checklist && marked && withMarksOfCopy(checklist, checklist, marked);
  });
  if (!base || !theirs) return null;
  if (base === theirs) return ours;
  return base === ours ? theirs : mergeText({ ours, base, theirs });
}

/** A run's checklist and its base branch's, joined. Where both have changed the same lines, the base branch wins. */
export async function joinChecklists(
  mergeText: MergeText,
  project: Project,
  { ofBase, fork, ofRun }: { ofBase: string; fork: string | null; ofRun: string },
): Promise<Rewritten> {
  const [users, copy] = [parseIfPossible(project, ofBase), parseIfPossible(project, ofRun)];
  if (!users || !copy) return { text: ofRun, losesLines: false };
  const before = parseIfPossible(project, fork ?? '');
  const ours = withMarksOfCopy(users, before ?? users, copy);
  const base = before ? withMarksOfCopy(before, before, copy) : linesOfBoth(ours, ofRun);
  const merged = await mergeText({ ours, base, theirs: withMarksOfCopy(copy, before ?? copy, parse(project, ours)) });
  return { text: merged ?? ours, losesLines: merged === null };
}

/** What two files that have no history in common are taken to have begun from. */
function linesOfBoth(one: string, other: string): string {
  const lines = new Set(other.split(/(?<=\n)/));
  return one
    .split(/(?<=\n)/)
    .filter((line) => lines.has(line))
    .join('');
}

/** The box of a task whose undo is being merged is opened. */
export function withTicksOfRun(project: Project, text: string, state: RunState): string {
  const checklist = parseIfPossible(project, text);
  if (!checklist) return text;
  const undone = checklist.tasks.filter(({ key, status }) => status === 'done' && state.undoneSinceMerge.has(key));
  const opened = undone.length > 0 ? parse(project, withMarks(checklist, undone.flatMap(reopenChanges))) : checklist;
  return withEarnedTicks(opened, state.tasks);
}

/** Whether `text` says anything, marks aside, that none of `others` does. */
export function hasOwnLines(project: Project, text: string, others: (string | null)[]): boolean {
  const known = new Set(others.flatMap((other) => unmarkedLines(project, other ?? '')));
  return unmarkedLines(project, text).some((line) => !known.has(line));
}

/** By the time of a merge the file may have been emptied, or put to another use. */
export function parseIfPossible(project: Project, text: string): Checklist | null {
  try {
    return parse(project, text);
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}

const parse = ({ tasksFile, dialect }: Project, text: string): Checklist => parseChecklist(text, tasksFile, dialect);

const linesOf = (text: string): string[] => text.split(/\r?\n/);

function unmarkedLines(project: Project, text: string): string[] {
  const checklist = parseIfPossible(project, text);
  if (!checklist) return linesOf(text);
  const openAll = checklist.items.map((item) => ({ item, mark: ' ' }));
  return linesOf(withMarks(checklist, openAll));
}

/** Not so if the user has edited their checklist since the commit: the run's copy then has their version of those lines. */
function hasOnlyEditsOfCopy(committed: string, users: string, copy: string): boolean {
  const inCommit = new Set(linesOf(committed));
  const inUsers = new Set(linesOf(users));
  const inCopy = new Set(linesOf(copy));
  const differing = [...inCommit, ...inUsers].filter((line) => inCommit.has(line) !== inUsers.has(line));
  return differing.every((line) => inCopy.has(line) === inCommit.has(line));
}

/**
 * The user's checklist with the marks that the run has made in its copy. Where the user has changed a mark since
 * `lastCopied`, theirs wins.
 */
function withMarksOfCopy(users: Checklist, lastCopied: Checklist, copy: Checklist): string {
  const before = boxesOf(lastCopied);
  const ofRun = boxesOf(copy);
  const changes = [...boxesOf(users)].flatMap(([name, item]) => {
    const mark = ofRun.get(name)?.mark;
    const isUntouched = item.mark === before.get(name)?.mark;
    return mark !== undefined && mark !== item.mark && isUntouched ? [{ item, mark, isOwnBoxOnly: true }] : [];
  });
  return withMarks(users, changes);
}

/** Each item and step that has a mark, under a name that is the same in every version of the file. */
function boxesOf({ items }: Checklist): Map<string, ChecklistItem> {
  const boxes = new Map<string, ChecklistItem>();
  for (const item of items) {
    if (item.markAt) boxes.set(item.key, item);
    const counts = new Map<string, number>();
    for (const step of item.steps) {
      const occurrence = (counts.get(step.text) ?? 0) + 1;
      counts.set(step.text, occurrence);
      boxes.set(`${item.key} ${occurrence} ${step.text}`, step);
    }
  }
  return boxes;
}

/** The user's checklist with the ticks of the tasks that the run completed, and of their groups. */
function withEarnedTicks(users: Checklist, tasks: RunState['tasks']): string {
  // Whether a group is ticked depends on the ticks before it, so they are noted in a copy as they are made.
  const ticked = structuredClone({ tasks: users.tasks });
  const changes: MarkChange[] = [];
  for (const task of ticked.tasks) {
    if (task.status === 'done' || tasks.get(task.key)?.state !== 'done') continue;
    for (const change of tickChanges(task)) {
      changes.push({ ...change, item: { ...change.item } });
      change.item.status = 'done';
    }
  }
  return withMarks(users, changes);
}

// The checklist as it stood before the run's first session. Nothing that an agent wrote is in it.

const ORIGINAL_COPY = 'checklist.original.md';

type OriginalAccess = ChecklistAccess & { files: RunFiles };

/** Call it before every session. Only the first call of a run does anything. */
export function keepOriginal({ log, checklist, files }: OriginalAccess): void {
  if (log.state.originalDigest !== null) return;
  const { source } = checklist.read();
  files.writeDurable(ORIGINAL_COPY, source);
  log.record({ type: 'checklist.kept', digest: hash('sha256', source) });
}

/** Null if the copy is gone or was edited. */
export function readOriginal({ log, checklist, files }: OriginalAccess): Checklist | null {
  const source = files.read(ORIGINAL_COPY);
  const isIntact = source !== null && hash('sha256', source) === log.state.originalDigest;
  return isIntact ? checklist.parse(source) : null;
}
