// What would be lost if a run's side lanes were removed.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { allRecords } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { commitOf, entryAt, isAncestor } from '../git/questions.ts';
import { hashOf } from './fast-forward.ts';
import { findOwnFiles } from './own-files.ts';
import { runPaths } from './run-paths.ts';
import { lanesOf } from './worktree.ts';

/** Paths are whole. `commits` says where they are. */
export async function findInLanes(
  project: Project,
  runId: string,
  worktree: Worktree,
  state: RunState,
): Promise<{ files: string[]; output: string[]; commits: string[] }> {
  const found = { files: [] as string[], output: [] as string[], commits: [] as string[] };
  const tasks = allRecords(state);
  for (const [number, lane] of await lanesOf(worktree)) {
    if (!existsSync(lane.path)) continue;
    const paths = runPaths(project, runId, lane);
    const { files, output } = await findOwnFiles(project, paths, lane, state);
    // A lane's HEAD does not move to the commit of its last task.
    const commits = tasks.flatMap((task) => (task.lane === number && task.commit) || []).reverse();
    for (const name of files.filter((each) => each !== relativeInside(lane.path, paths.tasksFile))) {
      if (!(await isInAny(lane, commits, name))) found.files.push(join(lane.path, name));
    }
    found.output.push(...output.map((name) => join(lane.path, name)));
    const head = await commitOf(lane.path, 'HEAD');
    const tip = await commitOf(lane.path, `refs/heads/${lane.branch}`);
    if (head && tip && !(await isAncestor(lane.path, head, tip))) found.commits.push(`in ${lane.path}`);
  }
  return found;
}

async function isInAny({ path }: Worktree, commits: string[], name: string): Promise<boolean> {
  if (!existsSync(join(path, name))) return false;
  const id = await hashOf(path, name);
  for (const commit of commits) if ((await entryAt(path, commit, name))?.id === id) return true;
  return false;
}
