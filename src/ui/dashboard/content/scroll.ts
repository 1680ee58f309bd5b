import type { Content } from './content.ts';

/** A line of the content, and one of the rows that it is wrapped into. */
export interface Position {
  line: number;
  row: number;
}

/** The part of some content that fills a pane. */
export interface Viewport {
  rows: string[];
  top: Position;
  hasMoreAbove: boolean;
  hasMoreBelow: boolean;
}

export const START: Position = { line: 0, row: 0 };

export function movePosition(content: Content, from: Position, rows: number, width: number): Position {
  let line = from.line;
  let row = from.row + rows;
  while (row < 0 && line > 0) {
    line--;
    row += content.rowsAt(line, width).length;
  }
  while (line < content.length) {
    const rowsOfLine = content.rowsAt(line, width).length;
    if (row < rowsOfLine) break;
    row -= rowsOfLine;
    line++;
  }
  return { line, row: Math.max(0, row) };
}

/** The rows from `position` on. It never leaves space below while there is more above. */
export function viewportOf(content: Content, position: Position | 'end', width: number, height: number): Viewport {
  const top = position === 'end' ? movePosition(content, { line: content.length, row: 0 }, -height, width) : position;
  const rows: string[] = [];
  for (let line = top.line; line < content.length && rows.length <= height; line++) {
    const firstRow = line === top.line ? top.row : 0;
    rows.push(...content.rowsAt(line, width).slice(firstRow));
  }
  const hasMoreAbove = top.line > 0 || top.row > 0;
  if (position !== 'end' && hasMoreAbove && rows.length < height) return viewportOf(content, 'end', width, height);
  return { rows: rows.slice(0, height), top, hasMoreAbove, hasMoreBelow: rows.length > height };
}
