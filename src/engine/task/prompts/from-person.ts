import { ancestorsOf, type ChecklistItem } from '../../checklist/model.ts';
import type { Note, Reopened } from '../../log/events.ts';
import type { RunState } from '../../log/state.ts';
import { fenced, joined } from '../../text/clean.ts';
import { listSome } from '../../text/format.ts';
import { shortened } from './notes.ts';

// What the person has told the run, as far as it concerns one task.

const MAX_NOTE_BYTES = 2000;

/** Empty if they have said nothing. */
export function personSection(state: RunState, task: ChecklistItem): string {
  const record = state.tasks.get(task.key);
  const reopened = record?.reopened ?? state.reopened.get(task.key);
  const earlier = reopened && state.notes.get(task.key);
  const hints = hintsFor(state, task);
  const paragraphs = [
    ...(reopened ? [whyReopened(reopened)] : []),
    ...(earlier ? [lastRound(earlier)] : []),
    ...[...(reopened?.answers ?? []), ...(record?.exchanges ?? [])].flatMap(({ question, answer }) =>
      answer === null
        ? []
        : `An earlier session on this task asked:\n\n${fenced(question)}\n\nTheir answer:\n\n${fenced(answer)}`,
    ),
    ...hints.map(quoteHint),
  ];
  if (paragraphs.length === 0) return '';
  const heading =
    '## From the person who runs this plan\n\nWhere this differs from the task, it holds. The rules stay as they are.';
  return [heading, ...paragraphs].join('\n\n');
}

/** For a session that is under way. */
export const lateHintsPrompt = (hints: RunState['hints']): string =>
  joined([
    'The person who runs this plan has just sent this. Where it differs from the task, it holds. The rules stay as they are.',
    ...hints.map(quoteHint),
    'Fit your work to it, and finish the task. Then give your final reply for all of the task, ending it as you were told.',
  ]);

const quoteHint = ({ task, text }: RunState['hints'][number]): string =>
  `A hint for ${task === null ? 'every task' : 'this task'}:\n\n${fenced(text)}`;

export function hintsFor({ hints }: RunState, task: ChecklistItem): RunState['hints'] {
  const keys = [task, ...ancestorsOf(task)].map(({ key }) => key);
  return hints.filter((hint) => hint.task === null || keys.includes(hint.task));
}

function whyReopened({ reason, wasUndone }: Reopened): string {
  const what = wasUndone
    ? 'This task was done once, and they have had that work taken out again. Do it afresh.'
    : 'This task was done once, and they want it done again. That work is still in the project, for you to improve.';
  return reason === '' ? what : `${what} Their reason:\n\n${fenced(reason)}`;
}

const lastRound = ({ text, files }: Note): string =>
  `That work changed ${listSome(files, 20) || 'no file'}, and its session left this note:\n\n${fenced(shortened(text, MAX_NOTE_BYTES))}`;
