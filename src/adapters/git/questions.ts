import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { GitError, UserError } from '../../engine/errors.ts';
import { TASK_TRAILER } from '../../engine/land/commit-message.ts';
import type { History, ListedCommit } from '../../engine/land/ports.ts';
import type { Refs } from '../../engine/task/ports.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import type { Change } from '../../engine/verify/changes.ts';
import { decodeText } from '../store/text-file.ts';
import { byPath, type Entry, type PathChange, readChanges, readTreeListing, SUBMODULE_MODE } from './entries.ts';
import { type GitOutput, git, NO, readRepository } from './git.ts';
import { isWorktreeOf, type Location, locateRepository, prefixOfTrees, whyNoRepository } from './locate.ts';
import { pathFromRoot, pathFromWorkspace, rootOf } from './subfolder-snapshots.ts';

// Questions to the user's repositories. A failure is thrown and never taken for an answer, because what is asked here
// decides what may be overwritten or deleted.

const REGULAR_FILE_MODE_PREFIX = '100';
const STATUS = ['status', '--porcelain', '-z', '--no-renames'];

interface ListedWorktree {
  path: string;
  /** Null if its branch has no commit. */
  head: string | null;
  branch: string | null;
  isLocked: boolean;
}

export const isRepository = (folder: string): boolean => existsSync(join(folder, '.git'));

export async function commitOf(folder: string, revision: string): Promise<string | null> {
  return (
    (await git(folder, ['rev-parse', '--quiet', '--verify', `${revision}^{commit}`], { allow: [NO] })).text || null
  );
}

export const tipOf = (folder: string, branch: string): Promise<string | null> =>
  commitOf(folder, `refs/heads/${branch}`);

/** Null if HEAD is detached. */
export async function currentBranch(folder: string): Promise<string | null> {
  const { text } = await git(folder, ['symbolic-ref', '--quiet', 'HEAD'], { allow: [NO] });
  return text.replace('refs/heads/', '') || null;
}

export async function isAncestor(folder: string, ancestor: string, descendant: string): Promise<boolean> {
  if (ancestor === descendant) return true;
  return (await git(folder, ['merge-base', '--is-ancestor', ancestor, descendant], { allow: [NO] })).exitCode === 0;
}

/** The same for all the worktrees of one repository. */
export const commonFolderOf = async (folder: string): Promise<string> =>
  resolve(folder, (await git(folder, ['rev-parse', '--git-common-dir'])).text);

export async function entryAt(folder: string, commit: string, path: string): Promise<Entry | null> {
  const listing = await git(folder, ['--literal-pathspecs', 'ls-tree', '-z', commit, '--', path]);
  return readTreeListing(listing).get(path) ?? null;
}

export async function changesBetween(folder: string, from: string, to: string): Promise<PathChange[]> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to];
  return readChanges(await git(folder, args)).flatMap(byPath);
}

/** The submodules that are checked out in a repository, as paths from its top. */
export async function submodulesOf(folder: string): Promise<string[]> {
  const staged = (await git(folder, ['ls-files', '-z', '--stage'])).records;
  const gitlinks = staged.filter((record) => record.startsWith(SUBMODULE_MODE));
  const paths = new Set(gitlinks.map((record) => record.slice(record.indexOf('\t') + 1)));
  return [...paths].filter((path) => isRepository(join(folder, path)));
}

export async function worktreesOf(folder: string): Promise<ListedWorktree[]> {
  const blocks = (await git(folder, ['worktree', 'list', '--porcelain'])).text.split('\n\n');
  return blocks.map((block) => ({
    path: resolve(/^worktree (.*)$/m.exec(block)?.[1] ?? ''),
    head: /^HEAD (?!0+$)(.*)$/m.exec(block)?.[1] ?? null,
    branch: /^branch refs\/heads\/(.*)$/m.exec(block)?.[1] ?? null,
    isLocked: /^locked\b/m.test(block),
  }));
}

export async function assertIdentity(top: string): Promise<void> {
  const orNull = (error: unknown): null => {
    if (error instanceof GitError) return null;
    throw error;
  };
  const [email, author, committer] = await Promise.all([
    readRepository(top, async (repository) => (await repository.getConfig('user.email')).value),
    readRepository(top, (repository) => repository.raw('var', 'GIT_AUTHOR_IDENT')).catch(orNull),
    readRepository(top, (repository) => repository.raw('var', 'GIT_COMMITTER_IDENT')).catch(orNull),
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
export const committedTree = (folder: string, prefix: string): Promise<string> =>
  readRepository(folder, async (repository) => {
    const tree = await repository.revparse(['--quiet', '--verify', `HEAD:${prefix}`]);
    return tree || (await repository.raw('hash-object', '-t', 'tree', '/dev/null')).trim();
  });

/** Uncommitted paths under `folder`, relative to it. A submodule stands for what is uncommitted inside it. */
async function dirtyIn(folder: string, location: Pick<Location, 'prefix' | 'commonFolder'>): Promise<string[]> {
  const { records } = await git(folder, [...STATUS, '--untracked-files=all', '--', '.']);
  const dirty: string[] = [];
  for (const path of records.map((entry) => entry.slice(3 + location.prefix.length).replace(/\/$/, ''))) {
    const isNested = existsSync(join(folder, path, '.git'));
    if (isNested && isWorktreeOf(location, join(folder, path))) continue;
    const inner = isNested ? await dirtyIn(join(folder, path), { ...location, prefix: '' }) : [];
    dirty.push(...(inner.length > 0 ? inner.map((name) => `${path}/${name}`) : [path]));
  }
  return dirty;
}

/** The same for all that a workspace's trees hold, with paths from the workspace. */
export async function dirtyInTrees(workspace: string, prefix: string, location: Location): Promise<string[]> {
  const dirty = await dirtyIn(rootOf(workspace, prefix), prefix === '' ? location : { ...location, prefix: '' });
  return dirty.map((path) => pathFromWorkspace(prefix, path));
}

/** Those of `paths` whose staged version is neither committed nor on disk. None outside a repository. */
export async function stagedAmong(folder: string, paths: string[]): Promise<string[]> {
  const location = await locateRepository(folder);
  if (!location) return [];
  const { records } = await git(folder, [...STATUS, '--untracked-files=no']);
  const entries = records.filter((entry) => /^[AMT][^ ]|^D/.test(entry));
  const staged = new Set(entries.map((entry) => pathFromWorkspace(location.prefix, entry.slice(3))));
  return paths.filter((path) => staged.has(path));
}

async function mergeBase(folder: string, one: string, other: string): Promise<string | null> {
  return (await git(folder, ['merge-base', one, other], { allow: [NO] })).text || null;
}

const linesIn = ({ text }: GitOutput): string[] => (text === '' ? [] : text.split('\n'));

/** `revisions` are arguments of `git rev-list`. */
export async function listCommits(folder: string, revisions: string[]): Promise<ListedCommit[]> {
  const { bytes } = await git(folder, ['rev-list', '--format=%P%n%s', ...revisions, '--']);
  const entries = bytes.toString().matchAll(/commit (\w+)\n([\w ]*)\n([^\n]*)\n/g);
  return [...entries].map(([, id = '', parents = '', subject = '']) => ({
    id,
    parents: parents.split(' ').filter(Boolean),
    subject,
  }));
}

export const history: History = {
  isRepository,
  topOf: async (folder) => (await locateRepository(folder))?.top ?? null,
  whyNoRepository,
  prefixOfTrees: async (workspace) => prefixOfTrees(await locateRepository(workspace)),
  commitOf,
  tipOf,
  currentBranch,
  isAncestor,
  mergeBase,
  changesBetween,
  async lostAmong(folder, commits) {
    if (commits.length === 0) return [];
    const found = linesIn(await git(folder, ['cat-file', '--batch-check'], { input: `${commits.join('\n')}\n` }));
    return commits.filter((_, index) => found[index]?.split(' ')[1] !== 'commit');
  },
  async newestOf(folder, commits) {
    const ids = [...new Set(commits)];
    return ids.length > 1 ? linesIn(await git(folder, ['merge-base', '--independent', ...ids])) : ids;
  },
  async commitsBeyond(folder, excluded, tips) {
    return linesIn(await git(folder, ['rev-list', '--stdin'], { input: `${[`^${excluded}`, ...tips].join('\n')}\n` }));
  },
  async latestOn(folder, branch) {
    return linesIn(await git(folder, ['rev-list', '--first-parent', '-n200', `refs/heads/${branch}`]));
  },
  lineTo: (folder, tip, excluded) => listCommits(folder, ['--first-parent', '--reverse', tip, '--not', ...excluded]),
  async trailersIn(folder, commit) {
    const args = ['rev-list', `--grep=^${TASK_TRAILER}: `, '--format=%(trailers:only,unfold)', commit, '--'];
    return new Set(linesIn(await git(folder, args)));
  },
  bytesAt,
  async textAt(folder, commit, file) {
    const bytes = await bytesAt(folder, commit, file);
    return bytes && decodeText(bytes);
  },
};

async function bytesAt(folder: string, commit: string, file: string): Promise<Buffer | null> {
  const name = relativeInside(folder, file);
  const entry = name === null ? null : await entryAt(folder, commit, name);
  if (!entry?.mode.startsWith(REGULAR_FILE_MODE_PREFIX)) return null;
  return (await git(folder, ['cat-file', '--filters', `${commit}:${name}`])).bytes;
}

/** `%(HEAD)` is a star for the branch that is checked out here. */
const FORMAT = '%(HEAD) %(refname) %(objectname) %(if)%(worktreepath)%(then)checked-out%(end)';
/** The runner makes and moves these itself, in other runs too. */
const RUNNERS_BRANCHES = 'refs/heads/agy-runner/';

const STASH = 'refs/stash';

/** What has been stashed in another worktree since `earlier` is left out. */
export async function readRefs({ top }: Location, earlier?: Refs): Promise<Refs> {
  const args = ['for-each-ref', `--format=${FORMAT}`, 'refs/heads', 'refs/tags', STASH];
  const listed = (await git(top, args)).text;
  const refs: Refs = new Map();
  for (const [, star, name = '', id = '', checkedOut] of listed.matchAll(/^(.) (\S+) (\w+) (.*)$/gm)) {
    const isCurrent = star === '*';
    if (isCurrent) refs.set('HEAD', name);
    const isOthers = !isCurrent && (checkedOut !== '' || name.startsWith(RUNNERS_BRANCHES));
    refs.set(name, isOthers ? null : id);
  }
  if (earlier && refs.has(STASH) && refs.get(STASH) !== earlier.get(STASH)) {
    const entries = linesIn(await git(top, ['stash', 'list', '--format=%H %s']));
    const isOthers = (entry: string): boolean => refs.get(`refs/heads/${/ on (\S+):/i.exec(entry)?.[1]}`) === null;
    const [newest] =
      entries.find((entry) => entry.startsWith(`${earlier.get(STASH)} `) || !isOthers(entry))?.split(' ') ?? [];
    if (newest === undefined) refs.delete(STASH);
    else refs.set(STASH, newest);
  }
  if (refs.has('HEAD')) return refs;
  // It is a branch with no commit yet, or no branch at all.
  const branch = (await git(top, ['symbolic-ref', '--quiet', 'HEAD'], { allow: [NO] })).text;
  return refs.set('HEAD', branch || (await git(top, ['rev-parse', 'HEAD'])).text);
}

/** Those of a workspace's changed files that are not in the index, and whose earlier content git does not have. */
export async function untrackedAmong({ top, prefix }: Location, changes: Change[]): Promise<Change[]> {
  const input = changes.map(({ before }) => `${before}\n`).join('');
  const [index, objects] = await Promise.all([
    git(top, ['ls-files', '-z', '--recurse-submodules']),
    git(top, ['cat-file', '--batch-check'], { input }),
  ]);
  const tracked = new Set(index.records);
  const answers = linesIn(objects);
  return changes.filter(
    ({ path }, at) => !tracked.has(pathFromRoot(prefix, path)) && answers[at]?.endsWith(' missing'),
  );
}
