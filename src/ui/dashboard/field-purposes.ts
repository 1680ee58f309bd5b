import type { Command } from '../../engine/log/commands.ts';
import type { ListedTask } from '../../engine/log/events.ts';
import { type Asked, answerTo, openQuestions } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { CommentPlace, DiffComment } from '../../engine/manage/comments.ts';
import { nameOfPlace } from '../../engine/manage/comments.ts';
import { oneLine } from '../../engine/text/clean.ts';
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
  /** What the field holds at first. */
  initial?: string;
  resultOf(text: string): Command | DiffComment;
  isMoot?(): boolean;
}

export const answerPurpose = (state: RunState, asked: Asked): Purpose => ({
  name: `answer ${asked.session}`,
  label: asked.task ? `Your answer for "${titleOf(asked.task, 50)}":` : 'Your answer:',
  verb: 'answer',
  mayBeEmpty: false,
  asking: asked,
  resultOf: (text) => answerTo(asked, text),
  isMoot: () => !openQuestions(state).some(({ session }) => session === asked.session),
});

/** With no task, it is for every later session. */
export const hintPurpose = (task: ListedTask | undefined): Purpose => ({
  name: `hint ${task?.key}`,
  label: `A hint for ${task ? `"${titleOf(task, MAX_TITLE_CHARACTERS)}"` : 'every task'}:`,
  verb: 'send the hint',
  mayBeEmpty: false,
  resultOf: (text) => ({ type: 'hint', task: task?.key ?? null, text }),
});

export const reopeningPurpose = (type: 'redo' | 'undo', task: ListedTask): Purpose => ({
  name: `${type} ${task.key}`,
  label: `${type === 'redo' ? 'Redo' : 'Undo'} "${titleOf(task, MAX_TITLE_CHARACTERS)}". Tell the agent why, if you like:`,
  verb: type === 'redo' ? 'redo, keeping its work' : 'take its work out',
  mayBeEmpty: true,
  resultOf: (text) => ({ type, task: task.key, text }),
});

/** `earlier` is the comment that is there already, or empty. */
export const commentPurpose = (place: CommentPlace, earlier: string): Purpose => ({
  name: `comment ${nameOfPlace(place)}`,
  label: `Your comment on ${oneLine(place.path, 200)}${place.line === null ? '' : `:${place.line}`}`,
  verb: earlier === '' ? 'keep it until you send them all' : 'keep it, or drop it if it is empty',
  mayBeEmpty: earlier !== '',
  initial: earlier,
  resultOf: (text) => ({ ...place, text }),
});
