import { collectOwnSession } from '../goal/own-session.ts';
import { returnLane } from '../land/borrow-lane.ts';
import { finishRebase } from '../land/rebase.ts';
import { abandonTrial, endTrial } from '../land/trial.ts';
import { openUpdate } from '../land/update.ts';
import { isWork, lastSession, MERGE_LANE, USERS_CHECKOUT, unfinishedTasks } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { collectWork, hasUnseenSession } from '../task/collect.ts';
import type { Workspace } from '../task/ports.ts';
import { bringBack, setAside } from '../task/set-aside.ts';
import { pruneIgnoredCopies } from '../task/user-files.ts';
import { type ManagePorts, workspaceOf } from './ports.ts';

// What a launch that was stopped or killed has left half done.

/** Looks at what sessions and trials that were cut short have changed, and finishes moves. Returns the files that it has put back. */
export async function collectInterrupted(ports: ManagePorts): Promise<string[]> {
  const restored = await endOpenTrials(ports, { wasKilled: true });
  await collectOwnSession(ports);
  await openUpdate(ports);
  for (const task of unfinishedTasks(ports.log.state)) {
    const workspace = workspaceOf(ports.lanes, task);
    if (hasUnseenSession(task)) {
      warnIfNoSnapshot(ports, workspace, task);
      restored.push(...(await collectWork(ports, workspace, task)));
    }
    await returnLane(ports.log, workspace, task);
    if (task.rebasing) await finishRebase(ports.log, workspace, task, task.rebasing.baseline.tree);
    if (task.setAside?.stage === 'leaving') await setAside(ports, workspace, task);
    if (task.setAside?.stage === 'returning') await bringBack(ports, workspace, task);
  }
  pruneIgnoredCopies(ports, ports.head);
  return restored;
}

/** Returns the files that it has put back. */
export async function endOpenTrials(
  ports: Pick<ManagePorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules' | 'head' | 'lanes'>,
  { wasKilled }: { wasKilled: boolean },
): Promise<string[]> {
  const restored: string[] = [];
  for (const { id, place } of [...ports.log.state.openTrials.values()].reverse()) {
    if (place.lane === MERGE_LANE) {
      abandonTrial(ports.log, id);
      continue;
    }
    const { worktree } = ports.head;
    const isInCheckout = worktree && place.lane === USERS_CHECKOUT;
    const workspace = isInCheckout ? await worktree.openUsersCheckout() : workspaceOf(ports.lanes, place);
    restored.push(...(await endTrial(ports, workspace, id, { result: 'interrupted', wasKilled })).restored);
  }
  return restored;
}

/** There is none after a power cut, for example. */
function warnIfNoSnapshot(
  { log, files }: Pick<ManagePorts, 'log' | 'files'>,
  workspace: Workspace,
  task: TaskRecord,
): void {
  const session = lastSession(task);
  if (!session || !isWork(session)) return;
  if (files.crashNote(session.launch)?.workspaces?.[workspace.path]) return;
  const cause = 'No snapshot was taken when the last session was cut off';
  log.notice('warning', `${cause}, so every change since it began counts as its work, even one of yours.`);
}
