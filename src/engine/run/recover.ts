import { reviewEdits } from '../checklist/edit-review.ts';
import { trailerOf } from '../integrate/complete.ts';
import { acceptUnverified } from '../integrate/record-verdict.ts';
import { HaltError } from '../log/halt.ts';
import { activeTasks, isFinished, unfinishedTasks } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { collectWork, hasUnseenSession } from '../task/collect.ts';
import { markFailed } from '../task/failures.ts';
import { treeUnchangedSince } from '../task/task-changes.ts';
import { type RunServices, workspaceOf } from './options.ts';

/** Rolls forward whatever the last launch left half done. `wasCrash` says that it was killed. */
export async function recover(services: RunServices, wasCrash: boolean): Promise<'recovered' | 'settingsRestored'> {
  const { log, files, options } = services;
  const note = wasCrash ? files.crashNote() : null;

  const restored: string[] = [];
  for (const task of unfinishedTasks(log.state).filter(hasUnseenSession)) {
    const collected = await collectWork(
      services,
      workspaceOf(services, task),
      task,
      wasCrash ? { at: note?.at } : null,
    );
    restored.push(...collected.restored);
  }
  reviewEdits(services, note?.checklist ?? null);
  if (options.settingsFile !== null && restored.includes(options.settingsFile)) return 'settingsRestored';

  for (const task of activeTasks(log.state)) {
    if (wasCrash) finishMarkingFailed(services, task);
    if (task.state === 'verified' && (await needsVerifyingAgain(services, task))) {
      services.checklist.untick(task.key);
      log.record({ type: 'task.unverified', task: task.key });
    }
  }
  if (options.accept !== null) await acceptTask(services, options.accept);
  return 'recovered';
}

/** The runner died between logging a task's failure and writing its `[!]`. */
function finishMarkingFailed(services: RunServices, task: TaskRecord): void {
  if (!task.halt || services.checklist.read().byKey.get(task.key)?.status !== 'running') return;
  markFailed(services, task.key, task.halt);
  if (!services.settings.retryFailedTasks) throw new HaltError(task.halt, task.key);
}

async function needsVerifyingAgain(services: RunServices, task: TaskRecord): Promise<boolean> {
  const { log, repository } = services;
  const wasAccepted = task.flags.some(({ kind }) => kind === 'operatorAccepted');
  if (wasAccepted || !task.verifiedTree || (await repository?.has(trailerOf(log.state, task)))) return false;
  const { snapshots } = workspaceOf(services, task);
  return !(await treeUnchangedSince(snapshots, log.state, task.verifiedTree, await snapshots.take()));
}

/** The halt screen holds no lock, so the task may have been rolled back or closed by hand since it was shown. */
async function acceptTask(services: RunServices, key: string): Promise<void> {
  const { log, checklist } = services;
  const command = { type: 'accept', task: key } as const;
  const task = log.state.tasks.get(key);
  const item = checklist.read().byKey.get(key);
  if (task?.state !== 'failed' || !item || isFinished(item)) {
    log.record({ type: 'command.rejected', command, source: 'terminal', reason: 'the task is no longer a failed one' });
    return;
  }
  log.record({ type: 'command.accepted', command, source: 'terminal' });
  await acceptUnverified(log, workspaceOf(services, task), task);
}
