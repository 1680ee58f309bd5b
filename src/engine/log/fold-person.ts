import type { Command, CommandSource } from './commands.ts';
import type { EventOf } from './events.ts';
import { allRecords } from './queries.ts';
import type { RunState } from './state.ts';

type PersonEvent = EventOf<
  | 'command.accepted'
  | 'command.rejected'
  | 'reopening.refused'
  | 'task.undone'
  | 'task.reopened'
  | 'run.inherited'
  | 'checklist.adding'
  | 'checklist.added'
  | 'round.committed'
>;

/** The part of the fold for what a person has told the run. */
export function applyPersonEvent(state: RunState, event: PersonEvent, at: number): void {
  switch (event.type) {
    case 'command.accepted':
      applyCommand(state, event.command);
      if (isFromOutside(event.source)) state.outsideCommands.push({ at, command: event.command, rejection: null });
      if (event.source === 'terminal' && state.launch) state.launch.refusal = null;
      break;
    case 'command.rejected':
      if (isFromOutside(event.source))
        state.outsideCommands.push({ at, command: event.command, rejection: event.reason });
      if (event.source === 'terminal' && state.launch) state.launch.refusal = event;
      break;
    case 'reopening.refused':
      noteRefusal(state, event);
      break;
    case 'task.undone':
      undoRound(state, event);
      break;
    case 'task.reopened':
      reopenTask(state, event);
      break;
    case 'checklist.adding':
      state.additions.push({
        key: event.key,
        newTask: event.newTask,
        from: event.from,
        isForNextRun: event.isForNextRun,
        isWritten: false,
      });
      if (event.isForNextRun) break;
      state.hasUnmergedAdditions = true;
      state.awaitingSince = null;
      if (state.ended?.outcome === 'completed') countAsStopped(state);
      break;
    case 'checklist.added':
      for (const addition of state.additions) addition.isWritten = true;
      break;
    case 'round.committed':
      for (const round of allRecords(state)) if (round.folder === event.folder) round.commit = event.commit;
      break;
    case 'run.inherited':
      state.inheritedStart = event.start;
      for (const note of event.notes) state.notes.set(note.task, note);
      for (const hint of event.hints) state.hints.push({ ...hint, isNew: true });
      for (const reopened of event.reopened) state.reopened.set(reopened.task, reopened);
  }
}

const isFromOutside = (source: CommandSource): boolean => source !== 'terminal' && source !== 'offline';

function applyCommand(state: RunState, command: Command): void {
  if (command.type === 'pause') state.pauseRequested = true;
  if (command.type === 'resume') state.pauseRequested = false;
  if (command.type === 'hint') state.hints.push({ task: command.task, text: command.text, isNew: true });
  if (command.type === 'redo' || command.type === 'undo') state.reopenings.push(command);
  if (command.type !== 'answer') return;
  const exchange = (command.task === null ? state.own : state.tasks.get(command.task))?.exchanges.at(-1);
  if (exchange) exchange.answer = command.text;
  state.awaitingSince = null;
  if (state.ended?.halt?.kind === 'NeedsInput' && state.ended.task === command.task) countAsStopped(state);
}

function noteRefusal(state: RunState, { command, reason }: EventOf<'reopening.refused'>): void {
  const accepted = state.reopenings.shift();
  for (const entry of state.outsideCommands) if (entry.command === accepted) entry.rejection = reason;
  if (state.launch) state.launch.refusal = { command, reason };
  // Whoever typed it with no runner at work was told at once.
  if (!state.isOffline) state.refusedReopenings.push({ command, reason });
}

function undoRound(state: RunState, { task: key, folder, patch, commit }: EventOf<'task.undone'>): void {
  const round = [...state.superseded, ...state.tasks.values()].find((task) => task.folder === folder);
  if (round) {
    round.state = 'rolledBack';
    round.undone = { patch, commit };
  }
  if (commit !== null) state.merged = false;
  state.base = null;
  state.undoneSinceMerge.add(key);
  state.notes.delete(key);
  state.hasUncheckedUndo = true;
  state.total = null;
}

function reopenTask(
  state: RunState,
  { task: key, reason, wasUndone, answers, isForNextRun }: EventOf<'task.reopened'>,
): void {
  state.reopenings.shift();
  // It was undone in the user's own checkout.
  if (isForNextRun) state.undoneSinceMerge.delete(key);
  state.reopened.set(key, { task: key, reason, wasUndone, answers });
  state.refusedReopenings = state.refusedReopenings.filter(
    ({ command }) => !('task' in command) || command.task !== key,
  );
  state.awaitingSince = null;
  const round = state.tasks.get(key);
  if (round) state.superseded.push(round);
  state.tasks.delete(key);
  const listed = state.listing.find((task) => task.key === key);
  if (listed) listed.status = 'open';
  if (!isForNextRun && state.ended?.outcome === 'completed') countAsStopped(state);
}

/** The way in which the launch ended no longer says where the run stands, and the run can be resumed. */
export function countAsStopped(state: RunState): void {
  if (state.ended) state.ended = { ...state.ended, outcome: 'stopped', halt: null, task: null };
}
