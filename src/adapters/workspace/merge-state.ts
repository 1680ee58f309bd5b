import { existsSync } from 'node:fs';
import type { Project } from '../../engine/checklist/project.ts';
import type { Worktree } from '../../engine/log/events.ts';
import type { RunState } from '../../engine/log/state.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { isRepository, tipOf } from '../git/questions.ts';
import { lacksTicks } from './checklist-ticks.ts';
import { withChecklistOf } from './run-paths.ts';
import { commitsMissingFrom, type VerifiedCommit, verifiedCommits } from './verified-commits.ts';

/** What `merge` has still to bring of a worktree run. The user may have done any of it by hand. */
export type Unmerged = 'commits' | 'ticks' | 'nothing';

/** `project` has the run's own checklist. */
export async function whatIsUnmerged(project: Project, worktree: Worktree, state: RunState): Promise<Unmerged> {
  if ((await unmergedCommits(project, worktree, state)).length > 0) return 'commits';
  return !state.merged && lacksTicks(project, state) ? 'ticks' : 'nothing';
}

export async function unmergedCommits(
  project: Project,
  worktree: Worktree,
  state: RunState,
): Promise<VerifiedCommit[]> {
  const { repository } = worktree;
  const checklist = relativeInside(repository, project.tasksFile);
  return commitsMissingFrom(repository, await baseRevision(worktree), verifiedCommits(state), checklist);
}

/** The branch that the run started from. If that was renamed or deleted, what is checked out stands for it. */
export const baseRevision = async ({ repository, base }: Worktree): Promise<string> =>
  (await tipOf(repository, base)) ?? 'HEAD';

/** Whether the user has taken all of a run's work, or has thrown it away by deleting both its branch and its folder. */
export async function isMergedOrDropped(project: Project, state: RunState): Promise<boolean> {
  const worktree = state.started?.worktree;
  if (!worktree || !existsSync(worktree.repository)) return false;
  if (!existsSync(worktree.path) && (await tipOf(worktree.repository, worktree.branch)) === null) return true;
  return (await whatIsUnmerged(project, worktree, state)) === 'nothing';
}

/** Takes note, in `state` alone, of a merge that the user made with git and the log therefore lacks. */
export async function noteMergeByHand(given: Project, state: RunState): Promise<void> {
  const { started } = state;
  if (state.merged || !started?.worktree || verifiedCommits(state).length === 0) return;
  if (!isRepository(started.worktree.repository)) return;
  state.merged = (await whatIsUnmerged(withChecklistOf(given, state), started.worktree, state)) === 'nothing';
}
