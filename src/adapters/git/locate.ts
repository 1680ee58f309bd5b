import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { GitError, UserError } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { readIfThere } from '../store/text-file.ts';
import { FATAL, git, NO } from './git.ts';

export interface Location {
  top: string;
  /** The workspace's path from `top`, with a final slash; empty if they are the same. */
  prefix: string;
  /** Shared by all worktrees. */
  commonFolder: string;
  hooksFolder: string;
  /** This worktree's own: it holds the index, and the marks of a merge or rebase. */
  gitFolder: string;
  /** `sha1` or `sha256`. */
  objectFormat: string;
}

export async function requireRepository(folder: string, needer: string): Promise<Location> {
  const location = await locateRepository(folder);
  if (!location) throw await whyNoRepository(folder, needer);
  return location;
}

/** `needer` is the flag, setting or command that cannot do without one. */
export async function whyNoRepository(folder: string, needer: string): Promise<UserError> {
  const refusal = await refusalOfRepository(folder);
  return new UserError(
    refusal === null
      ? `${needer} needs a git repository, and the workspace is not in one. Run "git init" there first.`
      : `${needer} needs the workspace's repository. ${refusal}`,
  );
}

/** Sentences on why git will not open the repository that holds `folder`. Null if it will, or if there is none. */
export async function refusalOfRepository(folder: string): Promise<string | null> {
  try {
    await git(folder, ['rev-parse', '--git-dir'], { env: { LC_ALL: 'C' } });
    return null;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (/not a git repository \(or any/.test(error.printed)) return null;
    const [command] = /git config --global --add safe\.directory .*/.exec(error.printed) ?? [];
    return command === undefined
      ? `Git cannot open the repository: ${oneLine(error.printed.replace(/^fatal: /, ''), 300)}`
      : `Git refuses the repository, because it belongs to another user. If you trust it, run: ${command}`;
  }
}

/** The repository that holds `folder`. Null if there is none, git refuses it, or it ignores that folder altogether. */
export async function locateRepository(folder: string): Promise<Location | null> {
  const questions = ['--show-toplevel', '--show-prefix', '--git-common-dir', '--git-dir', '--show-object-format'];
  const allow = [NO, FATAL];
  const answer = await git(folder, ['rev-parse', ...questions, '--git-path', 'hooks'], { allow });
  if (answer.exitCode !== 0) return null;
  const [top = '', prefix = '', common = '', own = '', objectFormat = '', hooks = ''] = answer.text.split('\n');
  if (prefix !== '' && (await git(folder, ['check-ignore', '-q', '.'], { allow })).exitCode === 0) return null;
  return {
    top: resolve(top),
    prefix,
    commonFolder: resolve(folder, common),
    hooksFolder: resolve(folder, hooks),
    gitFolder: resolve(folder, own),
    objectFormat,
  };
}

/** A repository that holds the home folder keeps its owner's settings, and is no project. */
export const holdsHome = (folder: string): boolean =>
  relativeInside(folder, existsSync(homedir()) ? realpathSync(homedir()) : homedir()) !== null;

/** Whether `git worktree add` has made `folder` for this repository. */
export function isWorktreeOf({ commonFolder }: Pick<Location, 'commonFolder'>, folder: string): boolean {
  const [, pointer] = /^gitdir: (.*?)\r?$/m.exec(readIfThere(join(folder, '.git')) ?? '') ?? [];
  const records = pointer === undefined ? null : dirname(resolve(folder, pointer));
  return (
    records !== null && existsSync(records) && realpathSync(records) === join(realpathSync(commonFolder), 'worktrees')
  );
}

/** The workspace's path in the trees of a new run. */
export const prefixOfTrees = (location: Location | null): string =>
  location && !holdsHome(location.top) ? location.prefix : '';
