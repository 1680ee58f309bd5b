import { allowComment } from '../../engine/checklist/permissions.ts';
import { isFinished } from '../../engine/log/queries.ts';
import type { PreviewData } from '../../engine/run/preview.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { plural, showCommand } from '../../engine/text/format.ts';
import { titleOf } from '../report/overview.ts';
import { linesOf } from './fit.ts';
import { parallelismLines } from './lanes.ts';
import { STATUS_MARKS } from './outcome.ts';
import { bold, cyan, dim, yellow } from './style.ts';

type PreviewTask = PreviewData['tasks'][number];

const UNIT_NAMES: Record<string, string> = {
  parent: 'parent box, with the steps under it',
  heading: 'heading, with the steps under it',
};
const WAIT_FOR_PERSON = { now: 'the run halts here', later: 'left open until the end' };

/** What `--dry-run` prints. */
export function previewLines(preview: PreviewData): string[] {
  const idWidth = preview.tasks.reduce((max, { id }) => Math.max(max, id.length), 0);
  const tasks = preview.tasks.map((task) => {
    const columns = [task.id.padEnd(idWidth), task.status.padEnd('running'.length), titleOf(task, 200)];
    return `${STATUS_MARKS[task.status]} ${columns.join('  ')}${noteOn(task, preview)}`;
  });
  return [...section(`Preview of ${oneLine(preview.tasksFile)}`, tasks), ...overviewLines(preview)];
}

/** All of a preview but the task list. */
export function overviewLines({
  format,
  unit,
  tasks,
  next,
  lanes,
  warnings,
  checks,
  notChecked,
  agentCommand,
  prompt,
}: PreviewData): string[] {
  const toRun = tasks.filter((task) => !task.optional && !isFinished(task));
  const whatIsNext = next ? `Next: ${cyan(next.id)}.` : 'Nothing is left to do.';
  const warningLines = warnings.map((warning) => `${yellow('!')} ${oneLine(warning, 1000)}`);
  const checkLines = checks.map(({ name, command }) => `${oneLine(name)}: ${cyan(oneLine(command, 1000))}`);
  const inferred = tasks.flatMap((task) => (task.inferred.length > 0 ? about(task, task.inferred.join(', ')) : []));
  const mayNeed = tasks.flatMap((task) => (task.mayNeed ? about(task, allowComment(task.mayNeed)) : []));
  const forPerson = toRun.flatMap((task) => (task.manual ? about(task, WAIT_FOR_PERSON[task.manual]) : []));
  return [
    `${format}: one session for each ${UNIT_NAMES[unit] ?? unit}.`,
    `${plural(tasks.length, 'task')}, ${toRun.length} to run. ${whatIsNext}`,
    '',
    ...section('Warnings', warningLines),
    ...section('What can run together', parallelismLines(lanes)),
    ...section('Checks', checkLines),
    ...section(
      'Not checked',
      notChecked.map((sentence) => oneLine(sentence, 1000)),
    ),
    ...section('For a person', forPerson),
    ...section('Inferred permissions', inferred),
    ...section('May need a permission', mayNeed),
    ...section('Agent', [oneLine(showCommand(agentCommand), 2000)]),
    ...section(`Prompt for ${next?.id}`, prompt === null ? [] : linesOf(prompt)),
  ];
}

function noteOn(task: PreviewTask, { next }: PreviewData): string {
  const steps = task.steps > 0 ? dim(`  (${plural(task.steps, 'step')})`) : '';
  const kinds = task.kinds.length > 0 ? dim(`  [${task.kinds.join(', ')}]`) : '';
  if (task.line === next?.line) return steps + kinds + cyan('  ← next');
  return steps + kinds + (task.optional ? dim('  (optional)') : '');
}

const about = (task: PreviewTask, text: string): string =>
  `${dim(`line ${task.line}`)} ${titleOf(task, 50)}: ${cyan(text)}`;

const section = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? [bold(title), ...lines.map((line) => `  ${line}`), ''] : [];
