import { isFinished } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import {
  askToAccept,
  askToQuit,
  askToSkip,
  type Controls,
  canLeave,
  canTell,
  failedTask,
  hasFinishedTask,
  isTargetWaiting,
  moveUpOrDown,
  questionToAnswer,
  retry,
  selectedTask,
  startAnswering,
  startTyping,
  takesCommands,
} from './controls.ts';
import { hintPurpose, reopeningPurpose } from './field-purposes.ts';
import type { Key } from './key-reader.ts';

interface Binding {
  /** Names that `key-reader.ts` gives. */
  keys: string[];
  /** The keys as they are shown. */
  label: string;
  help: string;
  /** Its word in the footer, if it has a place there. */
  footer?(controls: Controls): string | null;
  /** On a narrow screen it is among the first to leave the footer. */
  isMinor?: boolean;
  /** The footer says all that there is to say of it, so the help leaves it out. */
  isObvious?: boolean;
  when?(controls: Controls): boolean;
  act(controls: Controls, key: string): void;
}

/** One table drives the handlers, the footer, the help screen and the docs. */
export const BINDINGS: Binding[] = [
  {
    keys: ['y', 'n'],
    label: 'y n',
    help: 'Answer yes or no',
    isObvious: true,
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
    help: 'Give up this task: mark it [!] and halt the run',
    footer: () => 'give up',
    when: (controls) => takesCommands(controls) && controls.target !== undefined && !isFinished(controls.target),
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
    help: 'Answer the agent. After a halt: tick the task anyway, with a flag',
    footer: ({ kind }) => (kind === 'halt' ? 'accept' : 'answer'),
    when: (controls) =>
      canLeave(controls, 'halt')
        ? failedTask(controls) !== null
        : takesCommands(controls) && Boolean(questionToAnswer(controls)),
    act: (controls) => (controls.kind === 'halt' ? askToAccept(controls) : startAnswering(controls)),
  },
  {
    keys: ['h', 'H'],
    label: 'h',
    help: 'Give the selected task a hint; H gives one to every later session',
    footer: () => 'hint',
    when: canTell,
    act(controls, key) {
      const task = selectedTask(controls);
      controls.field.open(hintPurpose(key === 'h' && task && !isFinished(task) ? task : undefined));
    },
  },
  {
    keys: ['d', 'u'],
    label: 'd u',
    help: 'Redo the selected finished task; u undoes its work first',
    footer: () => 'redo, undo',
    when: (controls) =>
      canTell(controls) &&
      (controls.view.isDocument ? hasFinishedTask(controls) : selectedTask(controls)?.status === 'done'),
    act(controls, key) {
      const task = selectedTask(controls);
      // A task has to be chosen first, and a report hides the list.
      if (controls.view.isDocument) controls.view.open('Output');
      else if (task) controls.field.open(reopeningPurpose(key === 'd' ? 'redo' : 'undo', task));
    },
  },
  {
    keys: ['up', 'down', 'k', 'j'],
    label: '↑↓',
    help: 'Select a task (also j k); on a report, scroll',
    footer: ({ view, state }) => (view.isDocument ? 'scroll' : listedThing(state)),
    isMinor: true,
    act: (controls, key) => moveUpOrDown(controls, key === 'up' || key === 'k' ? -1 : 1),
  },
  {
    keys: ['left', 'right'],
    label: '←→',
    help: 'Select an attempt of the task',
    footer: () => 'attempt',
    isMinor: true,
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
    isMinor: true,
    act({ view }, key) {
      if (key === 'tab') view.moveTab(1);
      else if (key === 'shift+tab') view.moveTab(-1);
      else view.openNumber(Number(key));
    },
  },
  {
    keys: ['z'],
    label: 'z',
    help: 'Enlarge the view; on a narrow screen, swap it with the list',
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
  {
    keys: ['?'],
    label: '?',
    help: 'Show this help',
    isObvious: true,
    footer: () => 'help',
    act: ({ view }) => view.toggleHelp(),
  },
  {
    keys: ['q'],
    label: 'q',
    help: 'Leave. A live run is stopped, and can be resumed',
    footer: () => 'quit',
    act: askToQuit,
  },
  {
    keys: ['ctrl+c'],
    label: 'Ctrl+C',
    help: 'Stop the run. Press again to kill the agent at once',
    act({ questions, quit }) {
      questions.cancel();
      quit();
    },
  },
  { keys: ['ctrl+z'], label: 'Ctrl+Z', help: 'Suspend the runner', act: ({ suspend }) => suspend() },
];

const ALWAYS_HEARD = ['ctrl+c', 'ctrl+z'];
const HEARD_IN_HELP = [...ALWAYS_HEARD, 'up', 'down', 'j', 'k', 'pageup', 'pagedown'];
const HEARD_IN_FIELD = [...ALWAYS_HEARD, 'up', 'down', 'pageup', 'pagedown'];
const HEARD_IN_CONFIRMATION = [...ALWAYS_HEARD, 'y', 'n'];

const listedThing = ({ started }: RunState): string => (started?.goal ? 'phase' : 'task');

const activeBindings = (controls: Controls): Binding[] => BINDINGS.filter(({ when }) => when?.(controls) ?? true);

/** One entry of the footer. */
export interface Hint {
  key: string;
  meaning: string;
  isMinor?: boolean;
}

export function hintsFor(controls: Controls): Hint[] {
  const question = controls.questions.current;
  if (controls.typing.isActive) return [{ key: 'Ctrl+]', meaning: 'back to the dashboard' }];
  if (controls.field.purpose) {
    return [
      { key: 'enter', meaning: controls.field.purpose.verb },
      { key: 'esc', meaning: 'not now' },
    ];
  }
  if (controls.view.shown === 'Help') return [{ key: 'any key', meaning: 'close' }];
  if (question) {
    return [
      { key: 'y', meaning: question.yesMeans },
      { key: 'n', meaning: question.noMeans },
    ];
  }
  return activeBindings(controls).flatMap(({ label, footer, isMinor }) => {
    const meaning = footer?.(controls);
    return meaning ? [{ key: label, meaning, isMinor }] : [];
  });
}

export function handleKey(controls: Controls, key: Key): void {
  const { typing, field, view, questions } = controls;
  if (typing.isActive) typing.take(key);
  else if (field.purpose && !HEARD_IN_FIELD.includes(key.name)) field.take(key);
  else if (view.shown === 'Help' && !HEARD_IN_HELP.includes(key.name)) view.toggleHelp();
  else if (questions.isConfirming && !HEARD_IN_CONFIRMATION.includes(key.name)) questions.cancel();
  else {
    const binding = activeBindings(controls).find(({ keys }) => keys.includes(key.name));
    binding?.act(controls, key.name);
  }
}
