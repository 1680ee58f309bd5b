// The log says which commits were verified. The run's branch does not: it can be moved, left or deleted.

import { trailerOf, undoTrailerOf } from '../../engine/land/commit-message.ts';
import { allRecords } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { git, NO } from '../git/git.ts';
import { changesBetween, commitOf, isAncestor } from '../git/questions.ts';

export interface VerifiedCommit {
  id: string;
  taskId: string;
  /** The line of its message that names the run and the task. */
  trailer: string;
}

export const verifiedCommits = (state: RunState): VerifiedCommit[] =>
  allRecords(state).flatMap((task) => [
    ...(task.commit ? [{ id: task.commit, taskId: task.id, trailer: trailerOf(state, task) }] : []),
    ...(task.undone?.commit ? [{ id: task.undone.commit, taskId: task.id, trailer: undoTrailerOf(state, task) }] : []),
  ]);

/** Those of `commits` that git no longer has. */
export async function lostCommits(repository: string, commits: VerifiedCommit[]): Promise<VerifiedCommit[]> {
  if (commits.length === 0) return [];
  const found = (await git(repository, ['cat-file', '--batch-check'], { input: linesOf(commits) })).text.split('\n');
  return commits.filter((_, index) => found[index]?.split(' ')[1] !== 'commit');
}

/** The newest of each line of history that the commits lie on. There is one, unless the branch was rewritten mid-run. */
export async function newestOf(repository: string, commits: VerifiedCommit[]): Promise<string[]> {
  const ids = [...new Set(commits.map(({ id }) => id))];
  return ids.length > 1 ? (await git(repository, ['merge-base', '--independent', ...ids])).text.split('\n') : ids;
}

/**
 * Those of `commits` whose work `revision` lacks. It may have one as it is, rebased or picked with its trailer, or
 * squashed. `checklist` is left out of the comparison, since its marks travel apart from the work.
 */
export async function commitsMissingFrom(
  repository: string,
  revision: string,
  commits: VerifiedCommit[],
  checklist: string | null,
): Promise<VerifiedCommit[]> {
  const target = await commitOf(repository, revision);
  if (target === null || commits.length === 0) return commits;
  const lost = await lostCommits(repository, commits);
  const present = commits.filter((commit) => !lost.includes(commit));
  const beyond = (await git(repository, ['rev-list', '--stdin'], { input: `^${target}\n${linesOf(present)}` })).text;
  const notAncestors = commits.filter((commit) => lost.includes(commit) || beyond.includes(commit.id));
  if (notAncestors.length === 0) return [];

  const trailers = await trailersIn(repository, target);
  const missing = notAncestors.filter(({ trailer }) => !trailers.has(trailer));
  if (missing.some((commit) => lost.includes(commit))) return missing;
  for (const newest of await newestOf(repository, missing)) {
    if (!(await hasChangesOf(repository, target, newest, checklist))) return missing;
  }
  return [];
}

/** Whether each file that `commit` has changed since the two parted is the same in `target`. */
export async function hasChangesOf(
  repository: string,
  target: string,
  commit: string,
  checklist: string | null,
): Promise<boolean> {
  if (await isAncestor(repository, commit, target)) return true;
  const fork = (await git(repository, ['merge-base', target, commit], { allow: [NO] })).text || null;
  if (fork === null) return false;
  const changed = (await changesBetween(repository, fork, commit)).filter(({ path }) => path !== checklist);
  const differing = new Set((await changesBetween(repository, target, commit)).map(({ path }) => path));
  // Commits that hold nothing but ticks leave no trace by which they could be known.
  return changed.length > 0 && changed.every(({ path }) => !differing.has(path));
}

async function trailersIn(repository: string, commit: string): Promise<Set<string>> {
  const args = ['rev-list', '--grep=^Agy-Runner-Task: ', '--format=%(trailers:only,unfold)', commit, '--'];
  return new Set((await git(repository, args)).text.split('\n'));
}

const linesOf = (commits: VerifiedCommit[]): string => commits.map(({ id }) => `${id}\n`).join('');
