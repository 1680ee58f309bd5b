import { AGENT_COLUMNS, type Pane } from '../../../live-output.ts';
import { printable, widthOf, wrap } from '../../text/fit.ts';
import { withoutStyle } from '../../text/style.ts';
import type { Content } from './content.ts';

const RULE = /^─{20,}$/;
/** The space between the two ends of a row such as the agent's footer. */
const WIDE_GAP = / {12,}/;
const ROW_OF_A_PARAGRAPH = /^[ >›•] \S/;
const FIRST_WORD_OF_A_LATER_ROW = /^ {2}([^\s•│-]\S*)/;
/** Agents wrap their text up to this far short of the edge. */
const RIGHT_MARGIN = 6;
/** A wall of text starts afresh this often, so that it is not one endless paragraph. */
const MAX_PARAGRAPH_ROWS = 20;
/** A paragraph with fewer rows so far is no wall of text, and is never broken. */
const MIN_WALL_ROWS = 5;

/** An agent's screen at any width: rules span the pane, the footer keeps its two ends, and paragraphs are wrapped anew. */
export function reflowed(pane: Pane): Content {
  const { length } = pane;
  const linesRead = new Map<number, string>();

  function lineAt(index: number): string {
    const line = linesRead.get(index) ?? printable(pane.line(index));
    linesRead.set(index, line);
    return line;
  }

  function wasWrappedByAgent(index: number): boolean {
    if (index <= 0 || index >= length) return false;
    const above = withoutStyle(lineAt(index - 1));
    const firstWord = FIRST_WORD_OF_A_LATER_ROW.exec(withoutStyle(lineAt(index)))?.[1];
    if (firstWord === undefined || !ROW_OF_A_PARAGRAPH.test(above)) return false;
    return above.length <= AGENT_COLUMNS && above.length + firstWord.length >= AGENT_COLUMNS - RIGHT_MARGIN;
  }

  function continuesParagraph(index: number): boolean {
    if (!wasWrappedByAgent(index)) return false;
    if (index % MAX_PARAGRAPH_ROWS !== 0) return true;
    const rowsAbove = Array.from({ length: MIN_WALL_ROWS }, (_, distance) => index - 1 - distance);
    return !rowsAbove.every(wasWrappedByAgent);
  }

  function rowsAt(index: number, width: number): string[] {
    if (continuesParagraph(index)) return [];
    const line = lineAt(index);
    if (RULE.test(withoutStyle(line))) return [line.replace(/─+/, '─'.repeat(width))];
    let paragraph = withEndsAtEdges(line, width);
    for (let next = index + 1; continuesParagraph(next); next++) paragraph += lineAt(next).replace('  ', ' ');
    return wrap(paragraph, width);
  }

  return { length, opensAt: 'end', rowsAt };
}

function withEndsAtEdges(line: string, width: number): string {
  const gap = WIDE_GAP.exec(line)?.[0];
  if (gap === undefined || widthOf(line) < AGENT_COLUMNS - 2) return line;
  return line.replace(WIDE_GAP, ' '.repeat(Math.max(2, gap.length + width - widthOf(line))));
}
