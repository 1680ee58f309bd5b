// Looks at, copies and deletes what is at a path: a file, a link or a folder, whatever bytes its name has.
import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { codeOf } from '../../engine/errors.ts';
import { decodeName, encodeName } from './file-names.ts';

/** A link is saved as a file that holds its target. A test runner would follow a real one, or stop if it leads nowhere. */
const SAVED_LINK = '.saved-link';

/** Outermost first. */
export function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' || parent === path ? [] : [...parentsOf(parent), parent];
}

/** What is at `path` itself, without following a link. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(encodeName(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

const childrenOf = (folder: string): string[] => readdirSync(encodeName(folder), 'buffer').map(decodeName);

export const isLink = (path: string): boolean => path.endsWith(SAVED_LINK) || Boolean(statsOf(path)?.isSymbolicLink());

/** Of a link, or of a saved one. Null for anything else. */
export function targetOfLink(path: string): Buffer | null {
  if (!statsOf(path) || !isLink(path)) return null;
  return path.endsWith(SAVED_LINK) ? readFileSync(encodeName(path)) : readlinkSync(encodeName(path), 'buffer');
}

/** What `saveEntry` has made for `target`. */
export const savedEntryAt = (target: string): string => (statsOf(target + SAVED_LINK) ? target + SAVED_LINK : target);

/** As `copyEntry`, for a place among the runner's own files. */
export const saveEntry = (source: string, target: string): void =>
  copyEntry(source, target, (leadsTo, path) => writeFileSync(encodeName(path + SAVED_LINK), leadsTo));

const makeLink = (leadsTo: Buffer, path: string): void => symlinkSync(leadsTo, encodeName(path));

/** Node's `cpSync` takes no name that is not UTF-8. A FIFO or a socket has no content, and is passed over. */
export function copyEntry(source: string, target: string, writeLink = makeLink): void {
  const stats = lstatSync(encodeName(source));
  mkdirSync(encodeName(dirname(target)), { recursive: true });
  if (stats.isDirectory()) {
    mkdirSync(encodeName(target), { recursive: true });
    for (const name of childrenOf(source))
      copyEntry(join(source, name), join(target, basename(name, SAVED_LINK)), writeLink);
    return;
  }
  deleteEntry(target);
  const leadsTo = targetOfLink(source);
  if (leadsTo) writeLink(leadsTo, target);
  else if (stats.isFile()) copyFileSync(encodeName(source), encodeName(target), constants.COPYFILE_FICLONE);
}

export function deleteEntry(path: string): void {
  if (statsOf(path)) rmSync(encodeName(path), { recursive: true });
}
