// Which changes in a workspace belong to a task. Only trees say who changed what.

import { isWork, sessionsOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, SessionRecord, TaskRecord } from '../log/state.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { isAmong } from '../verify/globs.ts';
import type { Readers, Syntax } from '../verify/ports.ts';
import { holdsCredentials, isPrivate } from '../verify/protected.ts';
import type { Rules, Snapshots } from './ports.ts';

/** What one session, or one run of the checks, changed. */
export interface TaskStep {
  by: 'session' | 'checks';
  /** For the checks, the session that came before them. */
  session: SessionRecord;
  changes: Change[];
}

/** What the task's implementing sessions and their trials changed, oldest first. Nothing that happened between them is in it. */
export async function stepsOfTask(snapshots: Snapshots, { history }: TaskRecord): Promise<TaskStep[]> {
  const steps: TaskStep[] = [];
  let session: SessionRecord | undefined;
  for (const step of history) {
    if (step.by === 'checks' && session)
      steps.push({ by: 'checks', session, changes: await snapshots.changes(step.before, step.after) });
    if (step.by !== 'session') continue;
    session = step.session;
    if (!isWork(session) || !session.seen) continue;
    const except = new Set(session.seen.except);
    const changes = await snapshots.changes(session.tree, session.seen.tree);
    steps.push({ by: 'session', session, changes: changes.filter(({ path }) => !except.has(path)) });
  }
  return steps;
}

export const changesBySession = async (snapshots: Snapshots, task: TaskRecord): Promise<TaskStep[]> =>
  (await stepsOfTask(snapshots, task)).filter(({ by }) => by === 'session');

export async function touchedPaths(snapshots: Snapshots, task: TaskRecord): Promise<Set<string>> {
  const steps = await changesBySession(snapshots, task);
  return new Set([...steps.flatMap(({ changes }) => pathsOf(changes)), ...(task.update?.conflicts ?? [])]);
}

export const changesAmong = (changes: Change[], paths: ReadonlySet<string>): Change[] =>
  changes.filter((change) => pathsOf([change]).some((path) => paths.has(path)));

export const withoutCheckOutput = (changes: Change[], { checkOutput }: RunState): Change[] =>
  changes.filter((change) => !pathsOf([change]).every((path) => isAmong(path, checkOutput)));

/** All that changed from the task's base to `tree`, less the checks' output and what is plainly not the task's doing. */
export async function changesOfTask(
  { log, rules }: { log: Pick<RunLog, 'state'>; rules: Pick<Rules, 'isForbidden' | 'isOtherPlan'> },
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
    (others.has(path) || holdsCredentials(path) || rules.isForbidden(path) || rules.isOtherPlan(path));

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

export const isSameSource = async (
  snapshots: Snapshots,
  state: RunState,
  one: string,
  other: string,
): Promise<boolean> => (await sourceChangedSince(snapshots, state, one, other)).length === 0;

/** How a verdict reads these changes, and the tree `base` that they were made to. */
export const readersOf = (snapshots: Snapshots, base: string, changes: Change[], syntax: Syntax): Readers => ({
  base: {
    paths: () => snapshots.paths(base),
    read: (path) => snapshots.read(base, path),
    search: (texts) => snapshots.search(base, texts),
  },
  texts: snapshots.texts(changes),
  syntax,
});
