import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import { namesIn } from '../store/folders.ts';
import { chunked, joinNul, splitNul } from './plumbing.ts';
import { type UserGit, userGit } from './user-git.ts';

export interface Staging {
  /** The repository's top folder. Paths are relative to it. */
  top: string;
  /** Committed as they are in the working tree. */
  paths: string[];
  /** Files that also hold edits of the user's: the content to commit in their place. */
  merged: Map<string, Buffer>;
}

export class CommitRefused extends Error {
  constructor(
    message: string,
    readonly byHook: boolean,
  ) {
    super(message);
  }
}

export async function findCommit(top: string, trailer: string): Promise<string | null> {
  const found = await userGit(top).ask(['log', '-n', '200', '--format=%H %(trailers:separator=%x20)%x20']);
  return (
    found
      ?.split('\n')
      .find((line) => `${line} `.includes(` ${trailer} `))
      ?.split(' ')[0] ?? null
  );
}

/** Commits through an index of its own, so that whatever the user has staged stays staged and stays out. Safe to repeat. */
export async function commitOnce(
  staging: Staging,
  message: string,
  trailer: string,
  signal: AbortSignal,
): Promise<string> {
  const { top } = staging;
  const earlier = await findCommit(top, trailer);
  if (earlier !== null && earlier !== (await userGit(top).ask(['rev-parse', 'HEAD']))) return earlier;
  const folder = mkdtempSync(join(tmpdir(), 'agy-runner-commit-'));
  const index = { GIT_INDEX_FILE: join(folder, 'index') };
  const ours = userGit(top, index);
  try {
    const messageFile = join(folder, 'message');
    writeFileSync(messageFile, message);
    const commit = ['commit', '--allow-empty', '--cleanup=whitespace', '--file', messageFile];
    if (earlier === null) await commitWithHooks(userGit(top, index, signal), staging, commit);
    // A hook may have reformatted files without staging them.
    const tree = await stage(ours, { ...staging, merged: new Map() });
    if (tree !== (await ours.ask(['rev-parse', 'HEAD^{tree}'])))
      await ours.run(['commit', '--amend', '--no-edit', '--no-verify', '--allow-empty']);
    await updateUserIndex(userGit(top));
    return (await ours.run(['rev-parse', 'HEAD'])).trim();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function commitWithHooks(git: UserGit, staging: Staging, commit: string[]): Promise<void> {
  const staged = await stage(git, staging);
  try {
    await git.run(commit);
  } catch (error) {
    // Some hooks refuse because they have reformatted, and accept the result.
    const reformatted = (await stage(git, staging)) !== staged;
    const again = reformatted ? await git.run(commit).then(() => null, messageOf) : messageOf(error);
    if (again !== null) throw new CommitRefused(again, !/^fatal: /m.test(again) && (await hasHooks(git, staging.top)));
  }
}

async function hasHooks(git: UserGit, top: string): Promise<boolean> {
  const folder = resolve(top, (await git.ask(['rev-parse', '--git-path', 'hooks'])) ?? '');
  return namesIn(folder).some((name) => ['pre-commit', 'commit-msg', 'prepare-commit-msg'].includes(name));
}

/** Makes the index HEAD plus the task's files, and returns its tree. */
async function stage(git: UserGit, { top, paths, merged }: Staging): Promise<string> {
  const hasHead = (await git.ask(['rev-parse', '--verify', 'HEAD'])) !== null;
  await git.run(['read-tree', hasHead ? 'HEAD' : '--empty']);
  const ignored = new Set(
    paths.length > 0
      ? splitNul(
          await git.run(['check-ignore', '-z', '--stdin'], joinNul(paths.map((path) => `./${path}`))).catch(() => ''),
        )
      : [],
  );
  // Removals first, since a file may have taken a folder's place.
  const wanted = paths
    .filter((path) => !ignored.has(`./${path}`))
    .sort((one, other) => Number(existsSync(join(top, one))) - Number(existsSync(join(top, other))));
  if (wanted.length > 0)
    await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], joinNul(wanted));
  for (const [path, content] of merged) {
    const blob = (
      await git.run(
        content.length > 0 ? ['hash-object', '-w', '--stdin', `--path=${path}`] : ['hash-object', '-w', '/dev/null'],
        content,
      )
    ).trim();
    const mode = (await git.ask(['ls-files', '--stage', '--', `:(literal)${path}`]))?.slice(0, 6) || '100644';
    await git.run(['update-index', '--add', '--cacheinfo', `${mode},${blob},${path}`]);
  }
  return (await git.run(['write-tree'])).trim();
}

/** Moves the committed paths forward in the user's index, unless the user has staged a version of their own. */
async function updateUserIndex(git: UserGit): Promise<void> {
  const fields = splitNul(await git.run(['diff-tree', '-r', '-z', '--root', '--no-commit-id', '--no-renames', 'HEAD']));
  const entries = chunked(fields, 2).map(([info = '', path = '']) => {
    const [, mode, before = '', after] = info.split(' ');
    return { path, mode, before, after };
  });
  for (const some of chunked(entries, 200)) {
    const listed = splitNul(
      await git.run(['ls-files', '-z', '--stage', '--', ...some.map(({ path }) => `:(literal)${path}`)]),
    );
    const staged = new Map(listed.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ')[1]]));
    const behind = some.filter(({ path, before }) => (staged.get(path) ?? '0'.repeat(before.length)) === before);
    if (behind.length > 0)
      await git.run(
        ['update-index', '-z', '--index-info'],
        joinNul(behind.map(({ mode, after, path }) => `${mode} ${after}\t${path}`)),
      );
  }
  await git.ask(['update-index', '-q', '--refresh']);
}
