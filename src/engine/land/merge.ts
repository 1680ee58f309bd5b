import type { Disk, Project } from '../checklist/project.ts';
import { GitError, UserError } from '../errors.ts';
import type { Worktree } from '../log/events.ts';
import { tasksNotDone } from '../log/needs.ts';
import { resumeCommandOf, unfinishedUpdate } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { archiveOf } from '../task/archive.ts';
import { joined, oneLine, tailOf } from '../text/clean.ts';
import { listSome, showCommand } from '../text/format.ts';
import { relativeInside } from '../text/paths.ts';
import { forkIfRewritten, newestVerified, startOfRun } from './base-branch.ts';
import { CannotCombine, isMerge, makeMergeCommit, makeStraightLine } from './combine.ts';
import { commitIds, commitsMissingFrom, unmergedCommits, type VerifiedCommit, verifiedCommits } from './merge-state.ts';
import type { MergeTrials } from './merge-trials.ts';
import type { Checkout, History, InnerMove, Merging, Move, Sides } from './ports.ts';
import { asWorktreeRun, type WorktreeRun } from './run-paths.ts';

// `merge`: brings a worktree run's verified commits and ticks to the user's checkout.

/** How often the checks are run again because the base branch has moved meanwhile. */
const MAX_TRIES = 3;

export interface MergePorts {
  disk: Pick<Disk, 'exists'>;
  history: History;
  checkout: Checkout;
  merging: Merging;
  log: RunLog;
  /** Readies what it takes to run the checks. A fast-forward needs none of that. */
  withTrials<T>(run: WorktreeRun, start: string, use: (trials: MergeTrials) => Promise<T>): Promise<T>;
  signal: AbortSignal;
}

/** `handMade`: the user has brought the base branch into the run's branch, and that result is checked. */
export type HowMerged = 'already' | 'fastForward' | 'mergeCommit' | 'straightLine' | 'handMade';

export interface Merged {
  worktree: Worktree;
  /** Where the base branch is now. */
  commit: string;
  how: HowMerged;
  /** How many commits of the run's branch were not verified, and stay there. */
  commitsLeft: number;
  /** The texts of the run's tasks that are not done. */
  tasksLeft: string[];
  /** The worktree's files that are in no commit, such as those that git ignores. */
  filesLeft: string[];
  /** The submodules and nested repositories that were brought up to date. */
  innerRepositories: string[];
  /** Where the user's checklist was saved, if more than its marks changed. */
  savedAt: string | null;
  /** Where the run has archived the checklist, if the user's own file is still in its old place too. */
  archivedTo: string | null;
}

/** After a kill it can be run again. `wantsLine`: no merge commit is to land. */
export async function mergeRun(ports: MergePorts, project: Project, wantsLine: boolean): Promise<Merged> {
  const { log } = ports;
  const { state } = log;
  const runId = state.started?.runId;
  if (!state.started?.worktree)
    throw new UserError(`Run ${runId} did not use --worktree: its work is in your checkout already.`);
  const run = verifiedCommits(state).length > 0 ? asWorktreeRun(ports.disk, project, state) : null;
  if (!run) throw new UserError(`Run ${runId} has no verified commit to merge.`);
  try {
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const merged = await merge(ports, run, wantsLine);
      if (!merged) continue;
      log.record({ type: 'run.merged', commit: merged.commit });
      return merged;
    }
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new UserError(
      `The merge stopped, because git failed: ${error.printed || error.message}\nPut that right, then type: agy-runner merge ${runId}`,
    );
  }
  throw new UserError(`Nothing was merged, because ${run.worktree.base} moved each time that the checks ran.`);
}

/** Null if the base branch has moved meanwhile. */
async function merge(ports: MergePorts, run: WorktreeRun, wantsLine: boolean): Promise<Merged | null> {
  const { disk, history, checkout, log } = ports;
  const { project, worktree, state } = run;
  const { repository } = worktree;
  await assertBaseIsCheckedOut(history, run);
  const head = await history.commitOf(repository, 'HEAD');
  if (head === null) throw new UserError(`Nothing was merged, because ${worktree.base} has no commit.`);
  const missing = await unmergedCommits(history, run);
  const wasMerged = missing.length === 0;
  const work = wasMerged ? head : await chooseWork(history, run, head, missing);
  const { commit, how } = wasMerged
    ? ({ commit: head, how: 'already' } as const)
    : await combine(ports, run, { work, base: head }, wantsLine);
  await assertBaseIsCheckedOut(history, run);
  if ((await history.commitOf(repository, 'HEAD')) !== head) {
    log.notice('info', `${worktree.base} has moved again, so the checks run again.`);
    return null;
  }
  const wasAsCopied = checkout.isChecklistAsCopied(run);

  const outer = await checkout.planFastForward(run, head, commit);
  // A merge by hand, or one that was cut short, has left the submodules behind.
  const from = wasMerged ? ((await startOfRun(history, repository, state)) ?? head) : head;
  const inner = (await checkout.planInnerMoves(run, from, commit)).map((move) => unlessDiverged(run, move));
  const obstacles = [outer, ...inner].flatMap((move) => move.obstacles);
  assertNoObstacles(run, obstacles);

  if (!wasMerged) await outer.apply();
  for (const { apply } of inner) await apply();
  await assertArrived(history, run);

  const savedAt = await checkout.bringTicks(
    run,
    await history.textAt(repository, commit, project.tasksFile),
    wasAsCopied,
  );
  return {
    worktree,
    commit,
    how,
    commitsLeft: await countUnverified(history, run, work),
    tasksLeft: tasksNotDone(state).map(({ text }) => text),
    filesLeft: await checkout.filesOnlyInWorktree(run),
    innerRepositories: inner.map(({ folder }) => relativeInside(repository, folder) ?? folder),
    savedAt,
    archivedTo: disk.exists(project.tasksFile) && state.archive ? archiveOf(state, state.archive.task) : null,
  };
}

/** The ticks go to the checklist that is checked out, so that must be the one that belongs with the code. */
async function assertBaseIsCheckedOut(history: History, run: WorktreeRun): Promise<void> {
  const { project, paths, worktree, state } = run;
  const { repository, base } = worktree;
  if ((await history.currentBranch(repository)) === base) return;
  const missingHere = await commitsMissingFrom(history, project, repository, 'HEAD', verifiedCommits(state));
  if (missingHere.length === 0 && (await unmergedCommits(history, run)).length === 0) return;
  const exists = (await history.tipOf(repository, base)) !== null;
  const command = showCommand(exists ? ['git', 'switch', base] : ['git', 'switch', '-c', base]);
  const problem = exists ? 'is not checked out' : 'no longer exists';
  throw new UserError(
    `The run branched from ${base}, which ${problem}. Type: ${command}, and then agy-runner merge ${paths.runId}`,
  );
}

/** The last verified commit; or the tip of the run's branch, if the user has brought their new commits into that. */
async function chooseWork(
  history: History,
  run: WorktreeRun,
  head: string,
  missing: VerifiedCommit[],
): Promise<string> {
  const { repository, branch } = run.worktree;
  const all = commitIds(verifiedCommits(run.state));
  const lost = await history.lostAmong(repository, all);
  const newest = await history.newestOf(
    repository,
    all.filter((id) => !lost.includes(id)),
  );
  const tip = await history.tipOf(repository, branch);
  const whole: string[] = [];
  for (const commit of tip === null ? newest : [...newest, tip]) {
    if ((await commitsMissingFrom(history, run.project, repository, commit, missing)).length > 0) continue;
    if (await history.isAncestor(repository, head, commit)) return commit;
    whole.push(commit);
  }
  if (whole[0] !== undefined) return whole[0];
  const tasks = listSome(missing.filter(({ id }) => lost.includes(id)).map(({ taskId }) => taskId));
  const why = tasks
    ? `git no longer has the verified commit of task ${tasks}`
    : "the run's branch was rewritten, and no one commit has all of its verified work";
  throw new UserError(
    `Nothing was merged, because ${why}. "agy-runner diff ${run.paths.runId}" prints the run's changes as a patch.`,
  );
}

/** A commit that has passed the checks, and holds both the work and the base branch. */
async function combine(
  ports: MergePorts,
  run: WorktreeRun,
  { work, base }: Sides,
  wantsLine: boolean,
): Promise<{ commit: string; how: HowMerged }> {
  const { history, merging, checkout, log } = ports;
  const { repository } = run.worktree;
  const start = run.state.started?.baseCommit ?? null;
  const hasStart = start !== null && (await history.commitOf(repository, start)) !== null;
  const sides = { work, base, fork: await forkIfRewritten(history, run, base) };
  // A merge commit would bring back into the history what the user has taken out of it.
  const wasRewritten = sides.fork !== undefined || (hasStart && !(await history.isAncestor(repository, start, base)));
  const isAhead = await history.isAncestor(repository, base, work);
  const needsLine =
    wasRewritten || (wantsLine && (!isAhead || (await history.lineTo(repository, work, [base])).some(isMerge)));
  const isVerified = commitIds(verifiedCommits(run.state)).includes(work);
  if (isAhead && isVerified && !needsLine) return { commit: work, how: 'fastForward' };

  try {
    const { tree, conflicts } =
      isAhead && !wasRewritten ? { tree: work, conflicts: [] } : await merging.ontoBase(run, sides);
    if (conflicts.length > 0) throw new CannotCombine({ conflicts, failure: null });
    assertNoObstacles(run, (await checkout.planFastForward(run, base, tree)).obstacles);
    if (wasRewritten)
      log.notice('info', `${run.worktree.base} has been rewritten, so the run's commits are copied onto it.`);
    return await ports.withTrials(run, base, async (trials) => {
      const combining = { ...ports, run, trials };
      if (needsLine)
        return { commit: await makeStraightLine(combining, sides, hasStart ? [start] : []), how: 'straightLine' };
      if (!isAhead) return { commit: await makeMergeCommit(combining, tree, sides), how: 'mergeCommit' };
      const failure = await trials.failureOf(work, { work: (await newestVerified(history, run)) ?? work, base });
      if (failure) throw new CannotCombine({ conflicts: [], failure });
      return { commit: work, how: 'handMade' };
    });
  } catch (error) {
    if (!(error instanceof CannotCombine)) throw error;
    const { conflicts, failure, subject } = error.found;
    // One commit that fails alone says nothing of the whole work.
    if (subject === undefined && !isAhead) {
      const commitsAhead = (await history.commitsBeyond(repository, work, [base])).length;
      const comparison = { commit: base, work, commitsAhead, conflicts, failure: failure?.message ?? null };
      log.record({ type: 'base.compared', comparison });
    }
    throw new UserError(describeRefusal(run, error.found, isAhead && !isVerified));
  }
}

function describeRefusal(
  run: WorktreeRun,
  { conflicts, failure, subject }: CannotCombine['found'],
  isHandMade: boolean,
): string {
  const { worktree } = run;
  const what = subject === undefined ? 'the work' : `the commit "${oneLine(subject, 70)}"`;
  const why = failure
    ? `${what} fails on top of ${worktree.base}: ${failure.message}`
    : `${what} conflicts with ${worktree.base} in ${listSome(conflicts, 20)}`;
  return joined([
    `Nothing was merged, because ${why}.`,
    failure?.output && tailOf(failure.output, 1500).trim(),
    isHandMade ? `That is as you have merged it in ${worktree.path}, so mend it there.` : adviceToUpdate(run),
  ]);
}

function adviceToUpdate({ state, paths }: WorktreeRun): string {
  const update = unfinishedUpdate(state);
  if (!update) return `To have the agent mend that, type: agy-runner update ${paths.runId}`;
  if (update.halt) return `An update has halted. ${oneLine(update.halt.reason, 500)}\n${update.halt.nextAction}`;
  return `An update has begun, and is not finished. To go on with it, type: ${resumeCommandOf(state)}`;
}

function unlessDiverged({ worktree, paths }: WorktreeRun, move: InnerMove): Move & { folder: string } {
  if (!('divergedFrom' in move)) return move;
  const command = showCommand(['git', '-C', move.folder, 'merge', move.divergedFrom, '--no-edit']);
  throw new UserError(
    `Nothing was merged, because ${relativeInside(worktree.repository, move.folder)} has commits of yours that the run's lack. Type:\n  ${command}\n  agy-runner merge ${paths.runId}`,
  );
}

function assertNoObstacles({ worktree, paths }: WorktreeRun, obstacles: string[]): void {
  const names = new Set(obstacles.map((path) => relativeInside(worktree.repository, path) ?? path));
  if (names.size === 0) return;
  throw new UserError(
    `Nothing was merged, because it would overwrite what you have not committed: ${listSome([...names], 20)}. Commit or move that, then type: agy-runner merge ${paths.runId}`,
  );
}

/** A hook or a setting of the user's can make a merge end well and yet do something else. */
async function assertArrived(history: History, run: WorktreeRun): Promise<void> {
  const missing = await unmergedCommits(history, run);
  if (missing.length === 0) return;
  const commits = listSome(missing.map(({ id }) => id.slice(0, 7)));
  throw new UserError(`Git reported a merge, but ${run.worktree.base} lacks ${commits}. Look at your git hooks.`);
}

async function countUnverified(history: History, { worktree, state }: WorktreeRun, merged: string): Promise<number> {
  const tip = await history.tipOf(worktree.repository, worktree.branch);
  if (tip === null) return 0;
  const verified = new Set(commitIds(verifiedCommits(state)));
  return (await history.commitsBeyond(worktree.repository, merged, [tip])).filter((id) => !verified.has(id)).length;
}
