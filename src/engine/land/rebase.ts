import type { Failure } from '../log/evidence.ts';
import { attemptUnderWay, currentAttempt, rewrittenInTrials, taskOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { passingTrial } from '../log/stage.ts';
import type { RunState, Submission, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { excusedAtFirst, failAttempt } from '../task/failures.ts';
import type { Snapshots, Workspace } from '../task/ports.ts';
import { changesAmong, touchedPaths } from '../task/task-changes.ts';
import { tailOf } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { isAmong } from '../verify/globs.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { isPrivate } from '../verify/protected.ts';
import { baselineOfHead } from './baseline.ts';
import { overwriteWorktree } from './overwrite.ts';
import type { LandPorts } from './ports.ts';
import { changedSince, changedSinceJudged, sendBack } from './rejudge.ts';
import { installIfDue } from './set-up.ts';

// A candidate is tried on top of the head, so that what is checked is what the head will hold.

/**
 * Makes the head the task's base, and has its workspace hold the candidate on top of that. False if it cannot be, and the
 * log says why: the workspace has changed, or the head has changed the same lines.
 */
export async function rebaseOnHead(
  ports: LandPorts,
  { item, workspace }: Assignment,
  submission: Submission,
  signal: AbortSignal,
): Promise<boolean> {
  const { log } = ports;
  const { snapshots, side } = workspace;
  const { candidate } = submission;
  const task = taskOf(log.state, item.key);
  // In the head there is no queue, so only a proof or a review can have taken any time since the workspace was looked at.
  if (!side && submission.proof === null && submission.reviews.length === 0) return true;
  const onto = side ? (await baselineOfHead(ports, { isForSideLane: true }, signal)).summary : task.baseline;
  const held = await snapshots.take();
  if (sendBack(ports, task, await changedSinceJudged(log, snapshots, task, task.tree, held))) return false;
  const isOnHead = onto.tree === task.baseline.tree;
  if (isOnHead && passingTrial(attemptUnderWay(task), submission, onto.tree)) return true;

  const { tree, conflicts } = await snapshots.mergeTrees(candidate.base, onto.tree, candidate.tree);
  const clashes = await clashesAmong(log.state, snapshots, task, conflicts);
  if (clashes.length > 0) await failOnClashes(ports, snapshots, submission, clashes);
  else if (!isOnHead || tree !== task.tree) {
    log.record({ type: 'task.rebasing', task: task.key, baseline: onto, conflicts: [] });
    await moveLane(log, workspace, task, { from: held, to: tree });
  }
  return clashes.length === 0;
}

/** Before a new attempt in a side lane. A file that both have changed in the same place gets the head's text. */
export async function catchUp(ports: LandPorts, { item, workspace }: Assignment, signal: AbortSignal): Promise<void> {
  const { log } = ports;
  const { snapshots } = workspace;
  const task = taskOf(log.state, item.key);
  const { summary: onto } = await baselineOfHead(ports, { isForSideLane: true }, signal);
  if (onto.tree !== task.baseline.tree) {
    const held = await snapshots.take();
    const { tree, conflicts } = await snapshots.mergeTrees(task.baseline.tree, onto.tree, held);
    const clashes = await clashesAmong(log.state, snapshots, task, conflicts);
    log.record({ type: 'task.rebasing', task: task.key, baseline: onto, conflicts: clashes });
    await moveLane(log, workspace, task, { from: held, to: tree }, clashes);
  }
  await installIfDue(ports, { workspace, task }, signal);
}

/** After a crash, the lane holds some of the new base's files, and perhaps edits of the user's. */
export async function finishRebase(log: RunLog, workspace: Workspace, task: TaskRecord, onto: string): Promise<void> {
  const { snapshots } = workspace;
  const held = await snapshots.take();
  const { tree, conflicts } = await snapshots.mergeTrees(task.baseline.tree, onto, held);
  const attempt = currentAttempt(task);
  const candidate = attempt?.failure ? undefined : attempt?.submission?.candidate;
  const meant = candidate && (await snapshots.mergeTrees(candidate.base, onto, candidate.tree)).tree;
  if (meant && (await changedSince(snapshots, log.state, task, meant, tree)).length > 0)
    log.record({ type: 'task.unverified', task: task.key });
  await moveLane(log, workspace, task, { from: held, to: tree }, conflicts);
}

async function moveLane(
  log: RunLog,
  workspace: Workspace,
  task: TaskRecord,
  move: { from: string; to: string },
  clashes: string[] = [],
): Promise<void> {
  const [tree] = await Promise.all([overwriteWorktree(log, workspace, move, clashes), workspace.side?.followBranch()]);
  log.record({ type: 'task.rebased', task: task.key, tree });
}

/** The conflicts that cost work. What only the checks wrote in the lane, they will write again. */
async function clashesAmong(
  state: RunState,
  snapshots: Snapshots,
  task: TaskRecord,
  conflicts: string[],
): Promise<string[]> {
  const touched = await touchedPaths(snapshots, task);
  const rewritten = new Set(rewrittenInTrials(task));
  const isOfChecks = (path: string): boolean =>
    isAmong(path, state.checkOutput) || (rewritten.has(path) && !touched.has(path));
  return conflicts.filter((path) => !isOfChecks(path));
}

async function failOnClashes(
  ports: Pick<LandPorts, 'log' | 'clock' | 'settings' | 'secrets'>,
  snapshots: Snapshots,
  { candidate, evidence }: Submission,
  clashes: string[],
): Promise<void> {
  const { base, tree } = candidate;
  const task = taskOf(ports.log.state, candidate.task);
  const shown = new Set(clashes.filter((path) => !isPrivate(path)));
  const patch = await snapshots.patch(base, tree, changesAmong(await snapshots.changes(base, tree), shown));
  const failure: Failure = excusedAtFirst(task, {
    kind: 'MergeConflict',
    message: `another task has changed the same lines of ${listSome(clashes)}`,
    output: tailOf(ports.secrets.mask(patch), ports.settings.build.maxCapturedOutputChars),
  });
  failAttempt(ports, task, failure, verdictOf(evidence, failed('Merge', failure)).evidence);
}
