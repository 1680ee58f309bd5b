// Brings the head's work into a side lane, so that what is checked there is what the head will hold.

import type { BaselineSummary } from '../log/events.ts';
import { type Failure, NO_EVIDENCE } from '../log/evidence.ts';
import { taskOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { excusedOnce, failAttempt } from '../task/failures.ts';
import type { Snapshots, Workspace } from '../task/ports.ts';
import { attemptUnderWay } from '../task/progress.ts';
import { changesAmong, touchedPaths } from '../task/task-changes.ts';
import { tailOf } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { isAmong } from '../verify/globs.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { isPrivate } from '../verify/protected.ts';
import { baseAndLane } from './base-of-lanes.ts';
import { installIfDue } from './install.ts';
import { applyDifference, conflictsOfDifference, overwrite } from './move-work.ts';
import type { IntegratorServices, StepResult } from './ports.ts';

/** Makes the head the candidate's base. If both have changed the same lines, the attempt fails and no file changes. */
export async function placeOnHead(
  services: IntegratorServices,
  { item, workspace }: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'placed' | 'conflict'>> {
  const { log } = services;
  if (!workspace.side) return { outcome: 'placed', tree: knownTree };
  const task = taskOf(log.state, item.key);
  const { summary, laneTree } = await baseAndLane(services, workspace, signal);
  if (summary.tree === task.baseline.tree) return { outcome: 'placed', tree: knownTree };
  const clashes = await clashesWith(log.state, workspace.snapshots, task, { headTree: summary.tree, laneTree });
  if (clashes.length === 0) return { outcome: 'placed', tree: await rebase(log, workspace, task, summary, []) };
  await failOnClashes(services, workspace.snapshots, task, clashes);
  return { outcome: 'conflict', tree: null };
}

/** Before a new attempt. A file that both have changed in the same place gets the head's text. */
export async function catchUp(
  services: IntegratorServices,
  { item, workspace }: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'opened'>> {
  const { log } = services;
  const task = taskOf(log.state, item.key);
  const { summary, laneTree } = await baseAndLane(services, workspace, signal);
  let tree = knownTree;
  if (summary.tree !== task.baseline.tree) {
    const clashes = await clashesWith(log.state, workspace.snapshots, task, { headTree: summary.tree, laneTree });
    tree = await rebase(log, workspace, task, summary, clashes);
  }
  const didInstall = await installIfDue(services, workspace, task, signal);
  return { outcome: 'opened', tree: didInstall ? null : tree };
}

function rebase(
  log: RunLog,
  workspace: Workspace,
  task: TaskRecord,
  baseline: BaselineSummary,
  conflicts: string[],
): Promise<string> {
  log.record({ type: 'task.rebasing', task: task.key, baseline, conflicts });
  return finishRebase(log, workspace, task);
}

/** Carries out a logged `task.rebasing`, and returns the lane's tree. It may be done again after a crash. */
export async function finishRebase(log: RunLog, { snapshots, side }: Workspace, task: TaskRecord): Promise<string> {
  if (!task.rebasing) throw new Error('a task was to be rebased that has no new base');
  const headTree = task.rebasing.baseline.tree;
  const mergeHeadIn = async (): Promise<string> => {
    await overwrite(snapshots, headTree, await applyDifference(snapshots, task.baseline.tree, headTree));
    return snapshots.take();
  };
  const [tree] = await Promise.all([
    snapshots.fastForward(task.baseline.tree, headTree).then((forwarded) => forwarded ?? mergeHeadIn()),
    side?.followBranch(),
  ]);
  log.record({ type: 'task.rebased', task: task.key, tree });
  return tree;
}

/** The conflicts that cost work. What only the checks wrote in the lane, they will write again. */
async function clashesWith(
  state: RunState,
  snapshots: Snapshots,
  task: TaskRecord,
  { headTree, laneTree }: { headTree: string; laneTree: string },
): Promise<string[]> {
  const conflicts = await conflictsOfDifference(snapshots, task.baseline.tree, headTree, laneTree);
  if (conflicts.length === 0) return [];
  const touched = await touchedPaths(snapshots, task);
  const rewritten = new Set(task.checkRuns.flatMap((run) => run.rewritten));
  const isOfChecks = (path: string): boolean =>
    isAmong(path, state.checkOutput) || (rewritten.has(path) && !touched.has(path));
  return conflicts.filter((path) => !isOfChecks(path));
}

async function failOnClashes(
  services: IntegratorServices,
  snapshots: Snapshots,
  task: TaskRecord,
  clashes: string[],
): Promise<void> {
  const tree = await snapshots.take();
  const shown = new Set(clashes.filter((path) => !isPrivate(path)));
  const changes = changesAmong(await snapshots.changes(task.baseline.tree, tree), shown);
  const patch = await snapshots.patch(task.baseline.tree, tree, changes);
  const failure: Failure = excusedOnce(task, {
    kind: 'MergeConflict',
    message: `another task has changed the same lines of ${listSome(clashes)}`,
    output: tailOf(services.secrets.mask(patch), services.settings.build.maxCapturedOutputChars),
  });
  const { evidence } = verdictOf(attemptUnderWay(task).evidence ?? NO_EVIDENCE, failed('Merge', failure));
  failAttempt(services, task, failure, evidence);
}
