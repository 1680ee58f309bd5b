import { isDeepStrictEqual } from 'node:util';
import { quote } from '../checklist/edits.ts';
import { UserError } from '../errors.ts';
import {
  type Command,
  type CommandOf,
  type CommandSource,
  describeRejection,
  type Reopening,
} from '../log/commands.ts';
import type { ListedTask } from '../log/events.ts';
import {
  activeTasks,
  allRecords,
  isFinished,
  openQuestions,
  unfinishedRecord,
  unfinishedUpdate,
} from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState } from '../log/state.ts';

/** These let work through, so they are taken only from somebody who has been shown it. */
const DASHBOARD_ONLY: Command['type'][] = ['accept', 'acceptEdits', 'restoreChecklist'];

/** Why a command cannot be carried out now. Null if it can. `working` are the keys of the tasks that have a worker. */
export function rejectionOf(
  command: Command,
  source: CommandSource,
  state: RunState,
  working: string[],
): string | null {
  if (source === 'stranger')
    return "it is not known to be a person's, and may be from one of the run's sessions or checks";
  // An agent can write to the inbox. To stop the run is no more than it could do with a signal.
  if (source === 'inbox' && command.type !== 'stop')
    return 'it did not come over the socket, so give it on the machine and with the version of agy-runner that the run has';
  if (source === 'shell' && DASHBOARD_ONLY.includes(command.type)) return 'it is taken only from a dashboard';
  switch (command.type) {
    case 'stop':
    case 'pause':
    case 'resume':
      return null;
    case 'skip':
      return rejectionOfSkip(command.task, state, working);
    case 'retryNow':
      return working.includes(command.task) && state.tasks.get(command.task)?.wait ? null : 'that task is not waiting';
    case 'accept':
      return 'a task can be accepted only after it has halted the run';
    case 'acceptEdits':
    case 'restoreChecklist':
      if (!state.checklistQuestion) return 'no edit of the checklist is in question';
      return isDeepStrictEqual(command.questions, state.checklistQuestion.questions)
        ? null
        : 'the checklist has been edited again since that question';
    case 'answer':
      return rejectionOfAnswer(command, state);
    case 'hint':
      return command.text.trim() === '' ? 'it is empty' : null;
    case 'add':
    case 'revise':
      if (state.started?.goal && state.planning.phase !== 'written') return 'the plan is still being written';
      if (state.checklistQuestion) return 'an edit of the checklist waits for your decision';
      return command.text.trim() === '' ? 'it is empty' : null;
    case 'redo':
    case 'undo':
      return rejectionOfReopening(command, state);
  }
}

/** The keys of the tasks whose waits end with this one's. A limit holds all the lanes that wait for the same moment. */
export function waitingWith({ tasks }: RunState, key: string, working: string[]): string[] {
  const own = tasks.get(key)?.wait;
  if (own?.reason !== 'limit') return [key];
  return working.filter((other) => tasks.get(other)?.wait?.until === own.until);
}

const listedAs = ({ listing }: RunState, key: string): ListedTask | undefined =>
  listing.find((task) => task.key === key);

function rejectionOfSkip(key: string, state: RunState, working: string[]): string | null {
  if (unfinishedUpdate(state)?.key === key) return null;
  const listed = listedAs(state, key);
  if (!listed) return 'that task is not in the checklist';
  if (isFinished(listed)) return `${quote(listed)} has finished meanwhile`;
  // While the run is paused or asks a question, no task has a worker, and the one to give up is the next in line.
  const next = activeTasks(state)[0] ?? state.listing.find((task) => !task.optional && !isFinished(task));
  const isUnderWay = working.length > 0 ? working.includes(key) : next?.key === key;
  return isUnderWay ? null : `${quote(listed)} is not being worked on`;
}

function rejectionOfAnswer({ task: key, session, text }: CommandOf<'answer'>, state: RunState): string | null {
  const isOpen = openQuestions(state).some((asked) => asked.session === session && (asked.task?.key ?? null) === key);
  if (!isOpen) return 'that question is no longer open';
  return text.trim() === '' ? 'it is empty' : null;
}

function rejectionOfReopening({ type, task: key }: Reopening, state: RunState): string | null {
  const listed = listedAs(state, key);
  if (!listed) return 'that task is not in the checklist';
  if (listed.status !== 'done' || unfinishedRecord(state, key)) return `${quote(listed)} is not done`;
  if (state.reopenings.some(({ task }) => task === key)) return `${quote(listed)} is about to be reopened already`;
  const wasDoneHere = allRecords(state).some((task) => task.key === key && task.state === 'done');
  return type === 'redo' || wasDoneHere ? null : `${quote(listed)} was not done by this run`;
}

/** For a run that no runner is at work on. */
export function assertAcceptable(command: Command, state: RunState): void {
  const reason = rejectionOf(command, 'offline', state, []);
  if (reason !== null) throw new UserError(describeRejection({ command, reason }));
}

/** Logs a command for the next launch to act on. */
export function acceptOffline(log: RunLog, command: Command): void {
  assertAcceptable(command, log.state);
  log.record({ type: 'command.accepted', command, source: 'offline' });
}
