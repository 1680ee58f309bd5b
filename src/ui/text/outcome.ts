import type { TaskStatus } from '../../engine/log/events.ts';
import { describeBeforeAndAfter, describeFiles, type Evidence } from '../../engine/log/evidence.ts';
import { haltedTask } from '../../engine/log/queries.ts';
import type { AttemptRecord, RunState } from '../../engine/log/state.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import {
  ATTEMPT_COLUMNS,
  attemptCells,
  caveatsOf,
  doneBy,
  SUMMARY_COLUMNS,
  summaryCells,
  summaryRows,
  titleOf,
  totalsLine,
} from '../report/overview.ts';
import { bold, cyan, dim, green, red, yellow } from './style.ts';
import { table } from './table.ts';

export const STATUS_MARKS: Record<TaskStatus, string> = {
  open: dim('○'),
  running: cyan('◐'),
  done: green('✓'),
  failed: red('✗'),
  skipped: dim('–'),
};

const RESULT_MARKS = { passed: green('✓'), failed: red('✗'), skipped: dim('–') };

export const linesOf = (text: string): string[] => plainText(text).trimEnd().split('\n');

/** Each check with its result, then the files, the test counts and the flags. */
export function evidenceLines(evidence: Evidence): string[] {
  const { findings, tests, flags } = evidence;
  const width = Math.max(5, ...findings.map(({ name }) => name.length));
  return [
    ...findings.map(
      ({ name, result, detail }) =>
        `${RESULT_MARKS[result]} ${bold(oneLine(name).padEnd(width))}  ${oneLine(detail, 1000)}`,
    ),
    ...flags.map(({ kind, message }) => `${yellow(`⚑ ${kind}`)}  ${oneLine(message, 1000)}`),
    ...(evidence.fileCount > 0
      ? [`  ${dim('Files'.padEnd(width))}  ${oneLine(describeFiles(evidence, 12), 1000)}`]
      : []),
    ...(tests ? [`  ${dim('Tests'.padEnd(width))}  ${describeBeforeAndAfter(tests)}`] : []),
  ];
}

function outputLines(attempt: AttemptRecord | undefined): string[] {
  const output = attempt?.failure?.output?.trim();
  return output
    ? [
        '',
        dim('The end of the output:'),
        ...linesOf(output)
          .filter((line) => !/^\s+at .*node:/.test(line))
          .slice(-20)
          .map((line) => `  ${line}`),
      ]
    : [];
}

/** The halt report. On a screen that scrolls the next action comes first; in a terminal's flow it comes last. */
export function haltLines(state: RunState, width: number, actionFirst: boolean): string[] {
  const halt = state.ended?.halt;
  if (!halt) return [];
  const task = haltedTask(state);
  const last = task?.attempts.findLast(({ evidence }) => evidence);
  // What is to be typed gets a row of its own, where no wrapping breaks it.
  const [advice = '', ...rest] = plainText(halt.nextAction).split(
    / (<!-- runner .*? -->(?: to line \d+)?|(?<=: )agy-runner.*$)\.? ?/,
  );
  const typed = rest.filter(Boolean).map((part) => (/^(<!--|agy-runner)/.test(part) ? `  ${cyan(part)}` : part));
  const action = ['', `${bold(cyan('Next:'))} ${advice}`, ...typed];
  return [
    `${bold(red(`✗ Halted: ${halt.kind}`))}${task ? `  ${bold(titleOf(task))} ${dim(`(line ${task.line})`)}` : ''}`,
    ...linesOf(halt.reason),
    ...(actionFirst ? action : []),
    ...(task?.attempts.length ? ['', ...table(ATTEMPT_COLUMNS, task.attempts.map(attemptCells), width)] : []),
    ...(last?.evidence ? ['', ...evidenceLines(last.evidence)] : []),
    ...outputLines(last),
    ...(actionFirst ? [] : action),
  ];
}

export function summaryLines(state: RunState, width: number): string[] {
  const rows = summaryRows(state);
  const records = rows.flatMap(({ record }) => record ?? []);
  const agents = new Set(records.map(doneBy).filter(Boolean));
  const cells = rows.map((row) => {
    const [title, ...rest] = summaryCells(row);
    return [
      `${STATUS_MARKS[row.status]} ${title}`,
      ...rest.slice(0, -1),
      yellow(rest.at(-1) ?? ''),
      agents.size > 1 && row.record ? oneLine(doneBy(row.record)) : '',
    ];
  });
  const failed = records
    .filter((record) => record.state === 'failed')
    .map((task) => [titleOf(task), task.halt?.kind ?? '', oneLine(task.halt?.reason ?? '')]);
  const flags = records.flatMap((task) =>
    task.flags.map(({ kind, message }) => `${yellow(`⚑ ${kind}`)} ${titleOf(task, 40)}: ${oneLine(message)}`),
  );
  const blocks = [
    table([...SUMMARY_COLUMNS, 'By'], cells, width),
    table(['Failed task', 'Kind', 'Why'], failed, width),
    flags,
    caveatsOf(state).map((caveat) => yellow(`! ${oneLine(caveat, 1000)}`)),
    [totalsLine(state)],
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index === 0 ? block : ['', ...block]));
}

/** What is printed on the normal screen when a run ends. */
export function outcomeLines(state: RunState, width: number, report: string): string[] {
  const endings = {
    completed: [bold(green('✓ Completed'))],
    stopped: [`${bold(yellow('■ Stopped.'))} To resume: ${plainText(state.launch?.command ?? 'agy-runner')}`],
    halted: ['', ...haltLines(state, width, false)],
  };
  return [
    ...summaryLines(state, width),
    ...(state.ended ? endings[state.ended.outcome] : []),
    dim(`Report: ${plainText(report)}`),
  ];
}
