import { isDeepStrictEqual } from 'node:util';
import { isFinished } from '../log/queries.ts';
import { escapeRegExp, oneLine } from '../text/clean.ts';
import type { Checklist, ChecklistItem } from './model.ts';

/** What happened to the checklist while a session ran. */
export interface Edits {
  added: ChecklistItem[];
  /** Ticks that the runner did not write, with the mark to put back. `step` is an index among the item's steps. */
  ticked: { key: string; mark: string; step?: number }[];
  /** Edits that would let work go undone, which only a person may accept. */
  questions: string[];
}

export function compareChecklists(before: Checklist, after: Checklist): Edits {
  const edits: Edits = { added: [], ticked: [], questions: [] };
  // A finished task whose wording was touched up looks like one tick removed and one added.
  let rewordedTicks = before.items.filter((item) => item.status === 'done' && !after.byKey.has(item.key)).length;

  for (const item of after.items) {
    const old = before.byKey.get(item.key);
    if (old) {
      const isNewlyTicked = item.status === 'done' && old.status !== 'done' && item.markAt !== null;
      if (isNewlyTicked) edits.ticked.push({ key: item.key, mark: old.mark });
      edits.ticked.push(...tickedSteps(old, item));
      continue;
    }
    if (item.status === 'done' && rewordedTicks > 0) {
      rewordedTicks--;
      continue;
    }
    if (item.status === 'done') edits.ticked.push({ key: item.key, mark: ' ' });
    if (!item.isGroup) edits.added.push(item);
    if (item.hasOwnOptions) edits.questions.push(`${quote(item)} was added with runner options`);
  }
  for (const old of before.tasks) {
    const change = isFinished(old) ? null : describeChange(old, after.byKey.get(old.key));
    if (change) edits.questions.push(`${quote(old)} ${change}`);
  }
  return edits;
}

/** The step as it is now, if it is still to be done or has been ticked. It may have gained a note. */
const sameStepIn = ({ steps }: ChecklistItem, old: ChecklistItem): ChecklistItem | undefined =>
  steps.find(({ text, status }) => status !== 'skipped' && (text === old.text || isAnnotationOf(text, old.text)));

function tickedSteps(old: ChecklistItem, now: ChecklistItem): Edits['ticked'] {
  if (now.steps.length === 0 || now.details === old.details || isFinished(old)) return [];
  const unmatched = [...old.steps];
  return now.steps.flatMap(({ text, status }, step) => {
    const index = unmatched.findIndex((each) => text === each.text || isAnnotationOf(text, each.text));
    const [before] = index === -1 ? [] : unmatched.splice(index, 1);
    return status === 'done' && before?.status !== 'done' ? { key: now.key, mark: before?.mark ?? ' ', step } : [];
  });
}

function describeChange(old: ChecklistItem, now: ChecklistItem | undefined): string | null {
  if (!now) return 'was removed or reworded';
  if (now.status === 'skipped') return 'was skipped';
  if (now.optional && !old.optional) return 'was made optional';
  const lostStep = old.steps.find((step) => !isFinished(step) && !sameStepIn(now, step));
  if (lostStep) return `lost its step ${quote(lostStep)}`;
  if (now.isGroup) return 'was turned into a group';
  return isDeepStrictEqual(now.options, old.options) ? null : 'had its runner options changed';
}

export const quote = ({ text }: { text: string }): string => `"${oneLine(text, 70)}"`;

/** A task's text, less the id that it starts with. */
export function withoutId({ id, text }: { id: string; text: string }): string {
  const ownId = new RegExp(String.raw`^(?:task\s+)?\[?${escapeRegExp(id)}\]?[.:)]?\s+(?:[-–—]\s+)?`, 'i');
  return text.replaceAll('**', '').replace(ownId, '');
}

// Some methods have the agent add a commit id or a note to its task's line. The task is still the same one.

/** Whether `text` is `old` with something added at its end. */
const isAnnotationOf = (text: string, old: string): boolean =>
  text.startsWith(old) && /^[\s(,;:[—–]/.test(text.slice(old.length));

/** The notes that the tasks with these keys have gained. */
export function findAnnotations(
  before: Checklist,
  after: Checklist,
  keys: string[],
): { task: string; was: string; text: string }[] {
  if (before.source === after.source) return [];
  const countOf = ({ items }: Checklist, text: string): number => items.filter((item) => item.text === text).length;
  return keys.flatMap((task) => {
    const was = before.byKey.get(task)?.text;
    if (was === undefined || countOf(after, was) >= countOf(before, was)) return [];
    const now = after.tasks.find(({ text }) => isAnnotationOf(text, was) && countOf(before, text) === 0);
    return now ? { task, was, text: now.text } : [];
  });
}
