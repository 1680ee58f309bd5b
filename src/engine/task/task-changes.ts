// Which changes in a workspace belong to a task. Only trees say who changed what.

import { sessionsOf } from '../log/queries.ts';
import type { RunState, SessionRecord, TaskRecord } from '../log/state.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { isAmong } from '../verify/globs.ts';
import { holdsCredentials, isPrivate } from '../verify/protected.ts';
import type { TaskServices } from './assignment.ts';
import type { Snapshots } from './ports.ts';

/** What one session, or one run of the checks, changed. */
export interface TaskStep {
  by: 'session' | 'checks';
  /** For the checks, the session that came before them. */
  session: SessionRecord;
  changes: Change[];
}

/** What each implementing session of the task changed, oldest first. Nothing that happened between them is in it. */
export async function changesBySession(snapshots: Snapshots, task: TaskRecord): Promise<TaskStep[]> {
  const steps: TaskStep[] = [];
  for (const session of sessionsOf(task)) {
    if (session.role !== 'implement' || !session.seen) continue;
    const except = new Set(session.seen.except);
    const changes = await snapshots.changes(session.tree, session.seen.tree);
    steps.push({ by: 'session', session, changes: changes.filter(({ path }) => !except.has(path)) });
  }
  return steps;
}

/** The task's sessions and the runs of the checks on their work, in the order in which they happened. */
export async function stepsOfTask(snapshots: Snapshots, task: TaskRecord): Promise<TaskStep[]> {
  const bySession = await changesBySession(snapshots, task);
  const steps: TaskStep[] = [];
  for (const [index, session] of sessionsOf(task).entries()) {
    steps.push(...bySession.filter((step) => step.session === session));
    for (const { before, after } of task.checkRuns.filter(({ sessions }) => sessions === index + 1)) {
      steps.push({ by: 'checks', session, changes: await snapshots.changes(before, after) });
    }
  }
  return steps;
}

export async function touchedPaths(snapshots: Snapshots, task: TaskRecord): Promise<Set<string>> {
  const steps = await changesBySession(snapshots, task);
  return new Set(steps.flatMap(({ changes }) => pathsOf(changes)));
}

export const changesAmong = (changes: Change[], paths: ReadonlySet<string>): Change[] =>
  changes.filter((change) => pathsOf([change]).some((path) => paths.has(path)));

export const withoutCheckOutput = (changes: Change[], { checkOutput }: RunState): Change[] =>
  changes.filter((change) => !pathsOf([change]).every((path) => isAmong(path, checkOutput)));

/** All that changed from the task's base to `tree`, less the checks' output and what is plainly not the task's doing. */
export async function changesOfTask(
  {
    log,
    protection,
    isOtherPlan,
  }: Pick<TaskServices, 'protection' | 'isOtherPlan'> & { log: Pick<TaskServices['log'], 'state'> },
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
    !touched.has(path) &&
    (others.has(path) || holdsCredentials(path) || protection.isForbidden(path) || isOtherPlan(path));

  // A file that the checks made is the task's if a session changed it, and they have not written it again since.
  const lastChangedBy = new Map<string, TaskStep['by']>();
  for (const { by, changes } of await stepsOfTask(snapshots, task)) {
    for (const path of pathsOf(changes)) lastChangedBy.set(path, by);
  }
  const isOutput = (path: string): boolean =>
    isAmong(path, log.state.checkOutput) && lastChangedBy.get(path) !== 'session';

  const changes = await snapshots.changes(task.baseline.tree, tree);
  return changes.filter((change) => !isForeign(change.path) && !pathsOf([change]).every(isOutput));
}

/** Files of the user's that git ignored before the task, and that now lie in view of the next `git add`. */
export async function unignoredFiles(
  snapshots: Snapshots,
  task: TaskRecord,
  tree: string,
  ofTask: Change[],
): Promise<Change[]> {
  const unignored = new Set(
    sessionsOf(task).flatMap(({ seen }) => seen?.formerlyIgnored.map(({ path }) => path) ?? []),
  );
  for (const { path } of ofTask) unignored.delete(path);
  const changes = await snapshots.changes(task.baseline.tree, tree);
  return changes.filter(({ path }) => unignored.has(path) && !isPrivate(path));
}

/** The paths in which two trees differ, other than the checks' output, which a hook or the agent may have rewritten. */
export async function sourceChangedSince(
  snapshots: Snapshots,
  state: RunState,
  earlier: string,
  tree: string,
): Promise<string[]> {
  return pathsOf(withoutCheckOutput(await snapshots.changes(earlier, tree), state));
}

/** The task's workspace as the log last knows it. */
export function lastTreeOf(task: TaskRecord): string {
  const isVerified = task.state === 'done' || task.state === 'verified';
  if (isVerified && task.verifiedTree !== null) return task.verifiedTree;
  const sessions = sessionsOf(task);
  const move = task.rebased ?? task.returned;
  if (move && !sessions.slice(move.sessions).some(({ seen }) => seen)) return move.tree;
  const lastChecked = task.checkRuns.findLast((run) => run.sessions === sessions.length)?.before;
  return lastChecked ?? sessions.findLast(({ seen }) => seen)?.seen?.tree ?? task.baseline.tree;
}
