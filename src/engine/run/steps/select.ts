import { quote } from '../../checklist/edits.ts';
import { type Box, type Checklist, isFinished } from '../../checklist/model.ts';
import { remainingTasks } from '../../checklist/select.ts';
import { HaltError } from '../../errors.ts';
import type { Run } from '../context.ts';
import { spliceListing } from '../listing.ts';
import { currentAttempt, isUnfinished, type TaskRecord, unfinishedTasks } from '../state.ts';
import { reviewEdits } from './checklist-edits.ts';

/** Reads the checklist again and picks the task to work on. An open box always runs, whatever the log says of it. */
export function select(run: Run): 'edited' | 'none' | 'fresh' | 'begun' | 'accepted' | 'verified' {
  const { state, options } = run;
  if (reviewEdits(run)) return 'edited';
  const checklist = readChecklist(run);
  if (state.current?.state === 'verified') {
    run.selected = checklist.byKey.get(state.current.key) ?? null;
    if (run.selected) return 'verified';
  }
  const left = options.maxTasks !== null && run.tally.tasks >= options.maxTasks ? [] : tasksLeft(run, checklist);
  const box = left.find(({ key }) => key === state.current?.key && state.current.state === 'open') ?? left[0];
  run.selected = box ?? null;
  releaseClosed(run, checklist);
  if (!box) return 'none';

  const known = state.tasks.get(box.key);
  const task = known && isUnfinished(known) ? known : undefined;
  if (task && options.accept === box.key) return 'accepted';
  if (box.options.manual) throw manualHalt(run, box);
  const alreadyRetried = task?.state === 'open' && task.attempts.length > 0 && !currentAttempt(task);
  const isBlocked = box.status === 'failed' && !alreadyRetried;
  if (isBlocked && !run.settings.retryFailedTasks) throw blockedHalt(run, box, task);
  if (!task) return 'fresh';
  if (isBlocked || task.state === 'failed') run.record({ type: 'task.retried', task: task.key });
  return 'begun';
}

export function readChecklist(run: Run): Checklist {
  const checklist = run.checklist.read();
  const splice = spliceListing(run.state.listing, checklist.tasks);
  if (splice) run.record(splice);
  return checklist;
}

export function tasksLeft({ scope }: Run, checklist: Checklist): Box[] {
  const only = scope === null ? null : checklist.byKey.get(scope);
  return only === undefined ? [] : remainingTasks(checklist, only);
}

/** The unfinished task of which `box` is a rewording. */
export const rewordedAs = ({ state }: Run, box: Box, { byKey }: Checklist): TaskRecord | undefined =>
  unfinishedTasks(state).find(({ key, successor }) => successor === box.key && !byKey.has(key));

function releaseClosed(run: Run, { byKey }: Checklist): void {
  for (const task of unfinishedTasks(run.state)) {
    const box = byKey.get(task.key) ?? byKey.get(task.successor ?? '');
    if (box && !box.isGroup && !isFinished(box)) continue;
    run.record({ type: 'task.released', task: task.key });
    const left = run.ports.repository ? `in ${run.options.workspace}, and is yours to commit` : 'in the workspace';
    run.notice(
      run.ports.repository ? 'warning' : 'info',
      `${quote(task)} was closed by hand. What was changed for it is still ${left}.`,
    );
    run.tally.released++;
  }
}

const manualHalt = ({ options }: Run, box: Box): HaltError =>
  new HaltError({
    kind: 'ManualTask',
    reason: `${quote(box)} on line ${box.line} is a task for a person.`,
    nextAction: `Do it and tick its box. Then run: ${options.command}`,
  });

const blockedHalt = ({ options }: Run, box: Box, task: TaskRecord | undefined): HaltError =>
  new HaltError({
    kind: 'BlockedByFailedTask',
    reason: `${quote(box)} on line ${box.line} is marked [!]${task?.halt ? `: ${task.halt.reason}` : '.'}`,
    nextAction: `Mark it [x] or [-] yourself, or give it fresh attempts: ${options.command} --retry-failed`,
  });
