// What an approval is bound to: a plan's text, less what the runner itself changes in it.

import { hash } from 'node:crypto';
import { withMarks } from '../checklist/marks.ts';
import type { Checklist } from '../checklist/model.ts';

export interface RunnersChanges {
  /** By a task's text now: its text before a session added a note. */
  notes: Record<string, string>;
  /** What audits have appended. */
  additions: string[];
}

/** Git and editors change line ends, and nobody means anything by that. */
const plain = (text: string): string => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');

export const fingerprintOfDocument = (text: string): string => hash('sha256', plain(text).trimEnd());

export function fingerprintOfChecklist(checklist: Checklist, { notes, additions }: RunnersChanges): string {
  const boxes = checklist.items.flatMap((item) => [item, ...item.steps]);
  const opened = boxes.map((item) => ({ item, mark: ' ', isOwnBoxOnly: true }));
  const lines = plain(withMarks(checklist, opened)).split('\n');
  for (const { line, text } of checklist.tasks) {
    const was = Object.hasOwn(notes, text) ? notes[text] : undefined;
    if (was !== undefined) lines[line - 1] = lines[line - 1]?.replace(text, () => was) ?? '';
  }
  const whole = `${lines.join('\n').trimEnd()}\n`;
  return fingerprintOfDocument(
    additions.reduceRight((text, added) => text.replace(added.replace(/^\n+/, '\n'), ''), whole),
  );
}
