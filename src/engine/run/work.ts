import type { Settings } from '../config/schema.ts';
import type { Change, Snapshots } from '../ports.ts';
import { globMatcher, hasExtension, isAmong } from '../verify/paths.ts';
import { holdsCredentials } from '../verify/protected.ts';
import type { Run } from './context.ts';
import type { RunState, TaskRecord } from './state.ts';

export const pathsOf = (changes: readonly Change[]): string[] =>
  changes.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path]));

/** What each implementing session of the task changed, oldest first. Nothing that happened between them is in it. */
export async function sessionChanges(snapshots: Snapshots, task: TaskRecord): Promise<Change[][]> {
  const spans: Change[][] = [];
  for (const { role, tree, seen } of task.attempts.flatMap(({ sessions }) => sessions)) {
    if (role !== 'implement' || !seen) continue;
    const except = new Set(seen.except);
    spans.push((await snapshots.changes(tree, seen.tree)).filter(({ path }) => !except.has(path)));
  }
  return spans;
}

export const touchedPaths = async (snapshots: Snapshots, task: TaskRecord): Promise<Set<string>> =>
  new Set(pathsOf((await sessionChanges(snapshots, task)).flat()));

export const withoutCheckFiles = (changes: Change[], { checkFiles }: RunState): Change[] =>
  changes.filter(({ path }) => !isAmong(path, checkFiles));

/** All that changed since before the task's first attempt, less the checks' files and what is plainly not its doing. */
export async function changesOfTask(run: Run, tree: string): Promise<Change[]> {
  const { task, ports } = run;
  const touched = await touchedPaths(ports.snapshots, task);
  const others = new Set([
    ...task.othersFiles,
    ...task.attempts.flatMap(({ sessions }) => sessions.flatMap(({ seen }) => seen?.except ?? [])),
  ]);
  const isForeign = (path: string): boolean =>
    !touched.has(path) && (others.has(path) || holdsCredentials(path) || run.protection.isForbidden(path));
  const changes = await ports.snapshots.changes(task.baseline.tree, tree);
  return withoutCheckFiles(changes, run.state).filter(({ path }) => !isForeign(path));
}

/** The changes that the settings let count as work. The gates and the tests see the others too. */
export function countable(changes: Change[], { workspace, verification }: Settings): Change[] {
  const isIncluded = globMatcher(workspace.includePatterns);
  return changes.filter(
    ({ path }) =>
      isIncluded(path) &&
      !hasExtension(path, verification.ignoredExtensions) &&
      !verification.ignoredPathFragments.some((fragment) => `/${path}`.includes(fragment.replaceAll('\\', '/'))),
  );
}

/** Whether the workspace is still `tree`, but for the checks' own files, which a hook or the agent may have rewritten. */
export async function isStill(run: Run, tree: string): Promise<boolean> {
  return withoutCheckFiles(await run.ports.snapshots.changes(tree, await run.currentTree()), run.state).length === 0;
}
