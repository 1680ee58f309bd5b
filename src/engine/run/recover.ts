import { reviewEdits } from '../checklist/edit-review.ts';
import { trailerOf } from '../land/commit-message.ts';
import { takeOffHead } from '../land/complete.ts';
import { acceptUnverified } from '../land/land.ts';
import { changedSince } from '../land/rejudge.ts';
import { HaltError } from '../log/halt.ts';
import { activeTasks, isFinished } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { finishAdding } from '../manage/add.ts';
import { collectInterrupted } from '../manage/interrupted.ts';
import { workspaceOf } from '../manage/ports.ts';
import { hasUnseenSession } from '../task/collect.ts';
import { markFailed } from '../task/failures.ts';
import { takeChecklistEdits } from '../task/side-lane.ts';
import { listSome } from '../text/format.ts';
import type { RunPorts } from './ports.ts';

/** Rolls forward whatever the last launch left half done. `killedLaunch` is its id, if it was killed. */
export async function recover(ports: RunPorts, killedLaunch: string | null): Promise<'recovered' | 'settingsRestored'> {
  const { log, files, options } = ports;
  undoArchiving(ports);
  const restored = await collectInterrupted(ports);
  reviewEdits(ports, files.crashNote(killedLaunch)?.checklist ?? null);
  if (restored.some((path) => path === ports.rules.settingsFile)) return 'settingsRestored';

  finishAdding(ports, true);
  for (const task of activeTasks(log.state)) await takeChecklistEdits(log, workspaceOf(ports.lanes, task));
  if (ports.lanes.length > 1) reviewEdits(ports);

  for (const task of activeTasks(log.state)) {
    if (killedLaunch !== null) finishMarkingFailed(ports, task);
    if (task.state === 'verified' && (await needsVerifyingAgain(ports, task))) {
      await takeOffHead(ports, task);
      ports.checklist.untick(task.key);
      log.record({ type: 'task.unverified', task: task.key });
    }
  }
  if (options.accept !== null) await acceptTask(ports, options.accept);
  return 'recovered';
}

/** The runner died between moving the checklist to its archive and logging the end of the run. */
function undoArchiving({ log, checklist, head }: Pick<RunPorts, 'log' | 'checklist' | 'head'>): void {
  const { archive } = log.state;
  const task = archive && log.state.tasks.get(archive.task);
  if (!archive || !task || hasUnseenSession(task) || checklist.file.exists()) return;
  if (head.snapshots.exists(archive.to)) checklist.file.moveFrom(head.path, archive.to);
}

/** The runner died between logging a task's failure and writing its `[!]`. */
function finishMarkingFailed(ports: Pick<RunPorts, 'settings' | 'checklist' | 'secrets'>, task: TaskRecord): void {
  if (!task.halt || ports.checklist.read().byKey.get(task.key)?.status !== 'running') return;
  markFailed(ports, task.key, task.halt);
  const { retryFailedTasks, keepGoing } = ports.settings;
  if (!retryFailedTasks && !keepGoing) throw new HaltError(task.halt, task.key);
}

async function needsVerifyingAgain(
  ports: Pick<RunPorts, 'log' | 'lanes' | 'repository'>,
  task: TaskRecord,
): Promise<boolean> {
  const { log, repository } = ports;
  if (!task.verifiedBy || (await repository?.has(trailerOf(log.state, task)))) return false;
  const { snapshots } = workspaceOf(ports.lanes, task);
  return (await changedSince(snapshots, log.state, task, task.verifiedBy.tree, await snapshots.take())).length > 0;
}

/** The halt screen holds no lock, so the task may have been rolled back or closed by hand since it was shown. */
async function acceptTask(ports: Pick<RunPorts, 'log' | 'checklist' | 'head' | 'lanes'>, key: string): Promise<void> {
  const { log, checklist } = ports;
  const command = { type: 'accept', task: key } as const;
  const task = log.state.tasks.get(key);
  const item = checklist.read().byKey.get(key);
  const reject = (reason: string): void =>
    log.record({ type: 'command.rejected', command, source: 'terminal', reason });
  if (task?.update) return reject('an update has to pass the checks');
  if (task?.setAside) return reject('its changes are set aside');
  if (task?.state !== 'failed' || !item || isFinished(item)) return reject('the task is no longer a failed one');
  const workspace = workspaceOf(ports.lanes, task);
  const { snapshots } = ports.head;
  const { conflicts } = workspace.side
    ? await snapshots.mergeTrees(task.baseline.tree, await snapshots.take(), await workspace.snapshots.take())
    : { conflicts: [] };
  if (conflicts.length > 0) return reject(`another task has changed the same lines of ${listSome(conflicts)}`);
  log.record({ type: 'command.accepted', command, source: 'terminal' });
  await acceptUnverified(log, workspace, task);
}
