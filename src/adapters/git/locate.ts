import { resolve } from 'node:path';
import { UserError } from '../../engine/errors.ts';
import { askGit } from './plumbing.ts';

export interface Location {
  top: string;
  /** The workspace's path from `top`, with a final slash; empty if they are the same. */
  prefix: string;
  /** Shared by all worktrees. */
  commonFolder: string;
  hooksFolder: string;
}

/** `needer` is the flag, setting or command that cannot do without one. */
export const notARepository = (needer: string): UserError =>
  new UserError(`${needer} needs a git repository, and the workspace is not in one. Run "git init" there first.`);

export async function requireRepository(folder: string, needer: string): Promise<Location> {
  const location = await locateRepository(folder);
  if (!location) throw notARepository(needer);
  return location;
}

/** The repository that holds `folder`. Null if there is none, or if it ignores that folder altogether. */
export async function locateRepository(folder: string): Promise<Location | null> {
  const answer = await askGit(
    ['rev-parse', '--show-toplevel', '--show-prefix', '--git-common-dir', '--git-path', 'hooks'],
    { cwd: folder },
  );
  if (answer === null) return null;
  const [top = '', prefix = '', common = '', hooks = ''] = answer.split('\n');
  if (prefix !== '' && (await askGit(['check-ignore', '-q', '.'], { cwd: folder })) !== null) return null;
  return { top: resolve(top), prefix, commonFolder: resolve(folder, common), hooksFolder: resolve(folder, hooks) };
}
