import { useEffect, useState } from 'react';
import type { Command } from '../../engine/log/commands.ts';
import type { ListedTask } from '../../engine/log/events.ts';
import { tasksNotDone } from '../../engine/log/needs.ts';
import { type Asked, haltedTask, openQuestions, runWait } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import type { DiffComment } from '../../engine/manage/comments.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { listSome } from '../../engine/text/format.ts';
import type { AgentKeyboard } from '../../live-output.ts';
import { titleOf } from '../report/overview.ts';
import { answerPurpose } from './field-purposes.ts';
import type { Field } from './hooks/use-field.ts';
import type { Review } from './hooks/use-review.ts';
import type { Scroll } from './hooks/use-scroll.ts';
import type { Selection } from './hooks/use-selection.ts';
import type { View } from './hooks/use-view.ts';
import type { Key } from './key-reader.ts';
import type { Choice, ScreenKind } from './screen.ts';

// What the keys can see, and what they do with it.

/** What the keys can see and do, as of the frame that is on the screen. */
export interface Controls {
  kind: ScreenKind;
  state: RunState;
  /** The task that a command is for: the selected one if it is in flight, or else the live one. */
  target: ListedTask | undefined;
  selection: Selection;
  view: View;
  scroll: Scroll;
  questions: Questions;
  typing: Typing;
  field: Field;
  /** Null unless the Diff view shows a diff. */
  review: Review | null;
  /** Those that wait to be sent. */
  comments: DiffComment[];
  /** This terminal started the run, so leaving stops it. */
  isStarter: boolean;
  /** No runner is at work, or its launch has ended. */
  isOver: boolean;
  /** Until the next key. */
  say(message: string): void;
  /** Absent unless a run is going on and takes commands from here. */
  send?(command: Command): void;
  /** Absent if the run can only be watched, and once a choice has been made. */
  choose?(choice: Choice): void;
  quit(): void;
  suspend(): void;
}

export function takesCommands({ send }: Controls): boolean {
  return send !== undefined;
}

export function canLeave({ kind, choose }: Controls, screen: ScreenKind): boolean {
  return kind === screen && choose !== undefined;
}

/** Whether the run has come to rest with work left, and can be told to go on. */
export function canGoOn({ isOver, state, choose }: Controls): boolean {
  return isOver && choose !== undefined && (state.ended?.outcome !== 'completed' || tasksNotDone(state).length > 0);
}

/** What is said to a run that has no runner starts it again. */
export function canTell(controls: Controls): boolean {
  return takesCommands(controls) || canGoOn(controls);
}

export function canReopen(controls: Controls): boolean {
  return takesCommands(controls) || (controls.isOver && controls.choose !== undefined);
}

export function selectedTask({ state, selection }: Controls): ListedTask | undefined {
  return state.started?.goal ? undefined : state.listing[selection.index];
}

export function hasFinishedTask({ state }: Controls): boolean {
  return state.listing.some(({ status }) => status === 'done');
}

export function questionToAnswer({ state, selection }: Controls): Asked | undefined {
  const questions = openQuestions(state);
  return questions.find(({ task }) => task === selection.task) ?? questions[0];
}

export function startAnswering(controls: Controls): void {
  const asked = questionToAnswer(controls);
  if (asked) controls.field.open(answerPurpose(controls.state, asked));
}

export function isTargetWaiting({ state, target }: Controls): boolean {
  return target !== undefined && Boolean(state.tasks.get(target.key)?.wait);
}

/** The one that the person may tick all the same. An update has to pass. */
export function failedTask({ state }: Controls): TaskRecord | null {
  const task = haltedTask(state);
  return task?.state === 'failed' && !task.setAside && !task.update ? task : null;
}

export function askToSkip({ state, target, questions, send }: Controls): void {
  if (!target) return;
  const command: Command = { type: 'skip', task: target.key };
  const isDone = (): boolean => state.tasks.get(target.key)?.state === 'done';
  questions.confirm(`Give up "${titleOf(target, 60)}", mark it [!] and halt?`, () => send?.(command), isDone);
}

export function retry({ isOver, target, choose, send }: Controls): void {
  if (isOver) choose?.('retry');
  else if (target) send?.({ type: 'retryNow', task: target.key });
}

export function askToAccept(controls: Controls): void {
  const task = failedTask(controls);
  if (!task) return;
  const question = `Tick "${titleOf(task, 60)}" although it did not pass?`;
  controls.questions.confirm(question, () => controls.choose?.({ type: 'accept', task: task.key }));
}

export function moveUpOrDown({ kind, view, scroll, selection, review }: Controls, by: number): void {
  if (review?.moveLine(by)) return;
  if (view.isDocument) {
    scroll.byRows(by);
    return;
  }
  selection.moveTask(by);
  if (kind === 'preview') view.open('Prompt');
}

export function startTyping({ target, selection, view, scroll, typing }: Controls): void {
  if (target) selection.select(target.key);
  view.open('Output');
  scroll.reset();
  typing.start();
}

export function askToQuit(controls: Controls): void {
  const { state, questions, quit } = controls;
  const isIdle = state.pausedAt !== null || state.awaitingSince !== null || runWait(state) !== null;
  const isWorkRunning = controls.isStarter && takesCommands(controls) && !isIdle;
  if (isWorkRunning) questions.confirm('Stop the run? Running again resumes it. (b leaves it running.)', quit);
  else quit();
}

/** Something on screen that `y` or `n` answers. */
interface Question {
  text: string;
  /** What the footer says of the two answers. */
  yesMeans: string;
  noMeans: string;
  answer(isYes: boolean): void;
}

export interface Questions {
  current: Question | null;
  /** The question is about a key that was just pressed, and not the run's own. */
  isConfirming: boolean;
  /** `onYes` is made now, so it acts on what `text` names, however late the answer comes. */
  confirm(text: string, onYes: () => void, isMoot?: () => boolean): void;
  cancel(): void;
}

/** `screen` names the screen, so that a question about one cannot be answered on the next. */
export function useQuestions(state: RunState, send: Controls['send'], screen: string): Questions {
  const [confirmation, setConfirmation] = useState<(Question & { screen: string; isMoot(): boolean }) | null>(null);
  const cancel = (): void => setConfirmation(null);

  function confirm(text: string, onYes: () => void, isMoot = (): boolean => false): void {
    const answer = (isYes: boolean): void => {
      cancel();
      if (isYes) onYes();
    };
    setConfirmation({ text, yesMeans: 'yes', noMeans: 'no', answer, screen, isMoot });
  }

  const open = confirmation?.screen !== screen || confirmation.isMoot() ? null : confirmation;
  return { current: open ?? checklistQuestion(state, send), isConfirming: open !== null, confirm, cancel };
}

function checklistQuestion(state: RunState, send: Controls['send']): Question | null {
  if (!send || state.ended || !state.checklistQuestion) return null;
  const { questions } = state.checklistQuestion;
  return {
    text: `The checklist was edited: ${oneLine(listSome(questions, 3), 400)}.`,
    yesMeans: 'accept the edit',
    noMeans: 'put the earlier checklist back',
    answer: (isYes) => send({ type: isYes ? 'acceptEdits' : 'restoreChecklist', questions }),
  };
}

const CTRL_RIGHT_BRACKET = '\x1d';

/** Typing to an agent in its own terminal. */
export interface Typing {
  isPossible: boolean;
  isActive: boolean;
  start(): void;
  /** Passes a key on to the agent, except for Ctrl+], which ends the typing. */
  take(key: Key): void;
}

/** `keyboard` is that of the session in view. Typing ends with that session, and never goes on to the next. */
export function useTyping(keyboard: AgentKeyboard | undefined): Typing {
  const [taken, setTaken] = useState<AgentKeyboard | undefined>(undefined);
  const active = taken === keyboard ? taken : undefined;

  useEffect(() => {
    active?.hold(true);
    return () => active?.hold(false);
  }, [active]);

  return {
    isPossible: keyboard !== undefined,
    isActive: active !== undefined,
    start: () => setTaken(keyboard),
    take({ sequence }) {
      if (sequence === CTRL_RIGHT_BRACKET) setTaken(undefined);
      else active?.type(sequence);
    },
  };
}
