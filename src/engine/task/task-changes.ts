// Which changes in a workspace belong to a task.

import { sessionsOf } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { isAmong } from '../verify/globs.ts';
import { holdsCredentials } from '../verify/protected.ts';
import type { TaskServices } from './assignment.ts';
import type { Snapshots } from './ports.ts';

/** What each implementing session of the task changed, oldest first. Nothing that happened between them is in it. */
export async function changesBySession(snapshots: Snapshots, task: TaskRecord): Promise<Change[][]> {
  const all: Change[][] = [];
  for (const { role, tree, seen } of sessionsOf(task)) {
    if (role !== 'implement' || !seen) continue;
    const except = new Set(seen.except);
    const changes = await snapshots.changes(tree, seen.tree);
    all.push(changes.filter(({ path }) => !except.has(path)));
  }
  return all;
}

export async function touchedPaths(snapshots: Snapshots, task: TaskRecord): Promise<Set<string>> {
  const changes = await changesBySession(snapshots, task);
  return new Set(pathsOf(changes.flat()));
}

export const withoutCheckFiles = (changes: Change[], { checkFiles }: RunState): Change[] =>
  changes.filter(({ path }) => !isAmong(path, checkFiles));

/** All that changed from the task's base to `tree`, less the checks' files and what is plainly not the task's doing. */
export async function changesOfTask(
  { log, protection }: Pick<TaskServices, 'log' | 'protection'>,
  snapshots: Snapshots,
  task: TaskRecord,
  tree: string,
): Promise<Change[]> {
  const touched = await touchedPaths(snapshots, task);
  const others = new Set(sessionsOf(task).flatMap(({ seen }) => seen?.except ?? []));
  for (const { before, after } of task.otherTasksTrees) {
    for (const path of pathsOf(await snapshots.changes(before, after))) others.add(path);
  }
  const isForeign = (path: string): boolean =>
    !touched.has(path) && (others.has(path) || holdsCredentials(path) || protection.isForbidden(path));
  const changes = await snapshots.changes(task.baseline.tree, tree);
  return withoutCheckFiles(changes, log.state).filter(({ path }) => !isForeign(path));
}

/** Whether two trees are the same but for the checks' own files, which a hook or the agent may have rewritten. */
export async function treeUnchangedSince(
  snapshots: Snapshots,
  state: RunState,
  earlier: string,
  tree: string,
): Promise<boolean> {
  return withoutCheckFiles(await snapshots.changes(earlier, tree), state).length === 0;
}
