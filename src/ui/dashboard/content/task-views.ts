import { checksFile, outputFile, promptFile } from '../../../engine/log/file-names.ts';
import type { AttemptRecord, CheckProgress, SessionRecord } from '../../../engine/log/state.ts';
import { rowsThroughEcho } from '../../../engine/text/echo.ts';
import { AGENT_COLUMNS, type Pane } from '../../../live-output.ts';
import { evidenceLines } from '../../text/evidence.ts';
import { printable, widthOf, wrap } from '../../text/fit.ts';
import { bold, cyan, dim, withoutStyle } from '../../text/style.ts';
import { type Content, joinPanes, mapPane, paneOf, type RunPanes, wrapped } from './content.ts';

export type AttemptView = 'Output' | 'Checks' | 'Diff' | 'Prompt';

/** A diff that has any rows is `useReview`'s to show. */
export function attemptContent(view: AttemptView, attempt: AttemptRecord, panes: RunPanes): Content {
  if (view === 'Diff') return note(attempt.evidence ? 'No file changed.' : 'The diff is taken when the session ends.');
  return view === 'Checks' ? checksContent(attempt, panes) : sessionsContent(view, attempt.sessions, panes);
}

export function sessionsContent(view: 'Output' | 'Prompt', sessions: SessionRecord[], panes: RunPanes): Content {
  const promptOf = (session: SessionRecord): Pane => panes.get(promptFile(session));
  if (view === 'Prompt') return promptContent(sessionsPane(sessions, promptOf));
  return reflowed(sessionsPane(sessions, (session) => withoutEcho(panes.get(outputFile(session)), promptOf(session))));
}

/** A task with no attempt yet may be waiting for the checks of the baseline. */
export function unstartedContent(view: AttemptView, baselineCheck: CheckProgress | null, panes: RunPanes): Content {
  const showsOutput = view === 'Output' || view === 'Checks';
  return baselineCheck && showsOutput ? wrapped(panes.get(baselineCheck.file), 'end') : note('Not started yet.');
}

export const promptContent = (prompt: Pane): Content =>
  wrapped(mapPane(prompt, (line) => (line.startsWith('## ') ? bold(line) : line)));

function checksContent(attempt: AttemptRecord, panes: RunPanes): Content {
  const verdict = attempt.evidence ? evidenceLines(attempt.evidence) : [dim('Checks run when the session ends.')];
  const pane = joinPanes([paneOf([...verdict, '']), panes.get(checksFile(attempt))]);
  // Once the attempt is judged, the verdict matters more than the end of the output.
  return wrapped(pane, attempt.endedAt === null ? 'end' : 'start');
}

/** One file of each session, under headings if there are several. */
function sessionsPane(sessions: SessionRecord[], paneOfSession: (session: SessionRecord) => Pane): Pane {
  const panes = sessions.flatMap((session, index) => {
    if (sessions.length === 1) return [paneOfSession(session)];
    const heading = cyan(`── session ${index + 1}: ${session.role} ──`);
    return [paneOf(index === 0 ? [heading] : ['', heading]), paneOfSession(session)];
  });
  return joinPanes(panes);
}

const note = (text: string): Content => wrapped(paneOf([dim(text)]));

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

/** An agent may show a banner first, and wrap the prompt in a frame. */
const SPARE_ROWS = 60;
const STAND_IN = paneOf([dim('(The prompt is in the Prompt view.)')]);

/** By output: where its echo ended when that was last looked for, and the row that stood there. */
const known = new WeakMap<Pane, { rows: number; lastRow: string }>();

/** A session's output from the point where the agent has stopped repeating its prompt. */
function withoutEcho(output: Pane, prompt: Pane): Pane {
  const earlier = known.get(output);
  const isStillSo = earlier !== undefined && output.line(earlier.rows - 1) === earlier.lastRow;
  const rows = isStillSo ? earlier.rows : findEcho(output, prompt);
  if (rows === 0) return output;
  known.set(output, { rows, lastRow: output.line(rows - 1) });
  return joinPanes([STAND_IN, { length: output.length - rows, line: (index) => output.line(rows + index) }]);
}

function findEcho(output: Pane, prompt: Pane): number {
  const text = firstRows(prompt, prompt.length).join('\n');
  const mostRows = prompt.length + Math.ceil((2 * text.length) / AGENT_COLUMNS) + SPARE_ROWS;
  return rowsThroughEcho(firstRows(output, mostRows).map(withoutStyle), text);
}

const firstRows = (pane: Pane, count: number): string[] =>
  Array.from({ length: Math.min(count, pane.length) }, (_, index) => pane.line(index));
