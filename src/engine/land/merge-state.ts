import { withTicksOfRun } from '../checklist/copies.ts';
import type { Disk, Project } from '../checklist/project.ts';
import type { Worktree } from '../log/events.ts';
import { allRecords } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { relativeInside } from '../text/paths.ts';
import { trailerOf, undoTrailerOf } from './commit-message.ts';
import type { History } from './ports.ts';
import { type WorktreeRun, withChecklistOf } from './run-paths.ts';

// How much of a run's work the user has. The log says which commits were verified. The run's branch does not: it can be
// moved, left or deleted. And the user may have merged, rebased or squashed any of it by hand.

export interface MergeStatePorts {
  disk: Pick<Disk, 'exists' | 'readTextIfThere'>;
  history: History;
}

export interface VerifiedCommit {
  id: string;
  taskId: string;
  /** The line of its message that names the run and the task. */
  trailer: string;
  /** It is an update that git made by itself, so it holds no work. */
  isOnlyMerge?: boolean;
}

const isOnlyMerge = ({ update, attempts }: TaskRecord): boolean =>
  update?.conflicts.length === 0 && attempts.at(-1)?.evidence?.fileCount === 0;

export const verifiedCommits = (state: RunState): VerifiedCommit[] =>
  allRecords(state).flatMap((task) => [
    ...(task.commit
      ? [{ id: task.commit, taskId: task.id, trailer: trailerOf(state, task), isOnlyMerge: isOnlyMerge(task) }]
      : []),
    ...(task.undone?.commit ? [{ id: task.undone.commit, taskId: task.id, trailer: undoTrailerOf(state, task) }] : []),
  ]);

export const commitIds = (commits: VerifiedCommit[]): string[] => commits.map(({ id }) => id);

/** Whether the user has taken all of a run's work, or has thrown it away by deleting both its branch and its folder. */
export async function isMergedOrDropped(ports: MergeStatePorts, project: Project, state: RunState): Promise<boolean> {
  const { disk, history } = ports;
  const worktree = state.started?.worktree;
  if (!worktree || !disk.exists(worktree.repository)) return false;
  if (!disk.exists(worktree.path) && (await history.tipOf(worktree.repository, worktree.branch)) === null) return true;
  return (await whatIsUnmerged(ports, { project, worktree, state })) === 'nothing';
}

/** Also if the user merged it with git, which the log cannot know. */
export async function isMerged(ports: MergeStatePorts, given: Project, state: RunState): Promise<boolean> {
  const worktree = state.started?.worktree;
  if (state.merged || !worktree || verifiedCommits(state).length === 0) return state.merged;
  if (!ports.history.isRepository(worktree.repository)) return false;
  return (await whatIsUnmerged(ports, { project: withChecklistOf(given, state), worktree, state })) === 'nothing';
}

/** What `merge` has still to bring. */
export async function whatIsUnmerged(
  { disk, history }: MergeStatePorts,
  run: Omit<WorktreeRun, 'paths'>,
): Promise<'commits' | 'ticks' | 'nothing'> {
  if ((await unmergedCommits(history, run)).length > 0) return 'commits';
  const { project, state } = run;
  const users = state.merged ? null : disk.readTextIfThere(project.tasksFile);
  return users !== null && withTicksOfRun(project, users, state) !== users ? 'ticks' : 'nothing';
}

export async function unmergedCommits(
  history: History,
  { project, worktree, state }: Omit<WorktreeRun, 'paths'>,
): Promise<VerifiedCommit[]> {
  const revision = await baseRevision(history, worktree);
  return commitsMissingFrom(history, project, worktree.repository, revision, verifiedCommits(state));
}

/** The branch that the run started from. If that was renamed or deleted, what is checked out stands for it. */
export const baseRevision = async (history: History, { repository, base }: Worktree): Promise<string> =>
  (await history.tipOf(repository, base)) ?? 'HEAD';

/** Those of `commits` whose work `revision` lacks. It may have one as it is, rebased or picked with its trailer, or squashed. */
export async function commitsMissingFrom(
  history: History,
  project: Project,
  repository: string,
  revision: string,
  commits: VerifiedCommit[],
): Promise<VerifiedCommit[]> {
  const target = await history.commitOf(repository, revision);
  if (target === null || commits.length === 0) return commits;
  const lost = await history.lostAmong(repository, commitIds(commits));
  const present = commitIds(commits).filter((id) => !lost.includes(id));
  const beyond = new Set([...lost, ...(await history.commitsBeyond(repository, target, present))]);
  const notAncestors = commits.filter((commit) => beyond.has(commit.id) && !commit.isOnlyMerge);
  if (notAncestors.length === 0) return [];

  const trailers = await history.trailersIn(repository, target);
  const missing = notAncestors.filter(({ trailer }) => !trailers.has(trailer));
  if (missing.some(({ id }) => lost.includes(id))) return missing;
  for (const newest of await history.newestOf(repository, commitIds(missing))) {
    if (!(await hasChangesOf(history, project, repository, target, newest))) return missing;
  }
  return [];
}

/**
 * Whether each file that `commit` has changed since the two parted is the same in `target`. The checklist is left out,
 * since its marks travel apart from the work.
 */
export async function hasChangesOf(
  history: History,
  { tasksFile }: Project,
  repository: string,
  target: string,
  commit: string,
): Promise<boolean> {
  if (await history.isAncestor(repository, commit, target)) return true;
  const fork = await history.mergeBase(repository, target, commit);
  if (fork === null) return false;
  const checklist = relativeInside(repository, tasksFile);
  const changed = (await history.changesBetween(repository, fork, commit)).filter(({ path }) => path !== checklist);
  const differing = new Set((await history.changesBetween(repository, target, commit)).map(({ path }) => path));
  // Commits that hold nothing but ticks leave no trace by which they could be known.
  return changed.length > 0 && changed.every(({ path }) => !differing.has(path));
}
