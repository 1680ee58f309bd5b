import type { Command } from '../../engine/log/commands.ts';
import type { ListedTask } from '../../engine/log/events.ts';
import { type Asked, answerTo, openQuestions } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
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
  asking?: Asked;
  commandFor(text: string): Command;
  isMoot?(): boolean;
}

export const answerPurpose = (state: RunState, asked: Asked): Purpose => ({
  name: `answer ${asked.session}`,
  label: asked.task ? `Your answer for "${titleOf(asked.task, 50)}":` : 'Your answer:',
  verb: 'answer',
  mayBeEmpty: false,
  asking: asked,
  commandFor: (text) => answerTo(asked, text),
  isMoot: () => !openQuestions(state).some(({ session }) => session === asked.session),
});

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
