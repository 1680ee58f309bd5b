import type { Command } from '../../engine/log/commands.ts';
import type { ListedTask } from '../../engine/log/events.ts';
import { haltedTask, runWait } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { titleOf } from '../report/overview.ts';
import type { Questions } from './hooks/use-questions.ts';
import type { Scroll } from './hooks/use-scroll.ts';
import type { Selection } from './hooks/use-selection.ts';
import type { Typing } from './hooks/use-typing.ts';
import type { View } from './hooks/use-view.ts';
import type { Key } from './key-reader.ts';
import type { Choice, ScreenKind } from './screen.ts';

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
  /** Absent unless a run is going on and takes commands from here. */
  send?(command: Command): void;
  /** Absent if the run can only be watched, and once a choice has been made. */
  choose?(choice: Choice): void;
  quit(): void;
  suspend(): void;
}

interface Binding {
  /** Names that `key-reader.ts` gives. */
  keys: string[];
  /** The keys as they are shown. */
  label: string;
  help: string;
  /** Its word in the footer, if it has a place there. */
  footer?(controls: Controls): string | null;
  when?(controls: Controls): boolean;
  act(controls: Controls, key: string): void;
}

/** One table drives the handlers, the footer, the help screen and the docs. */
export const BINDINGS: Binding[] = [
  {
    keys: ['y', 'n'],
    label: 'y n',
    help: 'Answer a question on screen',
    when: ({ questions }) => questions.current !== null,
    act: ({ questions }, key) => questions.current?.answer(key === 'y'),
  },
  {
    keys: ['return'],
    label: 'enter',
    help: 'Start the run from the preview, or leave a halt',
    footer: ({ kind }) => (kind === 'preview' ? 'start' : null),
    when: (controls) => canLeave(controls, 'preview') || canLeave(controls, 'halt'),
    act: ({ kind, choose, quit }) => (kind === 'preview' ? choose?.('start') : quit()),
  },
  {
    keys: ['p'],
    label: 'p',
    help: 'Pause before the next session, or resume',
    footer: ({ state }) => (state.pauseRequested ? 'resume' : 'pause'),
    when: takesCommands,
    act: ({ state, send }) => send?.({ type: state.pauseRequested ? 'resume' : 'pause' }),
  },
  {
    keys: ['s'],
    label: 's',
    help: 'Skip to halt: give up this task, mark it [!] and halt',
    footer: () => 'skip to halt',
    when: (controls) => takesCommands(controls) && controls.target !== undefined,
    act: askToSkip,
  },
  {
    keys: ['r'],
    label: 'r',
    help: 'End a wait now; after a halt, retry',
    footer: ({ kind }) => (kind === 'halt' ? 'retry' : 'retry now'),
    when: (controls) => canLeave(controls, 'halt') || (takesCommands(controls) && isTargetWaiting(controls)),
    act: retry,
  },
  {
    keys: ['a'],
    label: 'a',
    help: 'After a halt: tick the task anyway, with a flag that says so',
    footer: () => 'accept',
    when: (controls) => canLeave(controls, 'halt') && failedTask(controls) !== null,
    act: askToAccept,
  },
  {
    keys: ['up', 'down', 'k', 'j'],
    label: '↑↓',
    help: 'Select a task (also j k); on a report, scroll',
    footer: ({ view }) => (view.isDocument ? 'scroll' : 'task'),
    act: (controls, key) => moveUpOrDown(controls, key === 'up' || key === 'k' ? -1 : 1),
  },
  {
    keys: ['left', 'right'],
    label: '←→',
    help: 'Select an attempt of the task',
    footer: () => 'attempt',
    when: ({ view, selection }) => !view.isDocument && (selection.task?.attempts.length ?? 0) > 1,
    act: ({ selection }, key) => selection.moveAttempt(key === 'left' ? -1 : 1),
  },
  {
    keys: ['pageup', 'pagedown', 'g', 'G', 'home', 'end'],
    label: 'PgUp PgDn',
    help: 'Scroll the view; g and G go to its top and bottom',
    act({ scroll }, key) {
      if (key === 'pageup') scroll.byPages(-1);
      else if (key === 'pagedown') scroll.byPages(1);
      else scroll.to(key === 'g' || key === 'home' ? 'start' : 'end');
    },
  },
  {
    keys: ['f'],
    label: 'f',
    help: 'Follow the live task',
    footer: () => 'follow',
    when: ({ kind, selection, scroll }) => kind === 'running' && (!selection.isFollowing || scroll.isHeld),
    act({ selection, scroll }) {
      selection.follow();
      scroll.reset();
    },
  },
  {
    keys: ['tab', 'shift+tab', '1', '2', '3', '4', '5'],
    label: 'tab',
    help: 'Next view; 1-5 choose Output, Checks, Diff, Prompt, Log',
    footer: () => 'view',
    act({ view }, key) {
      if (key === 'tab') view.moveTab(1);
      else if (key === 'shift+tab') view.moveTab(-1);
      else view.openNumber(Number(key));
    },
  },
  {
    keys: ['z'],
    label: 'z',
    help: 'Give the view the whole screen; if narrow, swap it with the list',
    act: ({ view }) => view.toggleZoom(),
  },
  {
    keys: ['i'],
    label: 'i',
    help: 'Type to the agent in its terminal, until Ctrl+]',
    footer: () => 'type to agent',
    when: (controls) => takesCommands(controls) && controls.typing.isPossible,
    act: startTyping,
  },
  { keys: ['?'], label: '?', help: 'This help', footer: () => 'help', act: ({ view }) => view.toggleHelp() },
  {
    keys: ['q'],
    label: 'q',
    help: 'Leave. During a run: checkpoint and stop',
    footer: () => 'quit',
    act: askToQuit,
  },
  {
    keys: ['ctrl+c'],
    label: 'Ctrl+C',
    help: 'Checkpoint and stop. Again: kill the agent at once',
    act({ questions, quit }) {
      questions.cancel();
      quit();
    },
  },
  { keys: ['ctrl+z'], label: 'Ctrl+Z', help: 'Suspend the runner', act: ({ suspend }) => suspend() },
];

const ALWAYS_HEARD = ['ctrl+c', 'ctrl+z'];
const HEARD_IN_HELP = [...ALWAYS_HEARD, 'up', 'down', 'j', 'k', 'pageup', 'pagedown'];
const HEARD_IN_CONFIRMATION = [...ALWAYS_HEARD, 'y', 'n'];

const activeBindings = (controls: Controls): Binding[] => BINDINGS.filter(({ when }) => when?.(controls) ?? true);

/** One entry of the footer. */
export interface Hint {
  key: string;
  meaning: string;
}

export function hintsFor(controls: Controls): Hint[] {
  const question = controls.questions.current;
  if (controls.typing.isActive) return [{ key: 'Ctrl+]', meaning: 'back to the dashboard' }];
  if (controls.view.shown === 'Help') return [{ key: 'any key', meaning: 'close' }];
  if (question) {
    return [
      { key: 'y', meaning: question.yesMeans },
      { key: 'n', meaning: question.noMeans },
    ];
  }
  return activeBindings(controls).flatMap(({ label, footer }) => {
    const meaning = footer?.(controls);
    return meaning ? [{ key: label, meaning }] : [];
  });
}

export function handleKey(controls: Controls, key: Key): void {
  const { typing, view, questions } = controls;
  if (typing.isActive) typing.take(key);
  else if (view.shown === 'Help' && !HEARD_IN_HELP.includes(key.name)) view.toggleHelp();
  else if (questions.isConfirming && !HEARD_IN_CONFIRMATION.includes(key.name)) questions.cancel();
  else {
    const binding = activeBindings(controls).find(({ keys }) => keys.includes(key.name));
    binding?.act(controls, key.name);
  }
}

function takesCommands({ send }: Controls): boolean {
  return send !== undefined;
}

function canLeave({ kind, choose }: Controls, screen: ScreenKind): boolean {
  return kind === screen && choose !== undefined;
}

function isTargetWaiting({ state, target }: Controls): boolean {
  return target !== undefined && Boolean(state.tasks.get(target.key)?.wait);
}

function failedTask({ state }: Controls): TaskRecord | null {
  const task = haltedTask(state);
  return task?.state === 'failed' ? task : null;
}

function askToSkip({ state, target, questions, send }: Controls): void {
  if (!target) return;
  const command: Command = { type: 'skip', task: target.key };
  const isDone = (): boolean => state.tasks.get(target.key)?.state === 'done';
  questions.confirm(`Give up "${titleOf(target, 60)}", mark it [!] and halt?`, () => send?.(command), isDone);
}

function retry({ kind, target, choose, send }: Controls): void {
  if (kind === 'halt') choose?.('retry');
  else if (target) send?.({ type: 'retryNow', task: target.key });
}

function askToAccept(controls: Controls): void {
  const task = failedTask(controls);
  if (!task) return;
  const question = `Tick "${titleOf(task, 60)}" although it did not pass?`;
  controls.questions.confirm(question, () => controls.choose?.('accept'));
}

function moveUpOrDown({ kind, view, scroll, selection }: Controls, by: number): void {
  if (view.isDocument) {
    scroll.byRows(by);
    return;
  }
  selection.moveTask(by);
  if (kind === 'preview') view.open('Prompt');
}

function startTyping({ target, selection, view, scroll, typing }: Controls): void {
  if (target) selection.select(target.key);
  view.open('Output');
  scroll.reset();
  typing.start();
}

function askToQuit(controls: Controls): void {
  const { state, questions, quit } = controls;
  const isWorkRunning = takesCommands(controls) && state.pausedAt === null && runWait(state) === null;
  if (isWorkRunning) questions.confirm('Stop the run? Running again resumes it.', quit);
  else quit();
}
