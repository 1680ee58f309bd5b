import { rowsThroughEcho } from '../../../engine/text/echo.ts';
import { AGENT_COLUMNS, type Pane } from '../../../live-output.ts';
import { dim, withoutStyle } from '../../text/style.ts';
import { joinPanes, paneOf } from './content.ts';

/** An agent may show a banner first, and wrap the prompt in a frame. */
const SPARE_ROWS = 60;
const STAND_IN = paneOf([dim('(The prompt is in the Prompt view.)')]);

/** By output: where its echo ended when that was last looked for, and the row that stood there. */
const known = new WeakMap<Pane, { rows: number; lastRow: string }>();

/** A session's output from the point where the agent has stopped repeating its prompt. */
export function withoutEcho(output: Pane, prompt: Pane): Pane {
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
