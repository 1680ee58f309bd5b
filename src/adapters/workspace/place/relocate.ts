import { constants, type Dirent, existsSync, lstatSync, mkdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { copyFile, lstat, mkdir, readdir, readFile, readlink, symlink, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { codeOf } from '../../../engine/errors.ts';
import { allEnded } from '../../../engine/steps.ts';
import { escapeRegExp } from '../../../engine/text/clean.ts';
import { relativeInside } from '../../../engine/text/paths.ts';
import { anyOf } from '../../../engine/text/patterns.ts';
import { isWindows, renamePatiently } from '../../process/platform.ts';
import { removeFolder } from '../../store/folders.ts';

// Copies files from one checkout to another, so that their links and paths lead into the new one.

/** A folder, and what stands for it in a place. */
export interface Move {
  from: string;
  to: string;
  /** Set if only the entries of these names are in `to`. */
  names?: ReadonlySet<string>;
}

export interface Relocation {
  /** The first that holds a path decides. */
  moves: Move[];
  /** Where a copy lies until it is whole, so that a kill leaves no half of one. */
  scratch: string;
  /** Packages are linked and not copied. That suits a place in which nothing is ever installed. */
  sharesPackages: boolean;
  /** Whether a file or folder, by its old path, is to stay behind. */
  isWithheld?(path: string): boolean;
}

/** The small files in which package managers write absolute paths. */
const HOLDS_PATHS = anyOf(
  /\/(\.bin|bin|Scripts)\/[^/]+$/,
  /\/node_modules\/\.(modules\.yaml|pnpm-workspace-state[^/]*)$/,
  /\/site-packages\/([^/]+\.(pth|egg-link)|_[^/]*\.py|[^/]+\.dist-info\/direct_url\.json)$/,
);
const MAX_REWRITTEN_BYTES = 256 * 1024;
/** The folders on the way to those files, and to the links of a workspace's own packages. */
const HOLDS_PACKAGES = /^(@[^/]+|\.bin|bin|Scripts|[lL]ib(64)?(\/(python|pypy)[^/]*)?(\/site-packages)?)$/;
const CACHE = /\/(node_modules\/\.(cache|vite|vite-temp|tmp)|site-packages\/__pycache__)$/;

/** Null if no move holds it. */
export function movedPath(path: string, moves: Move[]): string | null {
  for (const { from, to, names } of moves) {
    const inner = relativeInside(from, path);
    if (inner !== null && (inner === '' || !names || names.has(inner.split('/')[0] ?? ''))) return join(to, inner);
  }
  return null;
}

/** `text` with each absolute path in it moved, if `isWanted` says so of the new path. */
export function movedText(text: string, moves: Move[], isWanted: (path: string) => boolean = () => true): string {
  const folders = moves.filter(({ from }) => text.includes(from)).map(({ from }) => escapeRegExp(from));
  if (folders.length === 0) return text;
  const paths = new RegExp(`(?<![\\w.-])(?:${folders.join('|')})(?:[\\\\/][^\\s:;,"']*|(?![^\\s:;,"']))`, 'g');
  return text.replace(paths, (path) => {
    const moved = movedPath(path, moves);
    if (moved === null || !isWanted(moved)) return path;
    return /[\\/]$/.test(path) ? moved + sep : moved;
  });
}

/** Copies what `to` lacks of the file or folder `from`, by reflink where the file system can. */
export async function relocate(from: string, to: string, relocation: Relocation): Promise<void> {
  const stats = lstatSync(from, { throwIfNoEntry: false });
  const present = lstatSync(to, { throwIfNoEntry: false });
  if (stats?.isDirectory() && present?.isDirectory()) {
    for (const name of await readdir(from)) await relocate(join(from, name), join(to, name), relocation);
  }
  if (!stats || present) return;
  const { scratch } = relocation;
  removeFolder(scratch);
  const moves = [{ from, to }, ...relocation.moves];
  await copyEntry({ ...relocation, moves, from, to }, '', stats);
  if (!lstatSync(scratch, { throwIfNoEntry: false })) return;
  mkdirSync(dirname(to), { recursive: true });
  renamePatiently(scratch, to);
}

/** For a folder that a package manager fills. It comes whole or not at all, and as a copy even if `from` is a link. */
export async function relocatePackages(from: string, to: string, relocation: Relocation): Promise<void> {
  if (!existsSync(from) || lstatSync(to, { throwIfNoEntry: false })) return;
  await relocate(realpathSync(from), to, { ...relocation, moves: [{ from, to }, ...relocation.moves] });
}

type Job = Relocation & { from: string; to: string };

/** `inner` is its path in the job's folder. */
async function copyEntry(job: Job, inner: string, kind: Dirent | Stats): Promise<void> {
  const from = join(job.from, inner);
  const made = join(job.scratch, inner);
  const name = join(job.to, inner).replaceAll(sep, '/');
  if (job.isWithheld?.(from)) return;
  try {
    if (kind.isSymbolicLink()) await copyLink(job, inner);
    else if (kind.isFile()) await (HOLDS_PATHS.test(name) ? copyWithPathsMoved : clone)(from, made, job.moves);
    else if (!kind.isDirectory() || CACHE.test(name)) return;
    else if (job.sharesPackages && inner !== '' && !HOLDS_PACKAGES.test(inner)) await symlink(from, made, 'junction');
    else {
      await mkdir(made, { mode: (await lstat(from)).mode | 0o700 });
      const entries = await readdir(from, { withFileTypes: true });
      const copy = (entry: Dirent) => copyEntry(job, inner === '' ? entry.name : `${inner}/${entry.name}`, entry);
      await allEnded(entries.map(copy));
    }
  } catch (error) {
    // The user goes on working meanwhile.
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}

async function copyLink(job: Job, inner: string): Promise<void> {
  const from = join(job.from, inner);
  const made = join(job.scratch, inner);
  const written = await readlink(from);
  const target = resolve(dirname(from), written);
  const moved = movedPath(target, job.moves);
  const isFolder = isWindows && statSync(from, { throwIfNoEntry: false })?.isDirectory();
  // Windows lets only some users make other links than junctions.
  if (isWindows) return isFolder ? symlink(moved ?? target, made, 'junction') : clone(from, made);
  const isRelative = moved !== null && !isAbsolute(written);
  return symlink(isRelative ? relative(dirname(join(job.to, inner)), moved) || '.' : (moved ?? target), made);
}

async function clone(from: string, to: string): Promise<void> {
  await copyFile(from, to, constants.COPYFILE_FICLONE);
  // Python's .pyc files note the time of their source, and a build takes output that is newer than its source for fresh.
  if (from.includes('node_modules')) return;
  const { atime, mtime } = await lstat(from);
  await utimes(to, atime, mtime);
}

async function copyWithPathsMoved(from: string, to: string, moves: Move[]): Promise<void> {
  const { size, mode } = await lstat(from);
  const text = size > MAX_REWRITTEN_BYTES ? '' : await readFile(from, 'utf8');
  const moved = basename(from) === 'direct_url.json' ? withUrlMoved(text, moves) : movedText(text, moves);
  // On Windows, a launcher with the old path compiled in is left out, since it would start the other checkout's Python.
  if (moved !== text && from.endsWith('.exe')) return;
  await (moved === text || text.includes('\0') ? clone(from, to) : writeFile(to, moved, { mode }));
}

const withUrlMoved = (text: string, moves: Move[]): string =>
  text.replace(/file:\/\/[^"]+/, (url) => {
    const move = moves.find(({ from }) => `${url}/`.startsWith(`${pathToFileURL(from).href}/`));
    return move ? pathToFileURL(move.to).href + url.slice(pathToFileURL(move.from).href.length) : url;
  });
