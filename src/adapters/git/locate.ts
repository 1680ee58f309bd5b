import { resolve } from 'node:path';
import { askGit } from './plumbing.ts';

export interface Location {
  top: string;
  /** The workspace's path from `top`, with a final slash; empty if they are the same. */
  prefix: string;
  /** Shared by all worktrees. */
  commonFolder: string;
  hooksFolder: string;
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
