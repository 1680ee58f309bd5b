import { useState } from 'react';
import type { Content } from '../content/content.ts';
import { movePosition, type Position, START, type Viewport, viewportOf } from '../content/scroll.ts';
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
  const viewport = viewportOf(content, position ?? opening, viewWidth, height);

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
    reset: () => setPosition(null),
  };
}
