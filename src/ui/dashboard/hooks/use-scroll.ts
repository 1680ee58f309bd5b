import { useState } from 'react';
import type { Content } from '../content/content.ts';
import type { Layout } from '../layout.ts';

/** A page keeps this many rows of the one before, for the eye to hold on to. */
const PAGE_OVERLAP = 2;

export interface Scroll {
  viewport: Viewport;
  /** The operator has scrolled to a place, which new output does not move. */
  isHeld: boolean;
  byRows(rows: number): void;
  byPages(pages: number): void;
  to(edge: 'start' | 'end'): void;
  toLine(line: number): void;
  reset(): void;
}

interface ScrollOptions {
  content: Content;
  /** Names what is shown. Something else is shown from where it naturally opens. */
  subject: string;
  layout: Layout;
  onHold(): void;
}

export function useScroll({ content, subject, layout, onHold }: ScrollOptions): Scroll {
  const [position, setPosition] = useState<Position | 'end' | null>(null);
  const [subjectOfPosition, setSubjectOfPosition] = useState(subject);
  if (subject !== subjectOfPosition) {
    setSubjectOfPosition(subject);
    setPosition(null);
  }
  const { viewWidth, height } = layout;
  const opening = content.opensAt === 'end' ? 'end' : START;
  const wanted = (subject === subjectOfPosition ? position : null) ?? opening;
  const top = withCursorInView(content, wanted, layout);
  if (top !== wanted) setPosition(top);
  const viewport = viewportOf(content, top, viewWidth, height);

  function moveTo(top: Position): void {
    const hasMoreBelow = viewportOf(content, top, viewWidth, height).hasMoreBelow;
    setPosition(hasMoreBelow ? top : 'end');
    if (hasMoreBelow) onHold();
  }

  const byRows = (rows: number): void => moveTo(movePosition(content, viewport.top, rows, viewWidth));

  return {
    viewport,
    isHeld: position !== null && position !== 'end',
    byRows,
    byPages: (pages) => byRows(pages * Math.max(1, height - PAGE_OVERLAP)),
    to: (edge) => (edge === 'start' ? moveTo(START) : setPosition('end')),
    toLine: (line) => setPosition({ line, row: 0 }),
    reset: () => setPosition(null),
  };
}

/** A line of the content, and one of the rows that it is wrapped into. */
interface Position {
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

const START: Position = { line: 0, row: 0 };

/** `top` itself, unless it has to move. */
function withCursorInView(content: Content, top: Position | 'end', { viewWidth, height }: Layout): Position | 'end' {
  const { cursor } = content;
  if (cursor === undefined) return top;
  const isBefore = (one: Position, other: Position): boolean => (one.line - other.line || one.row - other.row) < 0;
  const atTop = { line: cursor, row: 0 };
  if (top === 'end' || isBefore(atTop, top)) return atTop;
  const atBottom = movePosition(content, { line: cursor + 1, row: 0 }, -height, viewWidth);
  // A line that is taller than the pane is shown from its start.
  const highest = isBefore(atTop, atBottom) ? atTop : atBottom;
  return isBefore(top, highest) ? highest : top;
}

function movePosition(content: Content, from: Position, rows: number, width: number): Position {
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
function viewportOf(content: Content, position: Position | 'end', width: number, height: number): Viewport {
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
