import sliceAnsi from 'slice-ansi';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { plainText } from '../../engine/text/clean.ts';
import { sum } from '../../engine/text/format.ts';
import { dim, withoutStyle } from './style.ts';

const NARROW = /^[\x20-\x7e\xa0-\xac\xae-\u02ff–—…›→↑↓←●○◐◔■‖✓✗⚑⊶⊷─━│╭╮╰╯┬┴└•\u2800-\u28ff]*$/;

/** Whether every character is one cell wide on every terminal. Measuring anything else takes far longer. */
export const isNarrow = (text: string): boolean => NARROW.test(text);

const RESET = '\x1b[0m';
const STYLE_CODES = /(\x1b\[[\d;]*m)/g;
const INVISIBLE = /[\n\u200b\u200e\u200f\u2028\u2029\u2060\ufeff\xad]/g;
/** More codes than this are never in force at once, so a long line need not repeat them all on every row. */
const MAX_CARRIED_STYLES = 12;
/** A mark and a short label that two spaces set off, as in `✓ Gates  no findings`. */
const LABEL = /^[ ✓✗–⚑] \S.{0,16}? {2,}(?=\S)/;
const INDENT_AND_BULLET = /^\s*(?:[-*•●>✓✗⚑⚠!│] |\d+\. )?/;

export function widthOf(text: string): number {
  const plain = withoutStyle(text);
  return isNarrow(plain) ? plain.length : stringWidth(plain);
}

/** One line of other people's text, keeping only its colours. Tabs and invisible marks would throw the columns out. */
export function printable(line: string): string {
  const parts = line.split(STYLE_CODES).map((part, index) => {
    const isStyleCode = index % 2 === 1;
    return isStyleCode ? part : plainText(part).replace(INVISIBLE, '').replaceAll('\t', '    ');
  });
  return parts.join('');
}

/** At most `width` cells, with an ellipsis if anything was left out. */
export function truncate(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  if (width < 1) return '';
  let end = width - 1;
  while (widthOf(sliceAnsi(text, 0, end)) > width - 1) end--;
  return `${sliceAnsi(text, 0, end)}…`;
}

/** Exactly `width` cells. */
export function fit(text: string, width: number): string {
  const short = truncate(text, width);
  return short + ' '.repeat(Math.max(0, width - widthOf(short)));
}

/** `left` and `right` at the two ends of a row. The left one gives way. */
export function spaceBetween(left: string, right: string, width: number): string {
  const end = truncate(right, width);
  if (end === '') return fit(left, width);
  const room = width - widthOf(end);
  return room > 0 ? `${fit(left, room - 1)} ${end}` : end;
}

/** Rows of at most `width` cells. Later rows hang under the first one's text. */
export function wrap(line: string, width: number): string[] {
  if (widthOf(line) <= width) return [line];
  const indent = hangingIndent(withoutStyle(line), width);
  const rows = wrapAnsi(sliceAnsi(line, indent), Math.max(1, width - indent), { hard: true }).split('\n');
  return carryStyles(rows).map((row, index) => (index === 0 ? sliceAnsi(line, 0, indent) : ' '.repeat(indent)) + row);
}

function hangingIndent(plain: string, width: number): number {
  for (const pattern of [LABEL, INDENT_AND_BULLET]) {
    const margin = pattern.exec(plain)?.[0];
    if (margin !== undefined && margin.length < width / 2) return margin.length;
  }
  return 0;
}

/** wrap-ansi carries only one style over a break, and an agent's screen has several. */
function carryStyles(rows: string[]): string[] {
  let carried = '';
  return rows.map((row) => {
    const styled = carried + row;
    const sinceReset = styled.split(RESET).at(-1) ?? '';
    const codes = sinceReset.match(STYLE_CODES) ?? [];
    carried = codes.slice(-MAX_CARRIED_STYLES).join('');
    return styled.includes('\x1b') ? styled + RESET : styled;
  });
}

const GAP = '  ';
const MIN_COLUMN_WIDTH = 4;

/** Aligned columns. Empty ones are left out, and the widest give way until the table fits. */
export function table(headings: string[], rows: string[][], width: number): string[] {
  if (rows.length === 0) return [];
  const allRows = [headings, ...rows];
  const usedColumns = [...headings.keys()].filter((column) => rows.some((cells) => cells[column]));
  const naturalWidths = usedColumns.map((column) =>
    allRows.reduce((max, cells) => Math.max(max, widthOf(cells[column] ?? '')), 0),
  );
  const widths = shrinkToFit(naturalWidths, width - GAP.length * (usedColumns.length - 1));
  const lineOf = (cells: string[]): string =>
    usedColumns
      .map((column, position) => fit(cells[column] ?? '', widths[position] ?? 0))
      .join(GAP)
      .trimEnd();
  return [dim(lineOf(headings)), ...rows.map(lineOf)];
}

function shrinkToFit(naturalWidths: number[], room: number): number[] {
  const widths = [...naturalWidths];
  while (sum(widths) > room) {
    const widest = Math.max(...widths);
    if (widest <= MIN_COLUMN_WIDTH) break;
    widths[widths.indexOf(widest)] = widest - 1;
  }
  return widths;
}

/** Other people's text as lines, without anything that a terminal would act on. */
export const linesOf = (text: string): string[] => plainText(text).trimEnd().split('\n');

/** The blocks that have any lines, with an empty line between them. */
export const joinBlocks = (blocks: string[][]): string[] =>
  blocks.filter((block) => block.length > 0).flatMap((block, index) => (index === 0 ? block : ['', ...block]));
