// Readies a `git merge` for the user to type.

import { join } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { MergeByHand } from '../../engine/land/ports.ts';
import { untickedBranch, type WorktreeRun } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import type { PathChange } from '../git/entries.ts';
import { git, NO } from '../git/git.ts';
import { changesBetween, mergeBase, tipOf } from '../git/questions.ts';
import { withTemporaryFolder } from '../store/folders.ts';
import { planCheckout } from './fast-forward.ts';

export async function planMergeByHand(
  { project, worktree }: WorktreeRun,
  head: string,
  commit: string,
): Promise<MergeByHand> {
  const { repository } = worktree;
  const fork = await mergeBase(repository, head, commit);
  const ofRun = new Map((await changesBetween(repository, fork ?? head, commit)).map((each) => [each.path, each]));
  const changes = (await changesBetween(repository, head, commit)).filter(({ path }) => ofRun.has(path));
  const checklist = relativeInside(repository, project.tasksFile);
  const others = changes.filter(({ path }) => path !== checklist);
  const plan = await planCheckout(repository, commit, others, project.tasksFile);
  const staged = await git(repository, ['diff-index', '--cached', '--quiet', head, '--'], { allow: [NO] });
  return {
    // `git merge` overwrites an ignored file without a word, and refuses an untracked one even if it is the same.
    obstacles: [...plan.obstacles, ...plan.leftAlone.map(({ path }) => join(repository, path))],
    hasStaged: staged.exitCode === NO,
    async offer() {
      const ticks = changes.find(({ path }) => path === checklist);
      const mustLeaveOut = ticks && (await wouldStopMerge(project, repository, commit, ticks, ofRun.get(ticks.path)));
      return nameFor(worktree, mustLeaveOut ? await commitWithout(repository, commit, ticks) : commit);
    },
  };
}

/** Git stops at a checklist that is uncommitted, and often at one that both sides have changed. */
async function wouldStopMerge(
  { tasksFile }: Project,
  repository: string,
  commit: string,
  sinceHead: PathChange,
  sinceFork: PathChange | undefined,
): Promise<boolean> {
  if (sinceHead.before?.id !== sinceFork?.before?.id) return true;
  const { obstacles, leftAlone } = await planCheckout(repository, commit, [sinceHead], tasksFile);
  return obstacles.length > 0 || leftAlone.length > 0;
}

/** A commit on top of `commit` that takes one change back. */
async function commitWithout(repository: string, commit: string, { path, before, after }: PathChange): Promise<string> {
  return withTemporaryFolder('merge', async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    const entry = before ? `${before.mode} ${before.id}` : `0 ${after?.id}`;
    await git(repository, ['read-tree', commit], { env });
    await git(repository, ['update-index', '-z', '--index-info'], { env, input: `${entry}\t${path}\0` });
    const tree = (await git(repository, ['write-tree'], { env })).text;
    return (await git(repository, ['commit-tree', '-p', commit, tree], { input: `Leave ${path} out of the merge\n` }))
      .text;
  });
}

async function nameFor(worktree: Worktree, commit: string): Promise<string> {
  const { repository, branch } = worktree;
  if ((await tipOf(repository, branch)) === commit) return branch;
  await git(repository, ['branch', '--force', '--no-track', untickedBranch(worktree), commit]);
  return untickedBranch(worktree);
}
