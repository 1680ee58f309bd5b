import { existsSync } from 'node:fs';
import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { RunLog } from '../../engine/log/run-log.ts';
import type { RunState } from '../../engine/log/state.ts';
import { archiveOf } from '../../engine/task/archive.ts';
import { listSome, showCommand } from '../../engine/text/format.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { systemClock } from '../clock.ts';
import { GitError, git } from '../git/git.ts';
import { changesBetween, commitOf, currentBranch, isAncestor, tipOf } from '../git/questions.ts';
import { readRun } from '../store/runs.ts';
import { committedChecklist, copyTicksBack, isChecklistAsCopied } from './checklist-ticks.ts';
import { assertNoObstacles, fastForward, planCheckout } from './fast-forward.ts';
import { adviseMergeByHand } from './merge-by-hand.ts';
import { planInnerMerges } from './merge-inner.ts';
import { unmergedCommits } from './merge-state.ts';
import { findOwnFiles } from './own-files.ts';
import { type RunPaths, runPaths, withChecklistOf } from './run-paths.ts';
import { commitsMissingFrom, lostCommits, newestOf, type VerifiedCommit, verifiedCommits } from './verified-commits.ts';
import type { WorkspaceLock } from './workspace-lock.ts';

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

interface WorktreeRun {
  project: Project;
  paths: RunPaths;
  worktree: Worktree;
  state: RunState;
}

/** Brings a worktree run's verified commits and ticks to the user's checkout. After a kill it can be run again. */
export async function mergeRun(given: Project, runId: string, lock: WorkspaceLock): Promise<Merged> {
  const reader = readRun(given.stateFolder, runId);
  const { state } = reader;
  if (!state.started?.worktree)
    throw new UserError(`Run ${runId} did not use --worktree: its work is in your checkout already.`);
  if (verifiedCommits(state).length === 0) throw new UserError(`Run ${runId} has no verified commit to merge.`);
  const { worktree } = state.started;
  const project = withChecklistOf(given, state);
  try {
    const merged = await merge({ project, paths: runPaths(project, runId, worktree), worktree, state });
    new RunLog(state, lock.openJournal(reader), systemClock).record({ type: 'run.merged', commit: merged.commit });
    return merged;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new UserError(
      `The merge stopped, because git failed: ${error.printed || error.message}\nPut that right, then type: agy-runner merge ${runId}`,
    );
  }
}

async function merge(run: WorktreeRun): Promise<Merged> {
  const { project, paths, worktree, state } = run;
  const { repository } = worktree;
  await assertBaseIsCheckedOut(run);
  const head = (await git(repository, ['rev-parse', '--verify', 'HEAD'])).text;
  const missing = await unmergedCommits(project, worktree, state);
  const wasMerged = missing.length === 0;
  const commit = wasMerged ? head : await chooseCommit(run, head, missing);
  const wasAsCopied = isChecklistAsCopied(project, paths);

  const plan = await planCheckout(
    repository,
    commit,
    await changesBetween(repository, head, commit),
    project.tasksFile,
  );
  // A merge by hand, or one that was cut short, has left the submodules behind.
  const from = wasMerged ? await startOfRun(run, head) : head;
  const inner = await planInnerMerges({ project, worktree, runId: paths.runId, from, to: commit });
  assertNoObstacles(repository, [...plan.obstacles, ...inner.flatMap(({ obstacles }) => obstacles)], paths.runId);
  if (!wasMerged) await fastForward(plan);
  for (const { apply } of inner) await apply();
  await assertArrived(run);

  const committed = await committedChecklist(project, repository, commit);
  const savedAt = copyTicksBack({ project, paths, state, committed, wasAsCopied });
  return {
    worktree,
    commit,
    wasMerged,
    isUnverified: !wasMerged && !missing.some(({ id }) => id === commit),
    commitsLeft: await countUnverified(run, commit),
    filesLeft: (await findOwnFiles(project, paths, worktree, state)).files,
    innerRepositories: inner.map(({ folder }) => relativeInside(repository, folder) ?? folder),
    savedAt,
    archivedTo: existsSync(project.tasksFile) && state.archive ? archiveOf(state, state.archive.task) : null,
  };
}

/** The ticks go to the checklist that is checked out, so that must be the one that belongs with the code. */
async function assertBaseIsCheckedOut({ project, paths, worktree, state }: WorktreeRun): Promise<void> {
  const { repository, base } = worktree;
  if ((await currentBranch(repository)) === base) return;
  const checklist = relativeInside(repository, project.tasksFile);
  if ((await commitsMissingFrom(repository, 'HEAD', verifiedCommits(state), checklist)).length === 0) {
    if ((await unmergedCommits(project, worktree, state)).length === 0) return;
  }
  const exists = (await tipOf(repository, base)) !== null;
  const command = showCommand(exists ? ['git', 'switch', base] : ['git', 'switch', '-c', base]);
  const problem = exists ? 'is not checked out' : 'no longer exists';
  throw new UserError(
    `The run branched from ${base}, which ${problem}. Type: ${command}, and then agy-runner merge ${paths.runId}`,
  );
}

/** The last verified commit; or the tip of the run's branch, if the user has brought their new commits into that. */
async function chooseCommit(run: WorktreeRun, head: string, missing: VerifiedCommit[]): Promise<string> {
  const { project, worktree } = run;
  const { repository, branch } = worktree;
  const checklist = relativeInside(repository, project.tasksFile);
  const lost = await lostCommits(repository, missing);
  const newest = lost.length === 0 ? await newestOf(repository, missing) : [];
  const tip = await tipOf(repository, branch);
  for (const candidate of tip === null ? newest : [...newest, tip]) {
    if (!(await isAncestor(repository, head, candidate))) continue;
    if ((await commitsMissingFrom(repository, candidate, missing, checklist)).length === 0) return candidate;
  }
  const [commit] = newest;
  if (commit !== undefined)
    throw new UserError(await adviseMergeByHand(project, { ...worktree, runId: run.paths.runId }, head, commit));
  const tasks = listSome(lost.map(({ taskId }) => taskId));
  throw new UserError(
    `Nothing was merged, because git no longer has the verified commit of task ${tasks}. "agy-runner diff ${run.paths.runId}" prints the run's changes as a patch.`,
  );
}

/** A hook or a setting of the user's can make a merge end well and yet do something else. */
async function assertArrived({ project, worktree, state }: WorktreeRun): Promise<void> {
  const missing = await unmergedCommits(project, worktree, state);
  if (missing.length === 0) return;
  const commits = listSome(missing.map(({ id }) => id.slice(0, 7)));
  throw new UserError(`Git reported a merge, but ${worktree.base} lacks ${commits}. Look at your git hooks.`);
}

async function startOfRun({ worktree, state }: WorktreeRun, otherwise: string): Promise<string> {
  const [first] = verifiedCommits(state);
  return (first && (await commitOf(worktree.repository, `${first.id}^`))) ?? otherwise;
}

async function countUnverified({ worktree, state }: WorktreeRun, merged: string): Promise<number> {
  const tip = await tipOf(worktree.repository, worktree.branch);
  if (tip === null) return 0;
  const verified = new Set(verifiedCommits(state).map(({ id }) => id));
  const beyond = (await git(worktree.repository, ['rev-list', `${merged}..${tip}`])).text;
  return beyond.split('\n').filter((id) => id !== '' && !verified.has(id)).length;
}
