import { HEAD_LANE, sessionsOf, uncommittedRounds } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import type { Snapshots } from '../task/ports.ts';
import { changesOfTask, stepsOfTask, touchedPaths } from '../task/task-changes.ts';
import { isOutside } from '../text/paths.ts';
import type { Change } from '../verify/changes.ts';
import { pathsOf } from '../verify/changes.ts';
import { LOCK_FILE } from '../verify/file-kinds.ts';
import { isAmong } from '../verify/globs.ts';
import { isPrivate } from '../verify/protected.ts';
import type { FileToCommit, LandPorts } from './ports.ts';

/** What a verified task's commit holds, besides the checklist. */
export async function filesToCommit(
  ports: Pick<LandPorts, 'log' | 'rules' | 'head'>,
  task: TaskRecord,
  verifiedTree: string,
): Promise<FileToCommit[]> {
  const { log, head } = ports;
  // A side lane holds no edits of the user's from before the task.
  const allowDirty = ports.rules.allowDirty && task.lane === HEAD_LANE;
  // The start of a run asks only that the workspace itself be clean.
  const mayBeDirty = (path: string): boolean => allowDirty || (isOutside(path) && head.worktree === null);
  const named = new Set(
    sessionsOf(task)
      .flatMap(({ seen }) => [...(seen?.named?.paths ?? []), ...(seen?.fixtures ?? [])])
      .concat(task.update?.conflicts ?? []),
  );
  const verified = (await changesOfTask(ports, head.snapshots, task, verifiedTree)).filter(
    ({ path }) => !isPrivate(path) || named.has(path),
  );
  const stepsByPath = await historyOfFiles(head.snapshots, task);
  const stamps = new Set(task.attempts.at(-1)?.stamps);
  const ofEarlierTasks = await uncommittedWork(ports, task);

  const touched = await touchedPaths(head.snapshots, task);
  const { checkOutput, rewrittenByChecks } = log.state;

  function ifUntracked({ path, from = path, before, after }: Change): FileToCommit['ifUntracked'] {
    // It may hold a credential, so it is committed only if the user has committed it before.
    if (named.has(path)) return 'leave';
    if (LOCK_FILE.test(path) || isAmong(from, checkOutput)) return 'commit';
    if (!mayBeDirty(path)) return rewrittenByChecks.has(path) && !touched.has(path) ? 'leave' : 'commit';
    // The user's untracked file stays untracked under a new name, or when the checks or another program change it.
    return before === after || !touched.has(path) || stamps.has(path) ? 'leave' : 'refuse';
  }

  function ifHeadDiffers({ path, from = path }: Change): FileToCommit['ifHeadDiffers'] {
    if (mayBeDirty(path)) return stamps.has(path) ? 'prefer' : 'merge';
    if (ofEarlierTasks.has(from)) return 'replace';
    return rewrittenByChecks.has(from) ? 'prefer' : 'merge';
  }

  return verified.flatMap((change): FileToCommit[] => {
    const steps = stepsUpTo(change, stepsByPath.get(change.path) ?? []);
    if (mayBeDirty(change.path) && steps.length === 0) return [];
    // Without --allow-dirty, a fix that the user made after a halt was verified with the task, and is committed with it.
    const parts = mayBeDirty(change.path)
      ? withoutUsersEdits(change, steps)
      : { changes: [change], passedThrough: contentsOf(steps) };
    return [{ verified: change, ...parts, ifHeadDiffers: ifHeadDiffers(change), ifUntracked: ifUntracked(change) }];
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

function withoutUsersEdits(verified: Change, steps: Change[]): Pick<FileToCommit, 'changes' | 'passedThrough'> {
  const endsAsVerified = steps.at(-1)?.after === verified.after;
  const followsEdit = ({ before }: Change, index: number): boolean =>
    before !== (index === 0 ? verified.before : steps[index - 1]?.after);
  const lastAfterEdit = steps.findLastIndex(followsEdit);
  const passedThrough = endsAsVerified ? contentsOf(steps.slice(Math.max(0, lastAfterEdit))) : [];
  const isAllTasks = endsAsVerified && (lastAfterEdit === -1 || verified.after === null);
  return { changes: isAllTasks ? [verified] : steps, passedThrough };
}

const contentsOf = (steps: Change[]): string[] => [
  ...new Set(steps.flatMap(({ before, after }) => [before, after]).filter((id) => id !== null)),
];

/** Files of the tasks that this run finished before it was given `--commit`. */
async function uncommittedWork({ log, head }: Pick<LandPorts, 'log' | 'head'>, task: TaskRecord): Promise<Set<string>> {
  const others = uncommittedRounds(log.state).filter((other) => other !== task);
  const paths = new Set<string>();
  for (const other of others) for (const path of await touchedPaths(head.snapshots, other)) paths.add(path);
  return paths;
}
