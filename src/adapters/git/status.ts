// Questions about the user's repository. They are off the path between sessions, so they go through simple-git.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../engine/errors.ts';
import { locateRepository } from './locate.ts';
import { splitNul } from './plumbing.ts';
import { userGit } from './user-git.ts';

export async function assertIdentity(top: string): Promise<void> {
  const [email, author, committer] = await Promise.all([
    userGit(top).ask(['config', 'user.email']),
    userGit(top).ask(['var', 'GIT_AUTHOR_IDENT']),
    userGit(top).ask(['var', 'GIT_COMMITTER_IDENT']),
  ]);
  const { EMAIL, GIT_AUTHOR_EMAIL, GIT_COMMITTER_EMAIL } = process.env;
  // Without one of these, git would make an address up from the machine's name.
  const hasEmail = email || EMAIL || (GIT_AUTHOR_EMAIL && GIT_COMMITTER_EMAIL);
  if (hasEmail && author !== null && committer !== null) return;
  throw new UserError(
    'Git has no identity to commit with. Set one: git config user.name "Your Name", and git config user.email you@example.com',
  );
}

/** The tree that HEAD has at `prefix`; the empty tree if there is none. */
export async function committedTree(folder: string, prefix: string): Promise<string> {
  const git = userGit(folder);
  const tree = await git.ask(['rev-parse', '--verify', `HEAD:${prefix}`]);
  return tree ?? (await git.run(['hash-object', '-t', 'tree', '/dev/null'])).trim();
}

/** Uncommitted paths under `folder`, relative to it. A submodule stands for what is uncommitted inside it. */
export async function dirtyIn(folder: string, prefix: string): Promise<string[]> {
  const status = await userGit(folder).bytes([
    'status',
    '--porcelain',
    '-z',
    '--untracked-files=all',
    '--no-renames',
    '--',
    '.',
  ]);
  const dirty: string[] = [];
  for (const path of splitNul(status).map((entry) => entry.slice(3 + prefix.length).replace(/\/$/, ''))) {
    const inner = existsSync(join(folder, path, '.git')) ? await dirtyIn(join(folder, path), '') : [];
    dirty.push(...(inner.length > 0 ? inner.map((name) => `${path}/${name}`) : [path]));
  }
  return dirty;
}

/** Those of `paths` whose staged version is neither committed nor on disk. None outside a repository. */
export async function stagedAmong(folder: string, paths: string[]): Promise<string[]> {
  const location = await locateRepository(folder);
  if (!location) return [];
  const status = await userGit(folder).bytes([
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=no',
    '--',
    '.',
  ]);
  const entries = splitNul(status).filter((entry) => /^[AMT][^ ]|^D/.test(entry));
  const staged = new Set(entries.map((entry) => entry.slice(3 + location.prefix.length)));
  return paths.filter((path) => staged.has(path));
}
