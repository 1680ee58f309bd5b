import type { Disk, Project } from '../checklist/project.ts';
import { GitError, UserError } from '../errors.ts';
import type { Worktree } from '../log/events.ts';
import type { RunLog } from '../log/run-log.ts';
import { archiveOf } from '../task/archive.ts';
import { listSome, showCommand } from '../text/format.ts';
import { relativeInside } from '../text/paths.ts';
import { commitIds, commitsMissingFrom, unmergedCommits, type VerifiedCommit, verifiedCommits } from './merge-state.ts';
import type { Checkout, History, InnerMove, Move } from './ports.ts';
import { asWorktreeRun, type WorktreeRun } from './run-paths.ts';

// `merge`: brings a worktree run's verified commits and ticks to the user's checkout.

interface MergePorts {
  disk: Pick<Disk, 'exists'>;
  history: History;
  checkout: Checkout;
}

export interface Merged {
  worktree: Worktree;
  /** Where the base branch is now. */
  commit: string;
  /** The base branch had the commits already. */
  wasMerged: boolean;
  /** The user had merged or rebased on the run's branch, so no check has seen the result. */
  isUnverified: boolean;
  /** How many commits of the run's branch were not verified, and stay there. */
  commitsLeft: number;
  /** The worktree's files that are in no commit, such as those that git ignores. */
  filesLeft: string[];
  /** The submodules and nested repositories that were brought up to date. */
  innerRepositories: string[];
  /** Where the user's checklist was saved, if more than its marks changed. */
  savedAt: string | null;
  /** Where the run has archived the checklist, if the user's own file is still in its old place too. */
  archivedTo: string | null;
}

/** After a kill it can be run again. */
export async function mergeRun(ports: MergePorts, project: Project, log: RunLog): Promise<Merged> {
  const { state } = log;
  const runId = state.started?.runId;
  if (!state.started?.worktree)
    throw new UserError(`Run ${runId} did not use --worktree: its work is in your checkout already.`);
  const run = verifiedCommits(state).length > 0 ? asWorktreeRun(ports.disk, project, state) : null;
  if (!run) throw new UserError(`Run ${runId} has no verified commit to merge.`);
  try {
    const merged = await merge(ports, run);
    log.record({ type: 'run.merged', commit: merged.commit });
    return merged;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new UserError(
      `The merge stopped, because git failed: ${error.printed || error.message}\nPut that right, then type: agy-runner merge ${runId}`,
    );
  }
}

async function merge(ports: MergePorts, run: WorktreeRun): Promise<Merged> {
  const { disk, history, checkout } = ports;
  const { project, worktree, state } = run;
  const { repository } = worktree;
  await assertBaseIsCheckedOut(history, run);
  const head = await history.commitOf(repository, 'HEAD');
  if (head === null) throw new UserError(`Nothing was merged, because ${worktree.base} has no commit.`);
  const missing = await unmergedCommits(history, run);
  const wasMerged = missing.length === 0;
  const commit = wasMerged ? head : await chooseCommit(ports, run, head, missing);
  const wasAsCopied = checkout.isChecklistAsCopied(run);

  const outer = await checkout.planFastForward(run, head, commit);
  // A merge by hand, or one that was cut short, has left the submodules behind.
  const from = wasMerged ? ((await startOfRun(history, run)) ?? head) : head;
  const inner = (await checkout.planInnerMoves(run, from, commit)).map((move) => unlessDiverged(run, move));
  const obstacles = [outer, ...inner].flatMap((move) => move.obstacles);
  assertNoObstacles(run, obstacles);

  if (!wasMerged) await outer.apply();
  for (const { apply } of inner) await apply();
  await assertArrived(history, run);

  const savedAt = checkout.bringTicks(run, await history.textAt(repository, commit, project.tasksFile), wasAsCopied);
  return {
    worktree,
    commit,
    wasMerged,
    isUnverified: !wasMerged && !commitIds(missing).includes(commit),
    commitsLeft: await countUnverified(history, run, commit),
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
async function chooseCommit(
  ports: Pick<MergePorts, 'history' | 'checkout'>,
  run: WorktreeRun,
  head: string,
  missing: VerifiedCommit[],
): Promise<string> {
  const { history } = ports;
  const { repository, branch } = run.worktree;
  const lost = await history.lostAmong(repository, commitIds(missing));
  const newest = lost.length === 0 ? await history.newestOf(repository, commitIds(missing)) : [];
  const tip = await history.tipOf(repository, branch);
  for (const commit of tip === null ? newest : [...newest, tip]) {
    if (!(await history.isAncestor(repository, head, commit))) continue;
    if ((await commitsMissingFrom(history, run.project, repository, commit, missing)).length === 0) return commit;
  }
  if (newest[0] !== undefined) throw new UserError(await adviseMergeByHand(ports, run, head, newest[0]));
  const tasks = listSome(missing.filter(({ id }) => lost.includes(id)).map(({ taskId }) => taskId));
  throw new UserError(
    `Nothing was merged, because git no longer has the verified commit of task ${tasks}. "agy-runner diff ${run.paths.runId}" prints the run's changes as a patch.`,
  );
}

/**
 * What to type when `head` cannot be fast-forwarded to all of the run's work, of which `commit` is some or all. The runner
 * makes no merge commit, since no check would have seen it.
 */
async function adviseMergeByHand(
  { history, checkout }: Pick<MergePorts, 'history' | 'checkout'>,
  run: WorktreeRun,
  head: string,
  commit: string,
): Promise<string> {
  const { repository, base } = run.worktree;
  const { obstacles, hasStaged, offer } = await checkout.planMergeByHand(run, head, commit);
  assertNoObstacles(run, obstacles);
  const words = ['git merge', await offer(), '--no-edit'];
  if ((await history.mergeBase(repository, head, commit)) === null) words.push('--allow-unrelated-histories');
  const problem = (await history.isAncestor(repository, head, commit))
    ? "The run's branch was rewritten, and no one commit has all of its verified work."
    : `${base} has new commits, so it cannot be fast-forwarded.`;
  return [
    `${problem} ${hasStaged ? 'Commit what you have staged. Then, to' : 'To'} merge it yourself, type:`,
    `  ${words.join(' ')}`,
    `  agy-runner merge ${run.paths.runId}`,
    'The second command brings the ticks. No check has seen the two together, so run your tests afterwards.',
  ].join('\n');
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

async function startOfRun(history: History, { worktree, state }: WorktreeRun): Promise<string | null> {
  const [first] = verifiedCommits(state);
  return first ? history.commitOf(worktree.repository, `${first.id}^`) : null;
}

async function countUnverified(history: History, { worktree, state }: WorktreeRun, merged: string): Promise<number> {
  const tip = await history.tipOf(worktree.repository, worktree.branch);
  if (tip === null) return 0;
  const verified = new Set(commitIds(verifiedCommits(state)));
  return (await history.commitsBeyond(worktree.repository, merged, [tip])).filter((id) => !verified.has(id)).length;
}
