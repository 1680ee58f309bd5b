import type { Pane } from '../../../live-output.ts';
import { printable, wrap } from '../../text/fit.ts';

/** What the view pane shows: lines that are wrapped only when they are looked at. */
export interface Content {
  length: number;
  /** A line may give any number of rows, none included. */
  rowsAt(line: number, width: number): string[];
  /** Output is read from its end, documents from their start. */
  opensAt: 'start' | 'end';
}

export const paneOf = (lines: readonly string[]): Pane => ({
  length: lines.length,
  line: (index) => lines[index] ?? '',
});

export const mapPane = (pane: Pane, change: (line: string) => string): Pane => ({
  length: pane.length,
  line: (index) => change(pane.line(index)),
});

export const joinPanes = (panes: Pane[]): Pane => ({
  length: panes.reduce((total, { length }) => total + length, 0),
  line(index) {
    let indexInPane = index;
    for (const pane of panes) {
      if (indexInPane < pane.length) return pane.line(indexInPane);
      indexInPane -= pane.length;
    }
    return '';
  },
});

export const wrapped = (pane: Pane, opensAt: Content['opensAt'] = 'start'): Content => ({
  length: pane.length,
  opensAt,
  rowsAt: (line, width) => wrap(printable(pane.line(line)), width),
});
