import { reviewEdits } from '../checklist/edit-review.ts';
import { collectOwnSession } from '../goal/own-session.ts';
import { type ChecksEffect, collectChecks } from '../land/collect-checks.ts';
import { trailerOf } from '../land/commit-message.ts';
import { takeOffHead } from '../land/move-head.ts';
import { conflictsOfDifference } from '../land/move-work.ts';
import { finishRebase } from '../land/place.ts';
import { acceptUnverified } from '../land/record-verdict.ts';
import { HaltError } from '../log/halt.ts';
import { activeTasks, isFinished, lastSession, unfinishedTasks } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { type CollectServices, collectWork, hasUnseenSession } from '../task/collect.ts';
import { markFailed } from '../task/failures.ts';
import type { Workspace } from '../task/ports.ts';
import { bringBack, setAside } from '../task/set-aside.ts';
import { takeChecklistEdits } from '../task/side-lane.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { type RunServices, workspaceOf } from './options.ts';

/** Rolls forward whatever the last launch left half done. `killedLaunch` is its id, if it was killed. */
export async function recover(
  services: RunServices,
  killedLaunch: string | null,
): Promise<'recovered' | 'settingsRestored'> {
  const { log, files, options } = services;
  undoArchiving(services);
  const restored = await collectUnseen(services);
  reviewEdits(services, files.crashNote(killedLaunch)?.checklist ?? null);
  if (options.settingsFile !== null && restored.includes(options.settingsFile)) return 'settingsRestored';

  for (const task of activeTasks(log.state)) await takeChecklistEdits(log, workspaceOf(services, task));
  if (services.lanes.length > 1) reviewEdits(services);

  for (const task of activeTasks(log.state)) {
    if (killedLaunch !== null) finishMarkingFailed(services, task);
    if (task.state === 'verified' && (await needsVerifyingAgain(services, task))) {
      services.checklist.untick(task.key);
      log.record({ type: 'task.unverified', task: task.key });
    }
    if (task.state !== 'verified') await takeOffHead(services, task);
  }
  if (options.accept !== null) await acceptTask(services, options.accept);
  return 'recovered';
}

/** The runner died between moving the checklist to its archive and logging the end of the run. */
function undoArchiving({ log, checklist, head }: RunServices): void {
  const { archive } = log.state;
  const task = archive && log.state.tasks.get(archive.task);
  if (!archive || !task || hasUnseenSession(task) || checklist.file.exists()) return;
  if (head.snapshots.exists(archive.to)) checklist.file.moveFrom(head.path, archive.to);
}

/** Looks at what sessions and checks that were cut short have changed. Returns the files that it has put back. */
export async function collectUnseen(
  services: CollectServices & Pick<RunServices, 'head' | 'lanes'>,
): Promise<string[]> {
  const restored: string[] = [];
  const note = (collected: { restored: string[] } | null): number => restored.push(...(collected?.restored ?? []));
  note(await collectCutChecks(services, null));
  note(await collectOwnSession(services));
  for (const task of unfinishedTasks(services.log.state)) {
    const workspace = workspaceOf(services, task);
    if (hasUnseenSession(task)) {
      warnIfNoSnapshot(services, workspace, task);
      note(await collectWork(services, workspace, task));
    }
    note(await collectCutChecks(services, task));
    if (task.rebasing) await finishRebase(services.log, workspace, task);
    if (task.setAside?.stage === 'leaving') await setAside(services, workspace, task);
    if (task.setAside?.stage === 'returning') await bringBack(services, workspace, task);
  }
  return restored;
}

/** `task` is null for a baseline. A task's hooks run in the head, whatever its lane. */
export async function collectCutChecks(
  services: CollectServices & Pick<RunServices, 'lanes'>,
  task: TaskRecord | null,
): Promise<ChecksEffect | null> {
  const { unseenChecks } = task ?? services.log.state.own;
  return unseenChecks && collectChecks(services, workspaceOf(services, unseenChecks), task);
}

/** There is none after a power cut, or if the runner that was killed was of the first release. */
function warnIfNoSnapshot({ log, files }: CollectServices, workspace: Workspace, task: TaskRecord): void {
  if (files.crashNote(lastSession(task)?.launch ?? null)?.workspaces?.[workspace.path]) return;
  const cause = 'No snapshot was taken when the last session was cut off';
  log.notice('warning', `${cause}, so every change since it began counts as its work, even one of yours.`);
}

/** The runner died between logging a task's failure and writing its `[!]`. */
function finishMarkingFailed(services: RunServices, task: TaskRecord): void {
  if (!task.halt || services.checklist.read().byKey.get(task.key)?.status !== 'running') return;
  markFailed(services, task.key, task.halt);
  const { retryFailedTasks, keepGoing } = services.settings;
  if (!retryFailedTasks && !keepGoing) throw new HaltError(task.halt, task.key);
}

async function needsVerifyingAgain(services: RunServices, task: TaskRecord): Promise<boolean> {
  const { log, repository } = services;
  const wasAccepted = task.flags.some(({ kind }) => kind === 'operatorAccepted');
  if (wasAccepted || !task.verifiedTree || (await repository?.has(trailerOf(log.state, task)))) return false;
  const { snapshots } = workspaceOf(services, task);
  const changed = await sourceChangedSince(snapshots, log.state, task.verifiedTree, await snapshots.take());
  return changed.some((path) => !task.attempts.at(-1)?.stamps.includes(path));
}

/** The halt screen holds no lock, so the task may have been rolled back or closed by hand since it was shown. */
async function acceptTask(services: RunServices, key: string): Promise<void> {
  const { log, checklist } = services;
  const command = { type: 'accept', task: key } as const;
  const task = log.state.tasks.get(key);
  const item = checklist.read().byKey.get(key);
  if (task?.state !== 'failed' || task.setAside || !item || isFinished(item)) {
    const reason = task?.setAside ? 'its changes are set aside' : 'the task is no longer a failed one';
    log.record({ type: 'command.rejected', command, source: 'terminal', reason });
    return;
  }
  const workspace = workspaceOf(services, task);
  const { snapshots } = services.head;
  const conflicts = workspace.side
    ? await conflictsOfDifference(
        snapshots,
        task.baseline.tree,
        await workspace.snapshots.take(),
        await snapshots.take(),
      )
    : [];
  if (conflicts.length > 0) {
    const reason = `another task has changed the same lines of ${listSome(conflicts)}`;
    log.record({ type: 'command.rejected', command, source: 'terminal', reason });
    return;
  }
  log.record({ type: 'command.accepted', command, source: 'terminal' });
  await acceptUnverified(log, workspace, task);
}
