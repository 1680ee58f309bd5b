/** Lines that are wrapped only when they are looked at. A line may give any number of rows, none included. */
export interface Content {
  length: number;
  rowsAt(line: number, width: number): string[];
  /** Output is read from its end, documents from their start. */
  fromEnd: boolean;
}

export interface Position {
  line: number;
  row: number;
}

export interface Window {
  rows: string[];
  top: Position;
  moreAbove: boolean;
  moreBelow: boolean;
}

export const START: Position = { line: 0, row: 0 };

export function moved(content: Content, from: Position, by: number, width: number): Position {
  let { line } = from;
  let row = from.row + by;
  while (row < 0 && line > 0) row += content.rowsAt(--line, width).length;
  for (let count = 0; line < content.length; line++, row -= count) {
    count = content.rowsAt(line, width).length;
    if (row < count) break;
  }
  return { line, row: Math.max(0, row) };
}

/** The rows that fill a pane from `at`. It never leaves space below while there is more above. */
export function windowOf(content: Content, at: Position | 'end', width: number, height: number): Window {
  const top = at === 'end' ? moved(content, { line: content.length, row: 0 }, -height, width) : at;
  const rows: string[] = [];
  for (let line = top.line; line < content.length && rows.length <= height; line++) {
    rows.push(...content.rowsAt(line, width).slice(line === top.line ? top.row : 0));
  }
  const moreAbove = top.line > 0 || top.row > 0;
  if (at !== 'end' && moreAbove && rows.length < height) return windowOf(content, 'end', width, height);
  return { rows: rows.slice(0, height), top, moreAbove, moreBelow: rows.length > height };
}
