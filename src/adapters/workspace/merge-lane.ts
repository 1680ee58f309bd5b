import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MergeLane } from '../../engine/land/ports.ts';
import { runPaths } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { MERGE_LANE } from '../../engine/log/queries.ts';
import { SUBMODULE_MODE } from '../git/entries.ts';
import { git } from '../git/git.ts';
import { entryAt, isRepository, submodulesOf } from '../git/questions.ts';
import { disk } from '../store/project.ts';
import { assertHasCommit } from './move-files.ts';
import type { LaneOptions } from './side-lanes.ts';
import type { OpenedWorkspace } from './workspace.ts';
import { openWorkspace } from './workspace.ts';
import { checkOutLanes, laneFile, removeCheckout, worktreeOfLane } from './worktree.ts';

// A worktree in which the base branch is tried, alone and together with a run's work. Nobody works there, so it is made
// anew each time, and removed afterwards.

/** `options.paths` are the run's. The worktree starts at the commit `start`. */
export async function withMergeLane<T>(
  options: LaneOptions,
  worktree: Worktree,
  start: string,
  use: (lane: OpenedWorkspace & Pick<MergeLane, 'hold'>) => Promise<T>,
): Promise<T> {
  const { project, paths: ofRun } = options;
  const own = worktreeOfLane(worktree, MERGE_LANE);
  const remove = async (): Promise<void> => {
    await removeCheckout(own);
    for (const name of ['index', 'installed', 'set-up', 'new'] as const)
      rmSync(laneFile(ofRun.runFolder, MERGE_LANE, name), { force: true });
  };
  await remove();
  try {
    writeFileSync(laneFile(ofRun.runFolder, MERGE_LANE, 'new'), '');
    await checkOutLanes([own], start);
    const paths = runPaths(disk, project, ofRun.runId, own);
    mkdirSync(paths.workspace, { recursive: true });
    const workspace = await openWorkspace({ ...options, paths, lane: MERGE_LANE });
    return await use({ ...workspace, hold: (head, tree) => hold(own.repository, own.path, head, tree) });
  } finally {
    await remove();
  }
}

async function hold(users: string, ours: string, head: string, tree: string): Promise<void> {
  await git(ours, ['update-ref', '--no-deref', 'HEAD', head]);
  await git(ours, ['read-tree', '--reset', '-u', '--no-recurse-submodules', tree]);
  for (const inner of await submodulesOf(users)) {
    const entry = await entryAt(ours, tree, inner);
    const [theirs, own] = [join(users, inner), join(ours, inner)];
    if (entry?.mode !== SUBMODULE_MODE || !isRepository(own)) continue;
    await assertHasCommit(theirs, entry.id, inner);
    await hold(theirs, own, entry.id, entry.id);
  }
}
