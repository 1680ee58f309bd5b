import type { Pane } from '../../live-output.ts';
import { printable, widthOf, wrap } from '../text/fit.ts';
import { withoutStyle } from '../text/style.ts';
import type { Content } from './scroll.ts';

/** The width at which an agent's own screen is drawn. */
const AGENT_COLUMNS = 120;

export const paneOf = (lines: readonly string[]): Pane => ({
  length: lines.length,
  line: (index) => lines[index] ?? '',
});

export const wrapped = (pane: Pane, fromEnd = false): Content => ({
  length: pane.length,
  fromEnd,
  rowsAt: (line, width) => wrap(printable(pane.line(line)), width),
});

/** An agent's screen at any width: rules span the pane, the footer keeps its two ends, and paragraphs are wrapped anew. */
export function reflowed(pane: Pane): Content {
  const { length } = pane;
  const seen = new Map<number, string>();
  const lineAt = (index: number): string => {
    const line = seen.get(index) ?? printable(pane.line(index));
    seen.set(index, line);
    return line;
  };
  const wasWrapped = (index: number): boolean => {
    if (index <= 0 || index >= length) return false;
    const above = withoutStyle(lineAt(index - 1));
    const word = /^ {2}([^\s•│-]\S*)/.exec(withoutStyle(lineAt(index)))?.[1];
    const wasFull = above.length <= AGENT_COLUMNS && above.length + (word?.length ?? 0) >= AGENT_COLUMNS - 6;
    return word !== undefined && wasFull && /^[ >›•] \S/.test(above);
  };
  // A wall of text starts afresh every twenty rows, so that it is not one endless paragraph.
  const continues = (index: number): boolean =>
    wasWrapped(index) && !(index % 20 === 0 && [1, 2, 3, 4, 5].every((back) => wasWrapped(index - back)));
  return {
    length,
    fromEnd: true,
    rowsAt(index, width) {
      if (continues(index)) return [];
      let line = lineAt(index);
      if (/^─{20,}$/.test(withoutStyle(line))) return [line.replace(/─+/, '─'.repeat(width))];
      const gap = / {12,}/.exec(line)?.[0].length ?? 0;
      if (gap > 0 && widthOf(line) >= AGENT_COLUMNS - 2)
        line = line.replace(/ {12,}/, ' '.repeat(Math.max(2, gap + width - widthOf(line))));
      for (let next = index + 1; continues(next); next++) line += lineAt(next).replace('  ', ' ');
      return wrap(line, width);
    },
  };
}
