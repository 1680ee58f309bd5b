import type { TaskStatus } from '../../engine/log/events.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import {
  caveatsOf,
  doneBy,
  SUMMARY_COLUMNS,
  summaryCells,
  summaryRows,
  type TaskRow,
  titleOf,
  totalsLine,
} from '../report/overview.ts';
import { haltLines } from './halt.ts';
import { joinBlocks } from './lines.ts';
import { bold, cyan, dim, green, red, yellow } from './style.ts';
import { table } from './table.ts';

export const STATUS_MARKS: Record<TaskStatus, string> = {
  open: dim('○'),
  running: cyan('◐'),
  done: green('✓'),
  failed: red('✗'),
  skipped: dim('–'),
};

/** What is printed on the normal screen when a run ends. */
export function outcomeLines(state: RunState, width: number, reportPath: string): string[] {
  return [...summaryLines(state, width), ...endingLines(state, width), dim(`Report: ${plainText(reportPath)}`)];
}

export function summaryLines(state: RunState, width: number): string[] {
  const rows = summaryRows(state);
  const records = rows.flatMap(({ record }) => record ?? []);
  const agents = new Set(records.map(doneBy).filter(Boolean));
  const cells = rows.map((row) => [
    ...styledCells(row),
    agents.size > 1 && row.record ? oneLine(doneBy(row.record)) : '',
  ]);
  const failures = records
    .filter((task) => task.state === 'failed')
    .map((task) => [titleOf(task), task.halt?.kind ?? '', oneLine(task.halt?.reason ?? '')]);
  return joinBlocks([
    table([...SUMMARY_COLUMNS, 'By'], cells, width),
    table(['Failed task', 'Kind', 'Why'], failures, width),
    records.flatMap(flagLines),
    caveatLines(state),
    [totalsLine(state)],
  ]);
}

export const caveatLines = (state: RunState): string[] =>
  caveatsOf(state).map((caveat) => yellow(`! ${oneLine(caveat, 1000)}`));

export const howToResume = (state: RunState): string =>
  `To resume: ${plainText(state.launch?.command ?? 'agy-runner')}`;

function endingLines(state: RunState, width: number): string[] {
  switch (state.ended?.outcome) {
    case 'completed':
      return [bold(green('✓ Completed'))];
    case 'stopped':
      return [`${bold(yellow('■ Stopped.'))} ${howToResume(state)}`];
    case 'halted':
      return ['', ...haltLines(state, width, 'last')];
    default:
      return [];
  }
}

function styledCells(row: TaskRow): string[] {
  return summaryCells(row).map((cell, column) => {
    if (SUMMARY_COLUMNS[column] === 'Task') return `${STATUS_MARKS[row.status]} ${cell}`;
    return SUMMARY_COLUMNS[column] === 'Flags' ? yellow(cell) : cell;
  });
}

const flagLines = (task: TaskRecord): string[] =>
  task.flags.map(({ kind, message }) => `${yellow(`⚑ ${kind}`)} ${titleOf(task, 40)}: ${oneLine(message)}`);
