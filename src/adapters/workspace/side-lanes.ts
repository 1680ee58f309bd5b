// The worktrees in which tasks run side by side. Each is made once, and used again for task after task.

import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { moveTo } from '../../engine/integrate/move-work.ts';
import type { Worktree } from '../../engine/log/events.ts';
import type { RunState } from '../../engine/log/state.ts';
import { laneHolders } from '../../engine/run/choose-lane.ts';
import type { Workspace } from '../../engine/task/ports.ts';
import { lastTreeOf } from '../../engine/task/task-changes.ts';
import { git } from '../git/plumbing.ts';
import { namesIn } from '../store/folders.ts';
import { laneChecklist } from './lane-checklist.ts';
import { laneFile, runPaths, withChecklistOf, worktreeOfLane } from './run-paths.ts';
import { openWorkspace, type WorkspaceOptions } from './workspace.ts';
import { assertIsWorktree, checkOutLane, copyIn } from './worktree.ts';

/** `paths` are the head's. */
type LaneOptions = Omit<WorkspaceOptions, 'lane' | 'hasSideLanes'>;

/** Lanes 1 to `count`. Any that is not there is made. */
export async function openSideLanes(
  options: LaneOptions,
  worktree: Worktree,
  state: RunState,
  count: number,
): Promise<Workspace[]> {
  const { project, paths } = options;
  const copies = project.settings.git.copyFiles.map((name) => resolve(project.workspace, name));
  const lanes: Workspace[] = [];
  // One at a time, because git reads the records of all worktrees while it adds one.
  for (let lane = 1; lane <= count; lane++) {
    const own = worktreeOfLane(worktree, lane);
    const marker = laneFile(paths.runFolder, lane, 'ready');
    const isNew = !existsSync(marker) || namesIn(own.path).length === 0;
    if (isNew) {
      for (const name of ['ready', 'index', 'installed', 'checklist'] as const)
        rmSync(laneFile(paths.runFolder, lane, name), { force: true });
      await checkOutLane(own, copies);
    } else {
      assertIsWorktree(own);
      copyIn(own, copies);
    }
    const workspace = await openLane(options, own, state, lane);
    // Somebody has deleted the folder, and the snapshots still have the task's work.
    const holder = isNew && laneHolders(state).find((task) => task.lane === lane);
    if (holder) await moveTo(workspace.snapshots, lastTreeOf(holder));
    if (isNew) writeFileSync(marker, '');
    lanes.push(workspace);
  }
  return lanes;
}

async function openLane(options: LaneOptions, own: Worktree, state: RunState, lane: number): Promise<Workspace> {
  const { project, paths: ofHead } = options;
  const paths = runPaths(project, ofHead.runId, own);
  mkdirSync(paths.workspace, { recursive: true });
  const workspace = await openWorkspace({ ...options, paths, lane, hasSideLanes: true });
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
        await git(['update-ref', '--no-deref', 'HEAD', `refs/heads/${own.branch}`], { cwd: own.path });
        await git(['read-tree', '--reset', '--no-recurse-submodules', 'HEAD'], { cwd: own.path });
      },
    },
  };
}
