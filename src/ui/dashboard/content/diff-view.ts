// The Diff view of one attempt: what a tick stands for, and then each file.

import { type DiffFile, type DiffLine, LineType } from 'diff2html/lib/types';
import wrapAnsi from 'wrap-ansi';
import { describeProof } from '../../../engine/log/evidence.ts';
import { doubtsOf, keptEvidenceNamesOf, noteOf } from '../../../engine/log/queries.ts';
import type { AttemptRecord, TaskRecord } from '../../../engine/log/state.ts';
import type { CommentPlace } from '../../../engine/manage/comments.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { listSome } from '../../../engine/text/format.ts';
import type { Patch } from '../../report/patch.ts';
import { describeFileChange, pathOfFile } from '../../report/patch.ts';
import { linesOf, printable, widthOf, wrap } from '../../text/fit.ts';
import { bold, cyan, dim, green, inverse, red, yellow } from '../../text/style.ts';
import { highlight } from './highlight.ts';

/** So many lines are coloured at a time, when one of them comes into view. */
const LINES_IN_STRETCH = 200;
const MAX_LINE_CHARACTERS = 2000;
const MIN_NUMBER_WIDTH = 3;
const MAX_COMMENTS_SHOWN = 50;

/** Consecutive lines of a hunk. */
interface Stretch {
  lines: DiffLine[];
  coloured?: string[];
}

export type DiffRow =
  | { kind: 'text'; text: string }
  | { kind: 'file'; file: DiffFile }
  | { kind: 'code'; file: DiffFile; line: DiffLine; stretch: Stretch };

export function rowsOfPatch({ files, remark }: Patch): DiffRow[] {
  const rows: DiffRow[] = [];
  for (const file of files) {
    rows.push({ kind: 'file', file });
    for (const [index, block] of file.blocks.entries()) {
      if (index > 0 && block.lines.length > 0) rows.push({ kind: 'text', text: dim('    ⋮') });
      for (let start = 0; start < block.lines.length; start += LINES_IN_STRETCH) {
        const stretch = { lines: block.lines.slice(start, start + LINES_IN_STRETCH) };
        for (const line of stretch.lines) rows.push({ kind: 'code', file, line, stretch });
      }
    }
  }
  return remark === null ? rows : [...rows, { kind: 'text', text: yellow(remark) }];
}

/** The proof, what needs the person, the `comments` that the task deals with, and the agent's own account. */
export function rowsAboutAttempt(task: TaskRecord, attempt: AttemptRecord, comments: string | null): DiffRow[] {
  const { failure, submission } = attempt;
  const isLast = attempt === task.attempts.at(-1);
  const proof = submission?.proof;
  const shown = isLast ? keptEvidenceNamesOf(task) : [];
  const lines = [
    failure && `${red(`✗ ${failure.kind}:`)} ${oneLine(failure.message)}`,
    proof && `${proof.result === 'tested' ? green('✓') : yellow('?')} ${oneLine(describeProof(proof))}`,
    !proof && task.state === 'done' && isLast && dim('– No proof was looked for.'),
    ...(isLast ? task.flags : []).map(({ kind, message }) => `${yellow(`⚑ ${kind}:`)} ${oneLine(message)}`),
    ...(isLast ? doubtsOf(task) : []).map((doubt) => `${yellow('! Doubt:')} ${oneLine(doubt)}`),
    ...(comments?.split(/\n\s*\n/, MAX_COMMENTS_SHOWN) ?? []).map((comment) =>
      yellow(`│ ${oneLine(withoutQuotedLines(comment))}`),
    ),
    isLast && noteOf(task) !== '' && dim(`> ${oneLine(noteOf(task), 200)}`),
    shown.length > 0 && dim(`> It shows ${listSome(shown, 3)}: agy-runner report --open`),
  ];
  return lines.flatMap((text) => (text ? { kind: 'text', text } : []));
}

const withoutQuotedLines = (comment: string): string => comment.replace(/\n> .*/g, '');

export const isChangedLine = (row: DiffRow | undefined): boolean =>
  row?.kind === 'code' && row.line.type !== LineType.CONTEXT;

/** Where a comment on this row would go. Null for a row that takes none. */
export function placeOfRow(row: DiffRow | undefined, task: TaskRecord, attempt: AttemptRecord): CommentPlace | null {
  if (!row || row.kind === 'text') return null;
  const file = { attempt: attempt.folder, taskId: task.id, path: pathOfFile(row.file) };
  if (row.kind === 'file') return { ...file, line: null, isRemoved: false, code: '' };
  const { type, oldNumber, newNumber, content } = row.line;
  return { ...file, line: newNumber ?? oldNumber, isRemoved: type === LineType.DELETE, code: content.slice(1, 500) };
}

/** The rows of the pane for one row of the diff, with its comment under it. */
export function drawRow(row: DiffRow, hasCursor: boolean, comment: string | undefined, width: number): string[] {
  const pointer = hasCursor ? bold(cyan('›')) : ' ';
  const inner = Math.max(1, width - 1);
  const rows =
    row.kind === 'code' ? drawCode(row, hasCursor, inner) : wrap(printable(textOfHeading(row, hasCursor)), inner);
  const under =
    comment === undefined ? [] : linesOf(comment).flatMap((line) => wrap(printable(line), Math.max(1, inner - 4)));
  return [
    ...(row.kind === 'file' ? [''] : []),
    ...rows.map((text, index) => (index === 0 ? pointer : ' ') + text),
    ...under.map((text) => yellow(`   │ ${text}`)),
  ];
}

function textOfHeading(row: Exclude<DiffRow, { kind: 'code' }>, hasCursor: boolean): string {
  if (row.kind === 'text') return row.text;
  const { addedLines, deletedLines } = row.file;
  const path = bold(oneLine(pathOfFile(row.file), 1000));
  const change = oneLine(describeFileChange(row.file), 1000);
  return `${hasCursor ? inverse(path) : path} ${green(`+${addedLines}`)} ${red(`-${deletedLines}`)}${change && dim(` (${change})`)}`;
}

function drawCode(
  { file, line, stretch }: Extract<DiffRow, { kind: 'code' }>,
  hasCursor: boolean,
  width: number,
): string[] {
  // A removed line is left out, so that the grammar sees the file as it is now.
  stretch.coloured ??= highlight(
    pathOfFile(file),
    stretch.lines.map((each) => (each.type === LineType.DELETE ? '' : textOf(each))),
  );
  const code =
    line.type === LineType.DELETE ? red(textOf(line)) : (stretch.coloured[stretch.lines.indexOf(line)] ?? '');
  const label = `${String(line.newNumber ?? line.oldNumber).padStart(MIN_NUMBER_WIDTH)} ${line.content[0]}`;
  const style = { [LineType.INSERT]: green, [LineType.DELETE]: red, [LineType.CONTEXT]: dim }[line.type];
  const gutter = hasCursor ? inverse(style(label)) : style(label);
  const room = Math.max(1, width - label.length);
  const rows =
    widthOf(code) <= room ? [code] : wrapAnsi(code, room, { hard: true, wordWrap: false, trim: false }).split('\n');
  return rows.map((text, index) => (index === 0 ? gutter : ' '.repeat(label.length)) + text);
}

function textOf({ content }: DiffLine): string {
  const cut = content.length > MAX_LINE_CHARACTERS ? '…' : '';
  return printable(content.slice(1, MAX_LINE_CHARACTERS)) + cut;
}
