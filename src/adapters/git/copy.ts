import { existsSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isAmong } from '../../engine/verify/globs.ts';
import { copyTree, namesIn, withTemporaryFolder } from '../store/folders.ts';
import { CACHE_FOLDERS, DEPENDENCY_FOLDERS, outputFolders } from './ignore-rules.ts';
import type { Shadow } from './shadow.ts';

/** A build in the copy writes these, so it gets its own. */
const REBUILT = new Set(['dist', 'out', 'build', 'lib', 'coverage', 'generated']);

/** Lends `use` a temporary copy of `tree`, with what git ignores linked in. */
export function inCopy<T>(
  shadow: Shadow,
  skipped: string[],
  tree: string,
  use: (root: string) => Promise<T>,
): Promise<T> {
  return withTemporaryFolder('replay', async (home) => {
    const root = join(home, basename(shadow.workspace) || 'workspace');
    mkdirSync(root);
    await shadow.run(['read-tree', tree], undefined, join(home, '.index'));
    await shadow.run(['checkout-index', '--all', `--prefix=${root}/`], undefined, join(home, '.index'));
    const ignored = (await shadow.run(['ls-files', '-z', '--others', '--directory'])).records;
    const left = new Set([...skipped, ...outputFolders(shadow.workspace, ignored)]);
    for (const path of ignored)
      if (!isAmong(path, left)) bringIn(join(shadow.workspace, path), join(root, path.replace(/\/$/, '')));
    linkHoistedModules(shadow.workspace, home);
    return use(root);
  });
}

function bringIn(source: string, target: string): void {
  const name = basename(target);
  const stats = statSync(source, { throwIfNoEntry: false });
  if (!stats || CACHE_FOLDERS.includes(name) || existsSync(target)) return;
  mkdirSync(dirname(target), { recursive: true });
  const isShared =
    stats.isDirectory() && (DEPENDENCY_FOLDERS.includes(name) || (!REBUILT.has(name) && namesIn(source).length > 0));
  if (isShared) symlinkSync(source, target, 'junction');
  else if (stats.isDirectory() || stats.isFile()) copyTree(source, target);
}

function linkHoistedModules(workspace: string, home: string): void {
  for (let folder = dirname(workspace); folder !== dirname(folder); folder = dirname(folder)) {
    if (!existsSync(join(folder, 'node_modules'))) continue;
    symlinkSync(join(folder, 'node_modules'), join(home, 'node_modules'), 'junction');
    return;
  }
}
