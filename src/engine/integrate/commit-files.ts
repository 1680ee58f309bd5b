import { allRecords } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import type { Snapshots } from '../task/ports.ts';
import { changesOfTask, stepsOfTask, touchedPaths } from '../task/task-changes.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { isPrivate } from '../verify/protected.ts';
import type { FileToCommit, IntegratorServices } from './ports.ts';

/** What a verified task's commit holds, besides the checklist. */
export async function filesToCommit(
  services: IntegratorServices,
  task: TaskRecord,
  verifiedTree: string,
): Promise<FileToCommit[]> {
  const { log, head, allowDirty } = services;
  const verified = (await changesOfTask(services, head.snapshots, task, verifiedTree)).filter(
    ({ path }) => !isPrivate(path),
  );
  const stepsByPath = await historyOfFiles(head.snapshots, task);
  const stamps = new Set(task.attempts.at(-1)?.stamps);
  const ofEarlierTasks = await uncommittedWork(services, task);

  return verified.flatMap((change): FileToCommit[] => {
    const steps = stepsUpTo(change, stepsByPath.get(change.path) ?? []);
    if (allowDirty) return withoutUsersEdits(change, steps, stamps.has(change.path) ? 'prefer' : 'merge');
    // A fix that the user made after a halt was verified with the task, so it is committed with it.
    const oldPath = change.from ?? change.path;
    const ifRewritten = log.state.rewrittenByChecks.has(oldPath) ? 'prefer' : 'merge';
    const ifHeadDiffers = ofEarlierTasks.has(oldPath) ? 'replace' : ifRewritten;
    return [{ verified: change, changes: [change], passedThrough: contentsOf(steps), ifHeadDiffers }];
  });
}

/** By path: what the task's sessions and checks did to the file, oldest first, under earlier names too. */
async function historyOfFiles(snapshots: Snapshots, task: TaskRecord): Promise<Map<string, Change[]>> {
  const stepsByPath = new Map<string, Change[]>();
  for (const change of (await stepsOfTask(snapshots, task)).flatMap(({ changes }) => changes)) {
    const earlier = stepsByPath.get(change.from ?? change.path) ?? [];
    for (const path of pathsOf([change])) stepsByPath.set(path, [...earlier, change]);
  }
  return stepsByPath;
}

/** Later steps rewrote a stamp, which is no part of the verified tree. */
function stepsUpTo(verified: Change, steps: Change[]): Change[] {
  const last = steps.findLastIndex(({ after }) => after === verified.after);
  return last === -1 ? steps : steps.slice(0, last + 1);
}

function withoutUsersEdits(verified: Change, steps: Change[], ifHeadDiffers: 'merge' | 'prefer'): FileToCommit[] {
  if (steps.length === 0) return [];
  const endsAsVerified = steps.at(-1)?.after === verified.after;
  const followsEdit = ({ before }: Change, index: number): boolean =>
    before !== (index === 0 ? verified.before : steps[index - 1]?.after);
  const lastAfterEdit = steps.findLastIndex(followsEdit);
  const passedThrough = endsAsVerified ? contentsOf(steps.slice(Math.max(0, lastAfterEdit))) : [];
  const isAllTasks = endsAsVerified && (lastAfterEdit === -1 || verified.after === null);
  return [{ verified, changes: isAllTasks ? [verified] : steps, passedThrough, ifHeadDiffers }];
}

const contentsOf = (steps: Change[]): string[] => [
  ...new Set(steps.flatMap(({ before, after }) => [before, after]).filter((id) => id !== null)),
];

/** Files of the tasks that this run finished before it was given `--commit`. */
async function uncommittedWork({ log, head }: IntegratorServices, task: TaskRecord): Promise<Set<string>> {
  const others = allRecords(log.state).filter((other) => other !== task && other.state === 'done' && !other.commit);
  const paths = new Set<string>();
  for (const other of others) for (const path of await touchedPaths(head.snapshots, other)) paths.add(path);
  return paths;
}
