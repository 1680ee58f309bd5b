import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { messageOf, UserError } from '../../engine/errors.ts';
import type { CommitRequest, Repository } from '../../engine/integrate/ports.ts';
import { type Change, pathsOf } from '../../engine/verify/changes.ts';
import { relativeInside } from '../store/inside.ts';
import { CommitRefused, commitOnce, findCommit, type Staging } from './commit.ts';
import type { Location } from './locate.ts';
import { GitFailure, git, splitNul } from './plumbing.ts';
import type { Shadow } from './shadow.ts';
import { mergeThreeWay } from './undo.ts';
import { userGit } from './user-git.ts';

/** `--commit`: one commit for each verified task, with that task's files and its tick. */
export class UserRepository implements Repository {
  constructor(
    private readonly location: Location,
    private readonly shadow: Shadow,
    private readonly checklist: string,
    private readonly allowDirty: boolean,
  ) {}

  async assertCanCommit(): Promise<void> {
    await assertIdentity(this.location.top);
    const gitFolder = (await userGit(this.location.top).ask(['rev-parse', '--absolute-git-dir'])) ?? '';
    const busy = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'].find((name) =>
      existsSync(join(gitFolder, name)),
    );
    if (busy)
      throw new UserError(
        `--commit cannot start in the middle of a merge or rebase (git has ${busy}). Finish or abort it first.`,
      );
  }

  async dirtyPaths(): Promise<string[]> {
    const { workspace } = this.shadow;
    const dirty = await dirtyIn(workspace, this.location.prefix);
    return dirty.filter((path) => path !== relativeInside(workspace, realpathSync(this.checklist)));
  }

  async has(trailer: string): Promise<boolean> {
    return (await findCommit(this.location.top, trailer)) !== null;
  }

  async commit({ subject, body, trailer, changes, signal }: CommitRequest): ReturnType<Repository['commit']> {
    const { top } = this.location;
    const stagings = new Map<string, Staging>();
    const stagingFor = (file: string): [Staging, string] => {
      const owner = this.ownerOf(file);
      const staging = stagings.get(owner) ?? { top: owner, paths: [], merged: new Map() };
      stagings.set(owner, staging);
      return [staging, relative(owner, file).replaceAll(sep, '/')];
    };
    stagingFor(join(top, 'any'));
    try {
      for (const change of changes) {
        for (const name of pathsOf([change])) {
          const [staging, path] = stagingFor(join(this.shadow.workspace, name));
          const merged =
            this.allowDirty && name === change.path ? await this.withoutUserEdits(staging.top, path, change) : null;
          if (merged) staging.merged.set(path, merged);
          else staging.paths.push(path);
        }
      }
      const checklist = realpathSync(this.checklist);
      if (relativeInside(top, checklist) !== null) {
        const [staging, path] = stagingFor(checklist);
        staging.paths.push(path);
      }
      // A submodule is committed first, and then its new commit is one of the files of the repository around it.
      for (;;) {
        const [owner = top] = [...stagings.keys()].sort((one, other) => other.length - one.length);
        const [staging] = stagingFor(join(owner, 'any'));
        const commit = await commitOnce(staging, `${subject}\n\n${body}\n\n${trailer}\n`, trailer, signal);
        if (owner === top) return { commit };
        stagings.delete(owner);
        const [outer, path] = stagingFor(owner);
        if (await userGit(outer.top).ask(['ls-files', '--', `:(literal)${path}`])) outer.paths.push(path);
      }
    } catch (error) {
      return { refused: messageOf(error), byHook: error instanceof CommitRefused && error.byHook };
    }
  }

  private ownerOf(file: string): string {
    const folder = dirname(file);
    return folder === this.location.top || folder === dirname(folder) || existsSync(join(folder, '.git'))
      ? folder
      : this.ownerOf(folder);
  }

  /** If the file had uncommitted edits before the task: its committed content with the task's change alone. */
  private async withoutUserEdits(top: string, path: string, change: Change): Promise<Buffer | null> {
    if (change.kind !== 'modified') return null;
    const [before, after] = [await this.shadow.blob(change.before), await this.shadow.blob(change.after)];
    // Read as bytes, which simple-git cannot do.
    const committed = await git(['cat-file', '--filters', `HEAD:${path}`], { cwd: top }).catch((error: unknown) =>
      error instanceof GitFailure ? Buffer.alloc(0) : Promise.reject(error),
    );
    if (!before || !after || committed.equals(before)) return null;
    const merged = await mergeThreeWay(committed, before, after);
    if (merged) return merged;
    throw new Error(
      `the task's change to ${path} cannot be told apart from your uncommitted edits to it. Commit that file yourself`,
    );
  }
}

export async function assertIdentity(top: string): Promise<void> {
  for (const who of ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT']) {
    const isSet = await userGit(top).ask(['config', 'user.email']);
    const hasEmail = isSet || process.env.EMAIL || process.env[who.replace('IDENT', 'EMAIL')];
    if (hasEmail && (await userGit(top).ask(['var', who])) !== null) continue;
    throw new UserError(
      'Git has no identity to commit with. Set one: git config user.name "Your Name", and git config user.email you@example.com',
    );
  }
}

/** The tree that HEAD has at `prefix`; the empty tree if there is none. */
export async function committedTree(folder: string, prefix: string): Promise<string> {
  const git = userGit(folder);
  const tree = await git.ask(['rev-parse', '--verify', `HEAD:${prefix}`]);
  return tree ?? (await git.run(['hash-object', '-t', 'tree', '/dev/null'])).trim();
}

/** Uncommitted paths under `folder`, relative to it. A submodule stands for what is uncommitted inside it. */
export async function dirtyIn(folder: string, prefix: string): Promise<string[]> {
  const status = await userGit(folder).run([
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
