import { rowsThroughEcho } from './echo.ts';
import type { ScreenCues } from './profile.ts';

/** The agent's final message and its program's error, from all the rows of its terminal. */
export function readScreenAnswer(
  rows: string[],
  prompt: string,
  cues: ScreenCues,
  columns: number,
): { reply: string; error: string | null } {
  const conversation = cues.conversation(rows);
  // An echo that does not end as the prompt does was folded away, or has scrolled out.
  const start = rowsThroughEcho(conversation, prompt) || conversation.findLastIndex((row) => cues.echo.test(row)) + 1;
  const { reply, error } = cues.answer(conversation.slice(start));
  return { reply: unwrap(reply, columns), error };
}

/**
 * Undoes the agent's word wrapping, so that a marker in the middle of a sentence does not become a line of its own. A
 * row continues the one above if its first word would not have fitted there, unless that row ended a sentence.
 */
function unwrap(rows: string[], columns: number): string {
  return rows
    .map((row, index) => {
      const above = rows[index - 1] ?? '';
      const [word = ''] = row.trim().split(' ');
      const continues =
        word !== '' && above.trim() !== '' && above.length + 1 + word.length > columns - 4 && !/[.!?]$/.test(above);
      return (continues ? ' ' : '\n') + row.trim();
    })
    .join('')
    .trim();
}

const RULE = /^\s*─{8,}\s*$/;

/** The index of the rule above the last input box, whose first row matches `firstRow`. -1 if there is no box. */
export const inputBoxTop = (rows: string[], firstRow: RegExp): number =>
  rows.findLastIndex(
    (row, index) =>
      RULE.test(row) && firstRow.test(rows[index + 1] ?? '') && rows.slice(index + 2).some((below) => RULE.test(below)),
  );

/** What a dialog asks, on one line. */
export const dialogText = (rows: string[]): string =>
  rows
    .filter((row) => /\S/.test(row) && !RULE.test(row) && !/↑\/↓|esc to cancel|\? for shortcuts/.test(row))
    .slice(-8)
    .map((row) => row.trim())
    .join(' / ');
