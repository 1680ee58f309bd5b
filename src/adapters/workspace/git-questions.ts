// Questions to the user's repositories. Git says no with exit code 1. Any other failure is thrown and never taken for
// an answer, because what is asked here decides what may be overwritten or deleted.

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { byPath, type Entry, type PathChange, readChanges, readTreeListing, SUBMODULE_MODE } from '../git/entries.ts';
import { splitNul } from '../git/plumbing.ts';
import { UserGitError, userGit } from '../git/user-git.ts';

export interface ListedWorktree {
  path: string;
  /** Null if its branch has no commit. */
  head: string | null;
  branch: string | null;
  isLocked: boolean;
}

/** Null means no. */
export async function answer(folder: string, args: string[]): Promise<string | null> {
  try {
    return (await userGit(folder).run(args)).trim();
  } catch (error) {
    if (error instanceof UserGitError && error.exitCode === 1) return null;
    throw error;
  }
}

export const output = async (folder: string, args: string[], input?: string | Buffer): Promise<string> =>
  (await userGit(folder).run(args, input)).trim();

/** The records of a command that was given `-z`. Names that are not UTF-8 survive. */
export const records = async (folder: string, args: string[]): Promise<string[]> =>
  splitNul(await userGit(folder).bytes(args));

export const isRepository = (folder: string): boolean => existsSync(join(folder, '.git'));

export const commitOf = (folder: string, revision: string): Promise<string | null> =>
  answer(folder, ['rev-parse', '--quiet', '--verify', `${revision}^{commit}`]);

export const tipOf = (folder: string, branch: string): Promise<string | null> =>
  commitOf(folder, `refs/heads/${branch}`);

/** Null if HEAD is detached. */
export async function currentBranch(folder: string): Promise<string | null> {
  return (await answer(folder, ['symbolic-ref', '--quiet', 'HEAD']))?.replace('refs/heads/', '') ?? null;
}

export const isAncestor = async (folder: string, ancestor: string, descendant: string): Promise<boolean> =>
  ancestor === descendant || (await answer(folder, ['merge-base', '--is-ancestor', ancestor, descendant])) !== null;

/** The same for all the worktrees of one repository. */
export const commonFolderOf = async (folder: string): Promise<string> =>
  resolve(folder, await output(folder, ['rev-parse', '--git-common-dir']));

export async function entryAt(folder: string, commit: string, path: string): Promise<Entry | null> {
  const listing = await userGit(folder).bytes(['--literal-pathspecs', 'ls-tree', '-z', commit, '--', path]);
  return readTreeListing(listing).get(path) ?? null;
}

export async function changesBetween(folder: string, from: string, to: string): Promise<PathChange[]> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to];
  return readChanges(await userGit(folder).bytes(args)).flatMap(byPath);
}

/** The submodules that are checked out in a repository, as paths from its top. */
export async function submodulesOf(folder: string): Promise<string[]> {
  const staged = await records(folder, ['ls-files', '-z', '--stage']);
  const gitlinks = staged.filter((record) => record.startsWith(SUBMODULE_MODE));
  const paths = new Set(gitlinks.map((record) => record.slice(record.indexOf('\t') + 1)));
  return [...paths].filter((path) => isRepository(join(folder, path)));
}

export async function worktreesOf(folder: string): Promise<ListedWorktree[]> {
  const blocks = (await output(folder, ['worktree', 'list', '--porcelain'])).split('\n\n');
  return blocks.map((block) => ({
    path: resolve(/^worktree (.*)$/m.exec(block)?.[1] ?? ''),
    head: /^HEAD (?!0+$)(.*)$/m.exec(block)?.[1] ?? null,
    branch: /^branch refs\/heads\/(.*)$/m.exec(block)?.[1] ?? null,
    isLocked: /^locked\b/m.test(block),
  }));
}
