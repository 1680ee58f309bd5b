import { activeTasks, runWait } from '../../engine/log/queries.ts';
import type { Model } from './model.ts';

export interface Binding {
  /** As `readline` names them, or the character itself. */
  keys: string[];
  /** The keys as they are shown. */
  label: string;
  help: string;
  /** Its word in the footer, if it has a place there. */
  footer?(model: Model): string;
  when?(model: Model): boolean;
  act(model: Model, key: string): void;
}

const isWorking = (model: Model): boolean => model.screen === 'running' && model.canControl;
const isHalted = (model: Model): boolean => model.screen === 'halt' && model.canControl;

/** One table drives the handlers, the footer, the help screen and the docs. The first binding that applies wins. */
export const BINDINGS: Binding[] = [
  {
    keys: ['y', 'n', 'escape'],
    label: 'y n',
    help: 'Answer a question on screen',
    when: (model) => model.question !== null,
    act: (model, key) => model.answer(key === 'escape' ? null : key === 'y'),
  },
  {
    keys: ['return'],
    label: 'enter',
    help: 'Start the run from the preview, or leave a halt',
    footer: ({ preview }) => (preview ? 'start' : ''),
    when: (model) => model.screen === 'preview' || isHalted(model),
    act: (model) => model.choose(model.preview ? 'start' : 'quit'),
  },
  {
    keys: ['p'],
    label: 'p',
    help: 'Pause before the next session, or resume',
    footer: ({ source }) => (source.state.pauseRequested ? 'resume' : 'pause'),
    when: isWorking,
    act: ({ source }) => source.send?.({ type: source.state.pauseRequested ? 'resume' : 'pause' }),
  },
  {
    keys: ['s'],
    label: 's',
    help: 'Skip to halt: give up this task, mark it [!] and halt',
    footer: () => 'skip to halt',
    when: isWorking,
    act: (model) => {
      const task = model.source.state.listing[model.liveIndex]?.key ?? '';
      model.confirm('Give up this task, mark it [!] and halt?', () => model.source.send?.({ type: 'skip', task }));
    },
  },
  {
    keys: ['r'],
    label: 'r',
    help: 'End a wait now; after a halt, retry',
    footer: (model) => (isHalted(model) ? 'retry' : 'retry now'),
    when: (model) => isHalted(model) || (isWorking(model) && runWait(model.source.state) !== null),
    act: (model) =>
      isHalted(model)
        ? model.choose('retry')
        : model.source.send?.({ type: 'retryNow', task: activeTasks(model.source.state)[0]?.key ?? '' }),
  },
  {
    keys: ['a'],
    label: 'a',
    help: 'After a halt: tick the task on your word, flagged so',
    footer: () => 'accept',
    when: (model) => isHalted(model) && activeTasks(model.source.state)[0]?.state === 'failed',
    act: (model) => model.confirm('Tick this task although it did not pass?', () => model.choose('accept')),
  },
  {
    keys: ['up', 'down', 'k', 'j'],
    label: '↑↓',
    help: 'Select a task (also j k); on a report, scroll',
    footer: (model) => (model.isReport ? 'scroll' : 'task'),
    act: (model, key) =>
      (model.isReport ? model.scrollBy : model.select).call(model, key === 'up' || key === 'k' ? -1 : 1),
  },
  {
    keys: ['left', 'right'],
    label: '←→',
    help: 'Select an attempt of the task',
    footer: () => 'attempt',
    when: (model) => !model.isReport && (model.task?.attempts.length ?? 0) > 1,
    act: (model, key) => model.selectAttempt(key === 'left' ? -1 : 1),
  },
  {
    keys: ['pageup', 'pagedown', 'g', 'G', 'home', 'end'],
    label: 'PgUp PgDn',
    help: 'Scroll the view; g and G go to its top and bottom',
    act(model, key) {
      if (key.startsWith('page')) model.scrollBy((key === 'pageup' ? -1 : 1) * Math.max(1, model.layout.rows - 2));
      else model.scrollTo(key === 'g' || key === 'home' ? 'start' : 'end');
    },
  },
  {
    keys: ['f'],
    label: 'f',
    help: 'Follow the live task',
    footer: () => 'follow',
    when: (model) => !model.isFollowing,
    act: (model) => model.follow(),
  },
  {
    keys: ['tab', 'shift+tab', '1', '2', '3', '4', '5'],
    label: 'tab',
    help: 'Next view; 1-5 choose Output, Checks, Diff, Prompt, Log',
    footer: () => 'view',
    act: (model, key) =>
      key.endsWith('tab') ? model.stepTab(key === 'tab' ? 1 : -1) : model.showView(Number(key) - 1),
  },
  {
    keys: ['z'],
    label: 'z',
    help: 'Give the view the whole screen; if narrow, swap it with the list',
    act: (model) => model.toggle('zoomed'),
  },
  {
    keys: ['i'],
    label: 'i',
    help: 'Type to the agent in its terminal, until Ctrl+]',
    footer: () => 'type to agent',
    when: (model) => isWorking(model) && model.source.liveOutputs[0]?.keyboard !== undefined,
    act: (model) => model.startTyping(),
  },
  { keys: ['?'], label: '?', help: 'This help', footer: () => 'help', act: (model) => model.toggle('helping') },
  {
    keys: ['q'],
    label: 'q',
    help: 'Leave. During a run: checkpoint and stop',
    footer: () => 'quit',
    act: (model) =>
      isWorking(model) && model.isBusy
        ? model.confirm('Stop the run? Running again resumes it.', () => model.interrupt())
        : model.interrupt(),
  },
  {
    keys: ['ctrl+c'],
    label: 'Ctrl+C',
    help: 'Checkpoint and stop. Again: kill the agent at once',
    act: (model) => model.interrupt(),
  },
  { keys: ['ctrl+z'], label: 'Ctrl+Z', help: 'Suspend the runner', act: (model) => model.host.suspend() },
];

export const applicable = (model: Model): Binding[] => BINDINGS.filter(({ when }) => when?.(model) ?? true);
