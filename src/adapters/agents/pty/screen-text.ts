// Turns the rows of an agent's terminal back into text.
import { rowsThroughEcho } from '../../../engine/text/echo.ts';
import type { ScreenCues } from '../profile.ts';

const RULE = /^\s*─{8,}\s*$/;
const MAX_QUOTED_ROWS = 8;
/** Agents wrap their text this many columns short of the edge. */
const WRAP_MARGIN = 4;

export interface ScreenAnswer {
  reply: string;
  /** The agent program's own error, if that came last. */
  error: string | null;
}

/** From all the rows of the terminal. */
export function readScreenAnswer(rows: string[], prompt: string, cues: ScreenCues, columns: number): ScreenAnswer {
  const conversation = cues.conversation(rows);
  // An echo that does not end as the prompt does was folded away, or has scrolled out.
  const start = rowsThroughEcho(conversation, prompt) || conversation.findLastIndex((row) => cues.echo.test(row)) + 1;
  const { reply, error } = cues.answer(conversation.slice(start));
  return { reply: unwrap(reply, columns), error };
}

/** The index of the rule above the last input box, whose first row matches `firstRow`. -1 if there is no box. */
export function inputBoxTop(rows: string[], firstRow: RegExp): number {
  const lastRule = rows.findLastIndex((row) => RULE.test(row));
  return rows.findLastIndex(
    (row, index) => index + 1 < lastRule && RULE.test(row) && firstRow.test(rows[index + 1] ?? ''),
  );
}

/** The last rows that say something, on one line. */
export const quoteScreen = (rows: string[], keyHints: RegExp): string =>
  rows
    .filter((row) => row.trim() !== '' && !RULE.test(row) && !keyHints.test(row))
    .slice(-MAX_QUOTED_ROWS)
    .map((row) => row.trim())
    .join(' / ');

/** Undoes the agent's word wrapping, so that a marker in the middle of a sentence does not become a line of its own. */
function unwrap(rows: string[], columns: number): string {
  return rows
    .map((row, index) => (continuesRow(row, rows[index - 1] ?? '', columns) ? ' ' : '\n') + row.trim())
    .join('')
    .trim();
}

/** A row continues the one above if its first word would not have fitted there, unless that row ended a sentence. */
function continuesRow(row: string, above: string, columns: number): boolean {
  const [word = ''] = row.trim().split(' ');
  if (word === '' || above.trim() === '' || /[.!?]$/.test(above)) return false;
  return `${above} ${word}`.length > columns - WRAP_MARGIN;
}
