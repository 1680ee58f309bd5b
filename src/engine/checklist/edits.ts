import { isDeepStrictEqual } from 'node:util';
import { isFinished } from '../log/queries.ts';
import { oneLine } from '../text/clean.ts';
import type { Checklist, ChecklistItem } from './model.ts';

/** What happened to the checklist while a session ran. */
export interface Edits {
  added: ChecklistItem[];
  /** Ticks that the runner did not write, with the mark to put back. */
  ticked: { key: string; mark: string }[];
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
      if (item.status === 'done' && old.status !== 'done') edits.ticked.push({ key: item.key, mark: old.mark });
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

function describeChange(old: ChecklistItem, now: ChecklistItem | undefined): string | null {
  if (!now) return 'was removed or reworded';
  if (now.status === 'skipped') return 'was skipped';
  if (now.optional && !old.optional) return 'was made optional';
  if (now.isGroup) return 'was turned into a group';
  return isDeepStrictEqual(now.options, old.options) ? null : 'had its runner options changed';
}

export const quote = ({ text }: { text: string }): string => `"${oneLine(text, 70)}"`;
