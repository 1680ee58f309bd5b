import { type Checklist, type ChecklistItem, verifyCommandsOf } from '../../engine/checklist/model.ts';
import { needsOf } from '../../engine/checklist/needs.ts';
import { withoutComments } from '../../engine/checklist/option-comments.ts';
import { permissionsFor, whenManual } from '../../engine/checklist/permissions.ts';
import { DOCUMENT_OF } from '../../engine/goal/documents.ts';
import { readRequirements } from '../../engine/goal/requirements.ts';
import type { FoundPlan } from '../../engine/manage/find-plans.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { titleOf } from '../report/overview.ts';
import { joinBlocks, linesOf } from './fit.ts';
import { STATUS_MARKS } from './outcome.ts';
import { bold, cyan, dim, yellow } from './style.ts';

// A plan as it is shown for approval. Nothing that the runner would run or allow is left out or cut short.

interface Plan {
  name: string;
  checklist: Checklist;
  documents: { name: string; text: string | null }[];
  /** Whether permissions are inferred from wording. */
  infers: boolean;
  /** Their commands. */
  checks: string[];
  notChecked: string[];
}

/** Throws if the tasks are in no possible order. */
export function planLines({ name, checklist, documents, infers, checks, notChecked }: Plan): string[] {
  const { tasks, byKey } = checklist;
  const requirements = readRequirements(
    documents.find((each) => each.name === DOCUMENT_OF.requirements)?.text ?? '',
    tasks,
  );
  const uncovered = requirements.filter(({ tasks: keys }) => keys.length === 0);
  const warnings = [
    ...checklist.warnings,
    ...needsOf(checklist).warnings,
    ...uncovered.map(({ id }) => `No task names the requirement ${id}.`),
  ];
  const beside =
    documents.length > 0
      ? `, with ${listSome(
          documents.map((each) => each.name),
          10,
        )}`
      : '';
  const ofTasks = (describe: (task: ChecklistItem) => string[]): string[] =>
    tasks.flatMap((task) => describe(task).map((text) => `${dim(`task ${oneLine(task.id)}:`)} ${text}`));
  return joinBlocks([
    [bold(oneLine(`${name}: ${plural(tasks.length, 'task')}${beside}`, 1000))],
    warnings.map((warning) => yellow(`! ${oneLine(warning, 1000)}`)),
    section('Checks', checks.map(shownWhole), 'None so far.'),
    section(
      'Commands that the runner will run, besides the checks',
      ofTasks((task) => verifyCommandsOf(task).map(shownWhole)),
    ),
    section(
      'Permissions',
      ofTasks((task) => permissionsOf(task, infers)),
    ),
    section(
      'For a person',
      ofTasks((task) => (whenManual(task, []) ? [titleOf(task, 300)] : [])),
      '',
    ),
    section(
      'Models',
      ofTasks(({ options }) => (options.model === undefined ? [] : [shownWhole(options.model)])),
      '',
    ),
    section(
      'Requirements',
      requirements.map(({ id, text, tasks: keys }) => {
        const ids = keys.map((key) => oneLine(byKey.get(key)?.id ?? ''));
        return `${id} ${text} ${ids.length > 0 ? dim(`(task ${ids.join(', ')})`) : yellow('(no task)')}`;
      }),
      '',
    ),
    section('Tasks', tasks.flatMap(taskLines)),
    section(
      'Not checked',
      notChecked.map((sentence) => oneLine(sentence, 1000)),
      '',
    ),
  ]);
}

/** With `otherwise` empty, a section that has no lines is left out. */
function section(title: string, lines: string[], otherwise = 'None.'): string[] {
  const shown = lines.length > 0 ? lines : [dim(otherwise)];
  return lines.length > 0 || otherwise !== '' ? [bold(title), ...shown.map((line) => `  ${line}`)] : [];
}

/** A character that a terminal would hide or act on is written out, so that what is read is what would run. */
const shownWhole = (text: string): string =>
  cyan(
    text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (hidden) =>
      hidden === '\n' ? '\\n' : `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
    ),
  );

function permissionsOf(task: ChecklistItem, infers: boolean): string[] {
  const { given, inferred } = permissionsFor(task, [], infers ? [] : null);
  const all = [...given.map(yellow), ...inferred.map((permission) => `${permission} ${dim('(by its wording)')}`)];
  return all.length > 0 ? [all.join(', ')] : [];
}

function taskLines(task: ChecklistItem): string[] {
  const { after } = task.options;
  const remarks = [
    after && (after.length > 0 ? `after ${after.join(', ')}` : 'needs no other task'),
    task.optional && 'optional',
  ].filter(Boolean);
  const aside = remarks.length > 0 ? dim(`  (${oneLine(remarks.join('; '))})`) : '';
  const details = linesOf(withoutComments(task.details)).filter((line) => line.trim() !== '');
  return [
    `${STATUS_MARKS[task.status]} ${titleOf(task, 2000)}${aside}`,
    ...details.map((line) => dim(`  ${line.trim()}`)),
  ];
}

export const describeFoundPlan = ({ format, progress }: FoundPlan): string =>
  progress ? `${format}, ${progress.finished} of ${progress.total} done` : format;
