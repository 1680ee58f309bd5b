import { failsOnBase } from '../../engine/log/needs.ts';
import { isFinished, unfinishedUpdate } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { plural } from '../../engine/text/format.ts';
import {
  askToAccept,
  askToQuit,
  askToSkip,
  type Controls,
  canGoOn,
  canLeave,
  canReopen,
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
import {
  askToMerge,
  askToSendComments,
  askToUpdate,
  moveToFile,
  moveToTask,
  startComment,
  whyNotMerge,
} from './review-controls.ts';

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
  /** It belongs to the Diff view, and only the help of that view lists it. */
  isOfDiff?: boolean;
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
    keys: ['c'],
    label: 'c',
    help: 'In the diff: comment on this line or file, or edit that comment',
    isOfDiff: true,
    footer: () => 'comment',
    act: startComment,
  },
  {
    keys: ['v'],
    label: 'v',
    help: 'Send your comments, as one more task',
    footer: ({ comments }) => `send ${plural(comments.length, 'comment')}`,
    when: ({ comments, choose }) => comments.length > 0 && choose !== undefined,
    isOfDiff: true,
    act: askToSendComments,
  },
  {
    keys: ['n', 'N', ']', '['],
    label: 'n ]',
    help: 'In the diff: next file, next task; N and [ go back',
    isOfDiff: true,
    footer: () => 'file, task',
    act: (controls, key) => (/n/i.test(key) ? moveToFile : moveToTask)(controls, key === 'n' || key === ']' ? 1 : -1),
  },
  {
    keys: ['return'],
    label: 'enter',
    help: 'Start the run from the preview, or leave a halt',
    isObvious: true,
    footer: ({ kind }) => (kind === 'preview' ? 'start' : null),
    // In the diff, one Enter too many after a comment must not close the screen.
    when: (controls) => canLeave(controls, 'preview') || (canLeave(controls, 'halt') && !controls.review),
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
    help: 'End a wait now; after a halt or a stop, go on',
    footer: ({ kind, isOver }) => (kind === 'halt' ? 'retry' : isOver ? 'resume' : 'retry now'),
    when: (controls) => canGoOn(controls) || (takesCommands(controls) && isTargetWaiting(controls)),
    act: retry,
  },
  {
    keys: ['a'],
    label: 'a',
    help: 'Answer the agent. After a halt: tick the task anyway, with a flag',
    footer: (controls) => (failedTask(controls) ? 'accept' : 'answer'),
    when: (controls) => canTell(controls) && Boolean(failedTask(controls) ?? questionToAnswer(controls)),
    act: (controls) => (failedTask(controls) ? askToAccept(controls) : startAnswering(controls)),
  },
  {
    keys: ['m'],
    label: 'm',
    help: 'Merge a --worktree run that has ended; U updates it instead',
    footer: (controls) => (whyNotMerge(controls) === null && !failsOnBase(controls.state) ? 'merge' : null),
    when: ({ kind, choose }) => kind !== 'preview' && choose !== undefined,
    act: askToMerge,
  },
  {
    keys: ['U'],
    label: 'U',
    help: "Update: bring the base branch into the run's branch",
    isObvious: true,
    // An update that has begun goes on with r.
    footer: (controls) =>
      whyNotMerge(controls) === null && failsOnBase(controls.state) && !unfinishedUpdate(controls.state)
        ? 'update'
        : null,
    when: ({ kind, choose }) => kind !== 'preview' && choose !== undefined,
    act: askToUpdate,
  },
  {
    keys: ['h', 'H'],
    label: 'h',
    help: 'Give the selected task a hint; H gives one to every task',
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
    footer: ({ review }) => (review ? null : 'redo, undo'),
    when: (controls) =>
      canReopen(controls) &&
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
    help: 'Select a task or a line of the diff (also j k); or scroll',
    footer: ({ view, state, review }) => (view.isDocument ? 'scroll' : review ? 'line' : listedThing(state)),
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
    act({ scroll, review }, key) {
      const direction = ['pageup', 'g', 'home'].includes(key) ? -1 : 1;
      const pageLines = Math.max(1, scroll.viewport.rows.length - 2);
      if (review) review.moveLine(direction * (key.startsWith('page') ? pageLines : Number.POSITIVE_INFINITY));
      else if (key === 'pageup') scroll.byPages(-1);
      else if (key === 'pagedown') scroll.byPages(1);
      else scroll.to(direction < 0 ? 'start' : 'end');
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
    keys: ['3'],
    label: '3',
    help: 'Review the diff',
    isObvious: true,
    footer: ({ view, state }) => (view.shown === 'Report' && state.tasks.size > 0 ? 'diff' : null),
    act: ({ view }) => view.openNumber(3),
  },
  {
    keys: ['tab', 'shift+tab', '1', '2', '4', '5'],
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
    keys: ['b'],
    label: 'b',
    help: 'Leave, and let the run go on in the background',
    footer: ({ isStarter }) => (isStarter ? 'background' : null),
    when: ({ kind, isOver, choose }) => kind === 'running' && !isOver && choose !== undefined,
    act: ({ choose }) => choose?.('background'),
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
    help: 'Leave. If this terminal started the run, that stops it',
    footer: () => 'quit',
    act: askToQuit,
  },
  {
    keys: ['ctrl+c'],
    label: 'Ctrl+C',
    help: 'As q, without asking. Press again to kill the agent at once',
    act({ questions, quit }) {
      questions.cancel();
      quit();
    },
  },
  {
    keys: ['ctrl+z'],
    label: 'Ctrl+Z',
    help: 'Suspend the dashboard, while the run goes on',
    isObvious: true,
    act: ({ suspend }) => suspend(),
  },
];

const ALWAYS_HEARD = ['ctrl+c', 'ctrl+z'];
const HEARD_IN_HELP = [...ALWAYS_HEARD, 'up', 'down', 'j', 'k', 'pageup', 'pagedown'];
const HEARD_IN_FIELD = [...ALWAYS_HEARD, 'up', 'down', 'pageup', 'pagedown'];
const HEARD_IN_CONFIRMATION = [...ALWAYS_HEARD, 'y', 'n'];

const listedThing = ({ started }: RunState): string => (started?.goal ? 'phase' : 'task');

const activeBindings = (controls: Controls): Binding[] =>
  BINDINGS.filter(({ when, isOfDiff }) => when?.(controls) ?? (!isOfDiff || controls.view.shown === 'Diff'));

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
