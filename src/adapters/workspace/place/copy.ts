import { existsSync, mkdirSync, statSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { isAmong } from '../../../engine/verify/globs.ts';
import { CACHE_FOLDERS, isPackageFolder, outputFolders } from '../../git/ignore-rules.ts';
import type { Shadow } from '../../git/shadow.ts';
import type { Environment } from '../../process/child.ts';
import { statsOf } from '../../store/file-entries.ts';
import { namesIn, removeFolder, withTemporaryFolder } from '../../store/folders.ts';
import { makePlace, type Place, type Site, scratchFolderOf } from './make-place.ts';
import { relocatePackages } from './relocate.ts';

/** A build in the copy writes these, so it gets its own. */
const REBUILT = new Set(['dist', 'out', 'build', 'lib', 'coverage', 'generated']);
/** Yarn's Plug'n'Play finds packages by paths from the project, so the copy needs an install of its own. */
const OF_YARN_INSTALL = /(^|\/)(\.pnp\.[^/]+|\.yarn(\/(unplugged|install-state\.gz))?)$/;

/** The workspace that is copied. */
export interface Original {
  shadow: Shadow;
  /** The runner's own folders in it. */
  skipped: string[];
  /** What its checks are started with. */
  environment: Environment;
  /** Gives the copy's `Site.ask`, which may write in these folders. */
  askIn(folders: string[]): Site['ask'];
}

/** Lends `use` a temporary copy of `tree`, with all that git ignores in the workspace. */
export function inCopy<T>(original: Original, tree: string, use: (copy: Place) => Promise<T>): Promise<T> {
  return withTemporaryFolder('replay', async (home) => use(await makeCopy(original, tree, home, 'checks')));
}

/** As `Checks.withProofCopy`. */
export function withProofCopy<T>(
  original: Original,
  use: (holding: (tree: string) => Promise<Place>) => Promise<T>,
): Promise<T> {
  return withTemporaryFolder('proof', (home) => {
    const root = rootOfCopy(home, original.shadow.workspace);
    const inCopy = original.shadow.over(root, indexOfCopy(home));
    let place: Place | undefined;
    return use(async (tree) => {
      if (place) await inCopy.run(['read-tree', '--reset', '-u', tree]);
      place ??= await makeCopy(original, tree, home, 'proof');
      // Tests that loaded the output of an earlier build would not see the change.
      const listed = (await inCopy.run(['ls-files', '-z', '--others', '--directory'])).records;
      const isKept = new Set(outputFolders(root, listed));
      for (const path of listed.filter((each) => isBuildOutput(each) && !isKept.has(each)))
        removeFolder(join(root, path));
      return place;
    });
  });
}

const isBuildOutput = (path: string): boolean => /(^|\/)(dist|out|build|lib)\/?$|\.tsbuildinfo$/.test(path);

export const rootOfCopy = (home: string, workspace: string): string => join(home, basename(workspace) || 'workspace');
export const indexOfCopy = (home: string): string => join(home, '.index');

/**
 * Checks `tree` out in a folder in `home`. Checks get links to the ignored folders. An agent, or the code that a proof
 * has broken, could delete the user's files through such a link, so they get copies of the small ones.
 */
export async function makeCopy(
  original: Original,
  tree: string,
  home: string,
  user: 'checks' | 'proof' | 'agent',
): Promise<Place> {
  const { shadow, skipped, environment } = original;
  const { workspace } = shadow;
  const root = rootOfCopy(home, workspace);
  mkdirSync(root);
  const inCopy = shadow.over(root, indexOfCopy(home));
  await inCopy.run(['read-tree', tree]);
  await inCopy.run(['checkout-index', '--all', '--index']);
  const tracked = (await inCopy.run(['ls-files', '-z'])).records;

  const listed = (await shadow.run(['ls-files', '-z', '--others', '--directory'])).records;
  const left = new Set([...skipped, ...outputFolders(workspace, listed)]);
  const ignored = listed
    .filter((path) => !isAmong(path, left) && posix.basename(path) !== '.antigravity')
    .map((path) => path.replace(/\/$/, ''));
  const yarnProjects = ignored.filter((path) => posix.basename(path) === '.pnp.cjs').map(posix.dirname);
  const untracked = ignored.filter(
    (path) => !CACHE_FOLDERS.includes(posix.basename(path)) && !(yarnProjects.length > 0 && OF_YARN_INSTALL.test(path)),
  );
  const others = untracked.filter((path) => !isPackageFolder(workspace, path));
  const shared = user === 'checks' ? others.filter((path) => isShared(join(workspace, path))) : [];
  const carried = others.filter((path) =>
    user === 'checks' ? !shared.includes(path) : isSmall(join(workspace, path)),
  );
  const site = { root, isTemporary: true, ask: original.askIn([home]) };
  const place = await makePlace({ root: workspace, environment, tracked, untracked, carried, shared }, site);
  await bringHoistedModules(workspace, root);
  for (const folder of user === 'agent' ? [] : yarnProjects)
    await site.ask(['yarn', 'install', '--no-immutable'], join(root, folder));
  return place;
}

const MAX_SMALL_ENTRIES = 500;
const MAX_SMALL_BYTES = 5 * 2 ** 20;

function isSmall(path: string): boolean {
  const entries = [path];
  let bytes = 0;
  for (const entry of entries) {
    const stats = statsOf(entry);
    bytes += stats?.isFile() ? stats.size : 0;
    for (const name of stats?.isDirectory() ? namesIn(entry) : []) entries.push(join(entry, name));
    if (bytes > MAX_SMALL_BYTES || entries.length > MAX_SMALL_ENTRIES) return false;
  }
  return true;
}

const isShared = (path: string): boolean =>
  Boolean(statSync(path, { throwIfNoEntry: false })?.isDirectory()) &&
  !REBUILT.has(basename(path)) &&
  namesIn(path).length > 0;

/** The workspace may be one package of a larger project. */
async function bringHoistedModules(workspace: string, root: string): Promise<void> {
  const relocation = { moves: [{ from: workspace, to: root }], scratch: scratchFolderOf(root), sharesPackages: true };
  for (let folder = dirname(workspace); folder !== dirname(folder); folder = dirname(folder)) {
    const modules = join(folder, 'node_modules');
    if (existsSync(modules)) return relocatePackages(modules, join(dirname(root), 'node_modules'), relocation);
  }
}
