import { allowComment } from '../../engine/checklist/permissions.ts';
import type { PreviewData } from '../../engine/run/preview.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { plural, showCommand } from '../../engine/text/format.ts';
import { titleOf } from '../report/overview.ts';
import { linesOf, STATUS_MARKS } from './outcome.ts';
import { bold, cyan, dim, yellow } from './style.ts';

const block = (title: string, lines: string[]): string[] =>
  lines.length > 0 ? [bold(title), ...lines.map((line) => `  ${line}`), ''] : [];

/** All of a preview but the task list. */
export function overviewLines({ tasks, next, warnings, checks, agentCommand, prompt }: PreviewData): string[] {
  const toRun = tasks.filter(({ status, optional }) => !optional && status !== 'done' && status !== 'skipped');
  const name = (task: PreviewData['tasks'][number]): string => `${dim(`line ${task.line}`)} ${titleOf(task, 50)}`;
  return [
    `${plural(tasks.length, 'task')}, ${toRun.length} to run. ${next ? `Next: ${cyan(next.id)}.` : 'Nothing is left to do.'}`,
    '',
    ...block(
      'Warnings',
      warnings.map((warning) => `${yellow('!')} ${oneLine(warning, 1000)}`),
    ),
    ...block(
      'Checks',
      checks.map(({ name: check, command }) => `${oneLine(check)}: ${cyan(oneLine(command, 1000))}`),
    ),
    ...block(
      'Inferred permissions',
      tasks.flatMap((task) => (task.inferred.length > 0 ? `${name(task)}: ${cyan(task.inferred.join(', '))}` : [])),
    ),
    ...block(
      'May need a permission',
      tasks.flatMap((task) => (task.mayNeed ? `${name(task)}: ${cyan(allowComment(task.mayNeed))}` : [])),
    ),
    ...block('Agent', [oneLine(showCommand(agentCommand), 2000)]),
    ...block(`Prompt for ${next?.id}`, prompt === null ? [] : linesOf(prompt)),
  ];
}

export function previewLines(preview: PreviewData): string[] {
  const width = preview.tasks.reduce((most, { id }) => Math.max(most, id.length), 0);
  const tasks = preview.tasks.map((task) => {
    const note = task.line === preview.next?.line ? cyan('  ← next') : task.optional ? dim('  (optional)') : '';
    return `${STATUS_MARKS[task.status]} ${task.id.padEnd(width)}  ${task.status.padEnd(7)}  ${titleOf(task, 200)}${note}`;
  });
  return [...block(`Preview of ${oneLine(preview.tasksFile)}`, tasks), ...overviewLines(preview)];
}
