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
  lastJudgedAttempt,
  SUMMARY_COLUMNS,
  summaryCells,
  summaryRows,
  titleOf,
  totalsLine,
} from './overview.ts';

const MAX_FILES_NAMED = 20;
const MAX_OUTPUT_CHARACTERS = 4000;

/** `report.md`. What needs a look comes first, and it can be pasted as a pull request description. */
export function renderReport(state: RunState): string {
  const rows = summaryRows(state);
  const records = rows.flatMap(({ record }) => record ?? []);
  const flags = records.filter((task) => task.flags.length > 0).map(flagsOf);
  const evidence = records.filter((task) => task.state === 'done').map(evidenceOf);
  const sections = [
    `# ${escaped(basename(state.started?.tasksFile ?? ''))}: ${state.ended?.outcome ?? 'unfinished'}`,
    totalsLine(state),
    ...haltSection(state),
    ...(flags.length > 0 ? ['## Flagged: worth a look', flags.join('\n')] : []),
    ...caveatsOf(state).map((caveat) => `> ${escaped(caveat)}`),
    ...inboxSection(state),
    ...(rows.length > 0 ? ['## Tasks', table(SUMMARY_COLUMNS, rows.map(summaryCells))] : []),
    ...(evidence.length > 0 ? ['## Evidence', ...evidence] : []),
    `Written by agy-runner for run ${state.started?.runId}.`,
  ];
  return `${sections.join('\n\n')}\n`;
}

function haltSection(state: RunState): string[] {
  const halt = state.ended?.halt;
  if (!halt) return [];
  const task = haltedTask(state);
  const paragraphs = [`## Halted: ${halt.kind}`];
  if (task) paragraphs.push(`**${escaped(titleOf(task, 200))}** (line ${task.line})`);
  paragraphs.push(halt.reason.includes('\n') ? fenced(plainText(halt.reason)) : escaped(halt.reason));
  paragraphs.push('**Next:**', fenced(plainText(halt.nextAction)));
  if (task) paragraphs.push(...attemptsOf(task));
  return paragraphs;
}

function attemptsOf(task: TaskRecord): string[] {
  if (task.attempts.length === 0) return [];
  const paragraphs = [table(ATTEMPT_COLUMNS, task.attempts.map(attemptCells))];
  const attempt = lastJudgedAttempt(task);
  if (!attempt?.evidence) return paragraphs;
  const { evidence, failure } = attempt;
  const findings = evidence.findings.map(({ name, result, detail }) => [name, result, detail]);
  if (findings.length > 0) paragraphs.push(table(['Check', 'Result', 'Detail'], findings));
  if (evidence.fileCount > 0) paragraphs.push(`Changed: ${escaped(describeFiles(evidence, MAX_FILES_NAMED))}`);
  if (failure?.output?.trim()) paragraphs.push(fenced(tailOf(failure.output, MAX_OUTPUT_CHARACTERS)));
  return paragraphs;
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
  const commit = task.commit ? `, commit ${task.commit.slice(0, 10)}` : '';
  const facts = [`Done by ${doneBy(task)}${commit}`];
  if (evidence) {
    if (evidence.fileCount > 0) facts.push(`Files: ${describeFiles(evidence, MAX_FILES_NAMED)}`);
    facts.push(`Checks: ${evidence.findings.map(({ name, result }) => `${name} ${result}`).join(', ')}`);
    if (evidence.tests) facts.push(`Tests: ${describeBeforeAndAfter(evidence.tests)}`);
  }
  for (const [index, { failure }] of task.attempts.entries()) {
    if (failure) facts.push(`Attempt ${index + 1} failed as ${failure.kind}: ${failure.message}`);
  }
  const items = facts.map((fact) => `- ${escaped(fact)}`);
  return `### ${escaped(titleOf(task))}\n\n${items.join('\n')}`;
}

const table = (columns: string[], rows: string[][]): string =>
  [columns, columns.map(() => '---'), ...rows.map((cells) => cells.map(escaped))]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');

/** A task's or an agent's words must not become a link, an image, HTML or a table cell of their own. */
const escaped = (text: string): string => oneLine(text, 2000).replace(/[<|]|\](?=\()/g, '\\$&');
