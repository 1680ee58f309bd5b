import { existsSync, lstatSync, mkdirSync, realpathSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { valueAt } from '../../../engine/text/data.ts';
import { relativeInside } from '../../../engine/text/paths.ts';
import { parseToml } from '../../../engine/text/toml.ts';
import { isPackageFolder } from '../../git/ignore-rules.ts';
import type { Environment } from '../../process/child.ts';
import { BUILD_FOLDERS } from '../../sandbox/tool-folders.ts';
import { removeFolder } from '../../store/folders.ts';
import { readIfThere } from '../../store/text-file.ts';
import { activatePython, hideFromGit, providePython } from './python.ts';
import { type Move, movedPath, movedText, type Relocation, relocate, relocatePackages } from './relocate.ts';

/** The checkout that a place is made from. Paths are from its root. */
export interface Source {
  root: string;
  /** What programs there are started with. */
  environment: Environment;
  /** The files that the place has already. */
  tracked: string[];
  /** All else, in the outermost folders that hold nothing tracked. The dependencies among it come along. */
  untracked: string[];
  /** The other untracked files and folders that are to come. */
  carried: string[];
  /** Whether a file among those, by its absolute path, is to stay behind all the same. */
  isWithheld?(path: string): boolean;
  /** Folders that the place is only to have a link to. */
  shared: string[];
}

/** Where a place is to be. */
export interface Site {
  /** It holds the tracked files already. */
  root: string;
  /** Nothing will be installed there, so it can share the source's packages. */
  isTemporary: boolean;
  /** Runs a short command, and returns what it printed. Null if it failed. */
  ask(argv: string[], cwd: string): Promise<string | null>;
}

/** A folder other than the user's own checkout, in which agents or checks work: a worktree, a lane or a temporary copy. */
export interface Place {
  root: string;
  /** The root of the checkout that it was made from. */
  source: string;
  /** What a program that would get `environment` in the source gets here. */
  environmentOf(environment: Environment, program: 'session' | 'check', folder: string): Environment;
}

/** Holds what the source keeps outside its own folder, such as an environment. It is made when it is needed. */
export const cacheFolderOf = (root: string): string => `${root}.cache`;
export const scratchFolderOf = (root: string): string => `${root}.copying`;

/** Gives a checkout of a tree its ignored files, its dependencies and its environment. What it has already stays. */
export async function makePlace(source: Source, site: Site): Promise<Place> {
  const { root } = site;
  const cache = cacheFolderOf(root);
  const packages = source.untracked.filter((path) => isPackageFolder(source.root, path));
  const names = new Set([...source.tracked, ...packages, ...source.carried, ...source.shared].map(firstStepOf));
  const rootMove: Move = { from: source.root, to: root, names };
  const relocation: Relocation = {
    moves: [rootMove],
    scratch: scratchFolderOf(root),
    sharesPackages: site.isTemporary,
  };
  try {
    for (const path of packages) {
      // Composer's files name each other by their real folder, so no part of them can be shared.
      const sharesPackages = site.isTemporary && posix.basename(path) !== 'vendor';
      await relocatePackages(join(source.root, path), join(root, path), { ...relocation, sharesPackages });
      hideFromGit(join(root, path));
    }
    for (const path of source.shared) link(join(source.root, path), join(root, path));
    for (const path of source.carried.filter((each) => !packages.includes(each)))
      await carry(join(source.root, path), join(root, path), {
        ...relocation,
        sharesPackages: false,
        isWithheld: source.isWithheld,
      });
    const python = await providePython(source, { ...site, cache }, relocation, packages);
    const caches = ownBuildCaches(source, root, cache);
    const moves = [...python.moves, { from: source.root, to: root }];
    return {
      root,
      source: source.root,
      environmentOf: (environment, program, folder) =>
        activatePython({ ...withPathsMoved(environment, moves), ...caches }, python, program, folder),
    };
  } finally {
    removeFolder(relocation.scratch);
  }
}

const firstStepOf = (path: string): string => path.replace(/\/.*/s, '');

function link(from: string, to: string): void {
  if (existsSync(to)) return;
  mkdirSync(dirname(to), { recursive: true });
  symlinkSync(from, to, 'junction');
}

/** A link to a file of the source's that the place lacks comes as that file. */
function carry(from: string, to: string, relocation: Relocation): Promise<void> {
  const isLinkToFile =
    lstatSync(from, { throwIfNoEntry: false })?.isSymbolicLink() && statSync(from, { throwIfNoEntry: false })?.isFile();
  const twin = isLinkToFile ? movedPath(realpathSync(from), relocation.moves) : null;
  return relocate(twin === null || existsSync(twin) ? from : realpathSync(from), to, relocation);
}

/** These say where the user is, and not where the project is, even if the project holds the home folder. */
const NEVER_MOVED = /^(HOME|USERPROFILE|OLDPWD|TMPDIR|TEMP|TMP|(XDG|GIT|AGY_RUNNER)_.*)$/;

/** As when direnv has put a folder of the project on the PATH. */
function withPathsMoved(environment: Environment, moves: Move[]): Environment {
  const moved = ([name, value]: [string, string | undefined]) =>
    [name, value && !NEVER_MOVED.test(name) ? movedText(value, moves, existsSync) : value] as const;
  return Object.fromEntries(Object.entries(environment).map(moved));
}

const CARGO_SETTINGS = { 'target-dir': 'CARGO_TARGET_DIR', 'build-dir': 'CARGO_BUILD_BUILD_DIR' };

/** One lane's build would use another's server, which is ended with the session or the check that started it. */
const WITHOUT_BUILD_SERVERS = { MSBUILDDISABLENODEREUSE: '1', UseSharedCompilation: 'false' };

function ownBuildCaches({ environment, tracked }: Source, root: string, cache: string): Environment {
  const isShared = (path: string): boolean => relativeInside(root, path) === null;
  const inVariables = BUILD_FOLDERS.filter((name) => {
    const path = environment[name];
    return path && (isAbsolute(path) || isShared(resolve(root, path)));
  });
  const has = (name: RegExp): boolean => tracked.some((path) => name.test(path));
  const inSettings = (has(/(^|\/)Cargo\.toml$/) ? cargoFolders(root, environment) : []).flatMap((folder) => {
    const settings = parseToml(readIfThere(join(folder, 'config.toml')) ?? readIfThere(join(folder, 'config')) ?? '');
    return Object.entries(CARGO_SETTINGS).flatMap(([key, name]) => {
      const path = valueAt(settings, 'build', key);
      return typeof path === 'string' && isShared(resolve(dirname(folder), path.replace(/^\{cargo/, '/'))) ? name : [];
    });
  });
  // In a worktree, turbo uses the cache of the user's checkout.
  const shared = [...inVariables, ...inSettings, ...(has(/(^|\/)turbo\.jsonc?$/) ? ['TURBO_CACHE_DIR'] : [])];
  if (shared.length > 0) mkdirSync(cache, { recursive: true });
  const folders = Object.fromEntries(shared.map((name) => [name, join(cache, name.toLowerCase())]));
  return has(/\.(cs|fs|vb)proj$/) ? { ...folders, ...WITHOUT_BUILD_SERVERS } : folders;
}

/** Where Cargo looks for its settings. */
function cargoFolders(root: string, { CARGO_HOME, HOME }: Environment): string[] {
  const folders = [CARGO_HOME ?? join(HOME ?? homedir(), '.cargo')];
  for (let folder = root; basename(folder) !== ''; folder = dirname(folder)) folders.push(join(folder, '.cargo'));
  return folders;
}
