import { existsSync } from 'node:fs';
import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import type { Worktree } from '../../engine/log/events.ts';
import type { RunState } from '../../engine/log/state.ts';
import { currentBranch } from '../git/questions.ts';
import { readTextIfThere } from '../store/text-file.ts';
import { committedChecklist, isChecklistAsCopied } from './checklist-ticks.ts';
import { type RunPaths, withChecklistOf } from './run-paths.ts';
import { copyChecklistIn } from './worktree-checklist.ts';

export function hasUsersEdits(given: Project, paths: RunPaths, state: RunState): boolean {
  const project = withChecklistOf(given, state);
  if (!paths.worktree || isChecklistAsCopied(project, paths)) return false;
  // A switch of branches or a stash may take the user's file away, and a last task may move the copy to an archive.
  return existsSync(project.tasksFile) && existsSync(paths.tasksFile);
}

/** Brings the user's edits of their checklist to a worktree run that is under way. Returns what to tell them. */
export async function takeUsersEdits(given: Project, paths: RunPaths, state: RunState): Promise<string | null> {
  const project = withChecklistOf(given, state);
  const { worktree } = paths;
  if (!worktree || !hasUsersEdits(given, paths, state)) return null;
  if (await isOfAnotherBranch(project, worktree)) return null;
  try {
    return await copyChecklistIn(project, paths, state);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `The run goes on with its own copy of the checklist, because yours cannot be read: ${error.message}`;
  }
}

/** Then the file differs because git has replaced it, and the user has not edited it. */
async function isOfAnotherBranch(project: Project, { repository, base }: Worktree): Promise<boolean> {
  if ((await currentBranch(repository)) === base) return false;
  return (await committedChecklist(project, repository, 'HEAD')) === readTextIfThere(project.tasksFile);
}
