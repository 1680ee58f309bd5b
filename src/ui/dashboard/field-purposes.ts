import type { Command } from '../../engine/log/commands.ts';
import type { ListedTask } from '../../engine/log/events.ts';
import { openQuestion } from '../../engine/log/queries.ts';
import type { TaskRecord } from '../../engine/log/state.ts';
import { titleOf } from '../report/overview.ts';

const MAX_TITLE_CHARACTERS = 36;

/** What the text field is open for. */
export interface Purpose {
  /** A draft is kept under this name until it is sent. */
  name: string;
  label: string;
  /** What the footer says of Enter. */
  verb: string;
  mayBeEmpty: boolean;
  /** The task whose question is being answered. */
  asking?: TaskRecord;
  commandFor(text: string): Command;
  isMoot?(): boolean;
}

export function answerPurpose(task: TaskRecord): Purpose {
  const session = openQuestion(task)?.session ?? '';
  return {
    name: `answer ${session}`,
    label: `Your answer for "${titleOf(task, 50)}":`,
    verb: 'answer',
    mayBeEmpty: false,
    asking: task,
    commandFor: (text) => ({ type: 'answer', task: task.key, session, text }),
    isMoot: () => openQuestion(task)?.session !== session,
  };
}

/** With no task, it is for every later session. */
export const hintPurpose = (task: ListedTask | undefined): Purpose => ({
  name: `hint ${task?.key}`,
  label: `A hint for ${task ? `the next sessions of "${titleOf(task, MAX_TITLE_CHARACTERS)}"` : 'every later session'}:`,
  verb: 'send the hint',
  mayBeEmpty: false,
  commandFor: (text) => ({ type: 'hint', task: task?.key ?? null, text }),
});

export const reopeningPurpose = (type: 'redo' | 'undo', task: ListedTask): Purpose => ({
  name: `${type} ${task.key}`,
  label: `${type === 'redo' ? 'Redo' : 'Undo'} "${titleOf(task, MAX_TITLE_CHARACTERS)}". Tell the agent why, if you like:`,
  verb: type === 'redo' ? 'redo, keeping its work' : 'take its work out',
  mayBeEmpty: true,
  commandFor: (text) => ({ type, task: task.key, text }),
});
