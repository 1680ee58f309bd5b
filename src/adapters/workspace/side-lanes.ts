import { disk } from '../store/project.ts';
import { laneFile, worktreeOfLane } from './worktree.ts';
// The worktrees in which tasks run side by side. Each is made once, and used again for task after task.

import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runPaths, withChecklistOf } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { lastTreeOf } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { laneHolders } from '../../engine/run/choose-lane.ts';
import type { Workspace } from '../../engine/task/ports.ts';
import { git } from '../git/git.ts';
import { namesIn } from '../store/folders.ts';
import { laneChecklist } from './lane-checklist.ts';
import { openWorkspace, type WorkspaceOptions } from './workspace.ts';
import { assertIsWorktree, checkOutLanes, copyIn } from './worktree.ts';

/** `paths` are the head's. */
type LaneOptions = Omit<WorkspaceOptions, 'lane'>;

/** Lanes 1 to `count`. Any that is not there is made. */
export async function openSideLanes(
  options: LaneOptions,
  worktree: Worktree,
  state: RunState,
  count: number,
): Promise<Workspace[]> {
  const { project, paths } = options;
  const copies = project.settings.git.copyFiles.map((name) => resolve(project.workspace, name));
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const isMissing = (lane: number): boolean =>
    !existsSync(laneFile(paths.runFolder, lane, 'ready')) || namesIn(worktreeOfLane(worktree, lane).path).length === 0;
  const missing = numbers.filter(isMissing);
  for (const lane of missing) {
    for (const name of ['ready', 'index', 'installed', 'checklist'] as const)
      rmSync(laneFile(paths.runFolder, lane, name), { force: true });
  }
  await checkOutLanes(missing.map((lane) => worktreeOfLane(worktree, lane)));
  const open = async (lane: number): Promise<Workspace> => {
    const own = worktreeOfLane(worktree, lane);
    const isNew = missing.includes(lane);
    assertIsWorktree(own);
    copyIn(own, copies);
    const workspace = await openLane(options, own, state, lane);
    // Somebody has deleted the folder, and the snapshots still have the task's work.
    const holder = isNew && laneHolders(state).find((task) => task.lane === lane);
    if (holder) await workspace.snapshots.checkOut(await workspace.snapshots.take(), lastTreeOf(holder));
    if (isNew) writeFileSync(laneFile(paths.runFolder, lane, 'ready'), '');
    return workspace;
  };
  return Promise.all(numbers.map(open));
}

async function openLane(options: LaneOptions, own: Worktree, state: RunState, lane: number): Promise<Workspace> {
  const { project, paths: ofHead } = options;
  const paths = runPaths(disk, project, ofHead.runId, own);
  mkdirSync(paths.workspace, { recursive: true });
  const workspace = await openWorkspace({ ...options, paths, lane });
  // Only the holder of the run's lock works here, so these are a dead process's.
  for (const name of ['index.lock', 'HEAD.lock']) {
    if (workspace.location) rmSync(join(workspace.location.gitFolder, name), { force: true });
  }
  return {
    ...workspace,
    side: {
      ...laneChecklist(withChecklistOf(project, state), ofHead, paths.tasksFile, lane),
      async followBranch() {
        // An agent that may use git can have checked a branch out, and that must not be moved.
        const tip = `refs/heads/${own.branch}`;
        await Promise.all([
          git(own.path, ['update-ref', '--no-deref', 'HEAD', tip]),
          git(own.path, ['read-tree', '--reset', '--no-recurse-submodules', tip]),
        ]);
      },
    },
  };
}
