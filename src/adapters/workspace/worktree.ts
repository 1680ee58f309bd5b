import { cpSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf, UserError } from '../../engine/errors.ts';
import type { Worktree } from '../../engine/log/events.ts';
import type { Location } from '../git/locate.ts';
import { assertIdentity } from '../git/repository.ts';
import { userGit } from '../git/user-git.ts';
import { relativeInside } from '../store/inside.ts';
import { readIfThere } from '../store/text-file.ts';

/** Names a run's branch and folder. Nothing is made yet, so that the log can know of them first. */
export async function planWorktree({ top }: Location, runId: string): Promise<Worktree> {
  const git = userGit(top);
  if ((await git.ask(['rev-parse', '--verify', 'HEAD'])) === null) {
    throw new UserError(
      '--worktree needs a commit to branch from, and this repository has none. Make one, or use --commit.',
    );
  }
  const base = await git.ask(['symbolic-ref', '--short', 'HEAD']);
  if (base === null)
    throw new UserError('--worktree needs a branch to merge into later, and HEAD is detached. Switch to a branch.');
  await assertIdentity(top);
  const home = join(process.env.XDG_STATE_HOME ?? join(homedir(), '.local', 'state'), 'agy-runner', 'worktrees');
  mkdirSync(home, { recursive: true, mode: 0o700 });
  return {
    path: join(realpathSync(home), `${basename(top)}-${runId}`),
    branch: `agy-runner/${runId}`,
    base,
    repository: top,
  };
}

/** Makes the worktree unless it is there, and gives it the files in `copies` (paths in the user's checkout) that it lacks. */
export async function ensureWorktree({ path, branch, base, repository }: Worktree, copies: string[]): Promise<void> {
  const git = userGit(repository);
  try {
    if (!existsSync(join(path, '.git'))) {
      await git.ask(['worktree', 'remove', '--force', path]);
      await git.run([
        'worktree',
        'add',
        ...((await tipOf(repository, branch)) ? [path, branch] : ['--no-track', '-b', branch, path, base]),
      ]);
      // Only submodules that the user has checked out, and from their checkout: no network is needed.
      for (const inner of await submodulesOf(repository)) {
        const commit = (await userGit(path).run(['rev-parse', `HEAD:${inner}`])).trim();
        await userGit(join(repository, inner)).run([
          'worktree',
          'add',
          '--force',
          '--detach',
          join(path, inner),
          commit,
        ]);
      }
    }
  } catch (error) {
    throw new UserError(`The worktree ${path} could not be made: ${messageOf(error)}`);
  }
  for (const source of copies) {
    const name = relativeInside(repository, source);
    if (name === null || !existsSync(source))
      throw new UserError(
        `git.copyFiles names ${source}, which is not in the repository's folder. Correct the setting.`,
      );
    cpSync(source, join(path, name), { recursive: true, force: false });
  }
}

const submodulesOf = async (repository: string): Promise<string[]> =>
  (await userGit(repository).ask(['submodule', '--quiet', 'foreach', 'echo "$sm_path"']))
    ?.split('\n')
    .filter(Boolean) ?? [];

const tipOf = (repository: string, branch: string): Promise<string | null> =>
  userGit(repository).ask(['rev-parse', '--verify', `refs/heads/${branch}`]);

/** Whether the base branch holds all of the run's commits. */
export async function isMerged({ repository, branch, base }: Worktree): Promise<boolean> {
  const tip = await tipOf(repository, branch);
  return tip === null || (await userGit(repository).ask(['rev-list', '--count', `refs/heads/${base}..${tip}`])) === '0';
}

/**
 * Fast-forwards the base branch, or says what to type. `checklist` is the user's, given only if it is as the run found
 * it: it may be uncommitted, and git would then refuse to bring the ticks in over it.
 */
export async function fastForward({ repository, branch, base }: Worktree, checklist: string | null): Promise<string> {
  const git = userGit(repository);
  const tip = await tipOf(repository, branch);
  if (tip === null) throw new UserError(`The run's branch ${branch} no longer exists.`);
  if ((await git.ask(['symbolic-ref', '--short', 'HEAD'])) !== base) {
    throw new UserError(
      `The run branched from ${base}, which is not checked out. Type: git switch ${base}, and then agy-runner merge`,
    );
  }
  if ((await git.ask(['rev-list', '--count', `${tip}..HEAD`])) !== '0') {
    throw new UserError(
      `${base} has new commits, so it cannot be fast-forwarded. To merge them yourself, type: git merge ${branch}`,
    );
  }
  const name = checklist && relativeInside(repository, checklist);
  const theirs = name ? await git.run(['cat-file', '--filters', `${tip}:${name}`]).catch(() => null) : null;
  const ours = checklist && readIfThere(checklist);
  const staged = name ? await git.run(['ls-files', '-z', '--stage', '--', `:(literal)${name}`]) : '';
  if (checklist && name && theirs !== null) {
    writeFileSync(checklist, theirs);
    await git.run(['update-index', '--add', '--', name]);
  }
  try {
    await git.run(['merge', '--ff-only', '--no-autostash', tip]);
    return tip;
  } catch (error) {
    if (checklist && name && theirs !== null) {
      writeFileSync(checklist, ours ?? '');
      await (staged
        ? git.run(['update-index', '-z', '--index-info'], staged)
        : git.run(['update-index', '--force-remove', '--', name]));
    }
    throw new UserError(`${messageOf(error)}\nCommit or move those changes, then type: git merge --ff-only ${branch}`);
  }
}

export async function removeWorktree({ repository, path, branch }: Worktree): Promise<void> {
  const git = userGit(repository);
  const hadFolder = existsSync(path);
  for (const inner of await submodulesOf(repository))
    await userGit(join(repository, inner)).ask(['worktree', 'remove', '--force', join(path, inner)]);
  // Twice, because git wants that for a worktree with submodules.
  const remove = ['worktree', 'remove', '--force', '--force', path];
  await (hadFolder ? git.run(remove) : git.ask(remove));
  if (await tipOf(repository, branch)) await git.run(['branch', '-D', branch]);
}
