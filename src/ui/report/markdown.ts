import { basename } from 'node:path';
import { describeBeforeAndAfter, describeFiles } from '../../engine/log/evidence.ts';
import { haltedTask } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { fenced, oneLine, plainText, tailOf } from '../../engine/text/clean.ts';
import { isoTime } from '../../engine/text/format.ts';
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
} from './overview.ts';

/** `report.md`. What needs a look comes first, and it can be pasted as a pull request description. */
export function renderReport(state: RunState): string {
  const rows = summaryRows(state);
  const records = rows.flatMap(({ record }) => record ?? []);
  const flagged = records.filter(({ flags }) => flags.length > 0);
  const done = records.filter((record) => record.state === 'done');
  const sections = [
    `# ${escaped(basename(state.started?.tasksFile ?? ''))}: ${state.ended?.outcome ?? 'unfinished'}`,
    totalsLine(state),
    ...haltSection(state),
    ...(flagged.length > 0 ? ['## Flagged: worth a look', flagged.map(flagsOf).join('\n')] : []),
    ...caveatsOf(state).map((caveat) => `> ${escaped(caveat)}`),
    ...inboxSection(state),
    ...(rows.length > 0 ? ['## Tasks', table(SUMMARY_COLUMNS, rows.map(summaryCells))] : []),
    ...(done.length > 0 ? ['## Evidence', ...done.map(evidenceOf)] : []),
    `Written by agy-runner for run ${state.started?.runId}.`,
  ];
  return `${sections.join('\n\n')}\n`;
}

function haltSection(state: RunState): string[] {
  const halt = state.ended?.halt;
  if (!halt) return [];
  const task = haltedTask(state);
  const last = task?.attempts.findLast(({ evidence }) => evidence);
  const findings = last?.evidence?.findings.map(({ name, result, detail }) => [name, result, detail]) ?? [];
  return [
    `## Halted: ${halt.kind}`,
    task && `**${escaped(titleOf(task, 200))}** (line ${task.line})`,
    halt.reason.includes('\n') ? fenced(plainText(halt.reason)) : escaped(halt.reason),
    `**Next:**\n\n${fenced(plainText(halt.nextAction))}`,
    task?.attempts.length && table(ATTEMPT_COLUMNS, task.attempts.map(attemptCells)),
    findings.length > 0 && table(['Check', 'Result', 'Detail'], findings),
    last?.evidence?.fileCount && `Changed: ${escaped(describeFiles(last.evidence, 20))}`,
    last?.failure?.output?.trim() && fenced(tailOf(last.failure.output, 4000)),
  ].filter((part) => typeof part === 'string' && part !== '') as string[];
}

/** An agent can write to the inbox too, so the reader is shown all that came through it. */
function inboxSection({ inboxCommands, listing }: RunState): string[] {
  if (inboxCommands.length === 0) return [];
  const rows = inboxCommands.map(({ at, command, rejection }) => {
    const task = command && 'task' in command ? listing.find(({ key }) => key === command.task) : undefined;
    const result = rejection === null ? 'carried out' : `refused: ${rejection}`;
    return [isoTime(at), command?.type ?? '', task ? titleOf(task) : '', result];
  });
  return ['## Commands from other processes', table(['Time', 'Command', 'Task', 'Result'], rows)];
}

const flagsOf = (task: TaskRecord): string =>
  [
    `- **${escaped(titleOf(task))}**`,
    ...task.flags.map(({ kind, message }) => `  - \`${kind}\`: ${escaped(message)}`),
  ].join('\n');

function evidenceOf(task: TaskRecord): string {
  const evidence = task.attempts.at(-1)?.evidence;
  const lines = [
    `Done by ${doneBy(task)}${task.commit ? `, commit ${task.commit.slice(0, 10)}` : ''}`,
    evidence?.fileCount && `Files: ${describeFiles(evidence, 20)}`,
    evidence && `Checks: ${evidence.findings.map(({ name, result }) => `${name} ${result}`).join(', ')}`,
    evidence?.tests && `Tests: ${describeBeforeAndAfter(evidence.tests)}`,
    ...task.attempts.map(
      ({ failure }, index) => failure && `Attempt ${index + 1} failed as ${failure.kind}: ${failure.message}`,
    ),
  ];
  const items = lines.flatMap((line) => (typeof line === 'string' ? `- ${escaped(line)}` : []));
  return `### ${escaped(titleOf(task))}\n\n${items.join('\n')}`;
}

const table = (columns: string[], rows: string[][]): string =>
  [columns, columns.map(() => '---'), ...rows.map((cells) => cells.map(escaped))]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');

/** A task's or an agent's words must not become a link, an image, HTML or a table cell of their own. */
const escaped = (text: string): string => oneLine(text, 2000).replace(/[<|]|\](?=\()/g, '\\$&');
