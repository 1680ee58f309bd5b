import type { Halt } from '../../engine/log/halt.ts';
import { haltedTask } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { escapeRegExp, plainText } from '../../engine/text/clean.ts';
import { ATTEMPT_COLUMNS, attemptRows, lastJudgedAttempt, lastOutputOf, titleOf } from '../report/overview.ts';
import { evidenceLines } from './evidence.ts';
import { joinBlocks, linesOf, table, widthOf, wrap } from './fit.ts';
import { bold, cyan, dim, red } from './style.ts';

const MAX_OUTPUT_LINES = 20;
const NODE_STACK_FRAME = /^\s+at .*node:/;

/**
 * The halt report, or nothing if the run has not halted. The next action goes where the eye is: first on a screen that
 * is read from its top, and last in a terminal's flow.
 */
export function haltLines(state: RunState, width: number, nextAction: 'first' | 'last'): string[] {
  const halt = state.ended?.halt;
  if (!halt) return [];
  const task = haltedTask(state);
  const which = task ? `  ${bold(titleOf(task))} ${task.update ? '' : dim(`(line ${task.line})`)}` : '';
  const cause = [bold(red(`✗ Halted: ${halt.kind}`)) + which, ...linesOf(halt.reason)].flatMap((line) =>
    wrap(line, width),
  );
  const details = task && halt.kind !== 'NeedsInput' ? detailBlocks(task, width) : [];
  const action = nextActionLines(halt, width);
  return joinBlocks(nextAction === 'first' ? [cause, action, ...details] : [cause, ...details, action]);
}

function detailBlocks(task: TaskRecord, width: number): string[][] {
  const attempt = lastJudgedAttempt(task);
  return [
    table(ATTEMPT_COLUMNS, attemptRows(task), width),
    attempt?.evidence ? evidenceLines(attempt.evidence).flatMap((line) => wrap(line, width)) : [],
    endOfOutput(task),
  ];
}

function endOfOutput(task: TaskRecord): string[] {
  const printed = lastOutputOf(task);
  if (!printed) return [];
  const which = printed.earlier === null ? '' : ` of attempt "${printed.earlier}"`;
  const lines = linesOf(printed.output).filter((line) => !NODE_STACK_FRAME.test(line));
  return [
    dim(`The end of the output${which} ("agy-runner logs" has all of it):`),
    ...lines.slice(-MAX_OUTPUT_LINES).map((line) => `  ${line}`),
  ];
}

/** Whatever is to be typed gets a row of its own, so that it can be copied. */
function nextActionLines({ nextAction, toType }: Halt, width: number): string[] {
  const lines: string[] = [];
  let rest = `${bold(cyan('Next:'))} ${plainText(nextAction)}`;
  for (const typed of toType.map(plainText)) {
    // The program's name is also part of the path of a worktree.
    const start = rest.search(new RegExp(`(?<!\\S)${escapeRegExp(typed)}(?![\\w/-])`));
    if (start === -1) continue;
    lines.push(...wrapAdvice(rest.slice(0, start), width), `  ${cyan(typed)}`);
    rest = rest.slice(start + typed.length);
    // A full stop after it would be left alone at the start of the next row.
    if (rest.startsWith('.')) rest = rest.slice(1);
  }
  return [...lines, ...wrapAdvice(rest, width)];
}

/** A path, a quoted command or a comment for the checklist stays whole, even if it is longer than a row. */
function wrapAdvice(text: string, width: number): string[] {
  const rows: string[] = [];
  for (const word of text.match(/(?:"[^"\n]*"|<!--.*?-->|\S)+/g) ?? []) {
    const longer = `${rows.at(-1)} ${word}`;
    if (rows.length > 0 && widthOf(longer) <= width) rows[rows.length - 1] = longer;
    else rows.push(word);
  }
  return rows;
}
