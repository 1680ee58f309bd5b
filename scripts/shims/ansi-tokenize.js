// Ink draws every frame from nothing, even for one tick of the clock. Two things cost the most:
// - It splits each row into cells again. The rows of the last frames are remembered here.
// - It compares the styles of every two neighbouring cells by building three sets. Joining each run of one style first
//   gives the same string.
import * as original from '@alcalzone/ansi-tokenize';
import QuickLRU from 'quick-lru';

const cellsByRow = new QuickLRU({ maxSize: 300 });

/** Ink passes the result straight to `styledCharsFromTokens`, so the row itself can stand for its tokens. */
export const tokenize = (row) => ({ row });

export function styledCharsFromTokens({ row }) {
  const cells = cellsByRow.get(row) ?? original.styledCharsFromTokens(original.tokenize(row));
  cellsByRow.set(row, cells);
  return cells;
}

export function styledCharsToString(cells) {
  const runs = [];
  for (const { value, styles } of cells) {
    const last = runs.at(-1);
    if (last && areSameStyles(last.styles, styles)) last.value += value;
    else runs.push({ value, styles });
  }
  return original.styledCharsToString(runs);
}

const areSameStyles = (one, other) =>
  one.length === other.length && one.every(({ code }, index) => code === other[index].code);
