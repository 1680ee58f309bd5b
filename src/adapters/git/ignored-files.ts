import { hash } from 'node:crypto';
import { type BigIntStats, existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { FormerlyIgnored } from '../../engine/log/events.ts';
import { parentsOf } from '../store/file-entries.ts';
import { decodeName, onDisk } from '../store/file-names.ts';
import { ensureParentDir } from '../store/folders.ts';
import { replaceFile } from '../store/text-file.ts';
import type { FileModes } from './file-modes.ts';
import { ALWAYS_IGNORED } from './ignore-rules.ts';

// No snapshot holds what git ignores. A listing of it tells later whether a file that has come into view is a new one.

/** The listing is made before every session, so it stops opening folders at this many entries. */
const MAX_LISTED = 2000;

interface IgnoredEntry {
  path: string;
  /** Stays the same when it is moved or written to. */
  identity: string;
  /** For a file: differs once it has been written to. For a folder: whether all that was in it is listed too. */
  content: string | 'listed' | 'unlisted';
}

export type IgnoredListing = IgnoredEntry[];

/** `roots` are the outermost files and folders that no snapshot holds. */
export function listIgnored(workspace: string, roots: string[]): IgnoredListing {
  const listing: IgnoredListing = [];
  const queue = roots.map((path) => path.replace(/\/$/, ''));
  for (const path of queue) {
    const stats = ALWAYS_IGNORED.includes(posix.basename(path)) ? null : statsIfReadable(workspace, path);
    if (!stats) continue;
    const identity = identityOf(stats);
    if (!stats.isDirectory()) {
      listing.push({ path, identity, content: fingerprintOf(stats) });
      continue;
    }
    const names = queue.length < MAX_LISTED ? namesIfReadable(workspace, path) : null;
    const fits = names !== null && queue.length + names.length <= MAX_LISTED;
    if (fits) queue.push(...names.map((name) => `${path}/${name}`));
    listing.push({ path, identity, content: fits ? 'listed' : 'unlisted' });
  }
  return listing;
}

/** Those of `paths` that were there when the listing was made, under the same name or another. */
export function findFormerlyIgnored(workspace: string, listing: IgnoredListing, paths: string[]): FormerlyIgnored[] {
  if (listing.length === 0) return [];
  const byPath = new Map(listing.map((entry) => [entry.path, entry]));
  const byIdentity = new Map(listing.map((entry) => [entry.identity, entry]));
  const found = new Map<string, IgnoredEntry | undefined>();
  const entryOf = (path: string): IgnoredEntry | undefined => {
    if (!found.has(path)) {
      const stats = statsIfReadable(workspace, path);
      found.set(path, (stats && byIdentity.get(identityOf(stats))) || byPath.get(path));
    }
    return found.get(path);
  };

  return paths.flatMap((path): FormerlyIgnored[] => {
    const stats = statsIfReadable(workspace, path);
    const entry = entryOf(path);
    if (entry && !isFolder(entry)) {
      return [{ path, from: entry.path, changed: stats !== null && fingerprintOf(stats) !== entry.content }];
    }
    // Whatever is in a folder that was too large to list is taken to have been there.
    const parent = parentsOf(path).find((each) => entryOf(each)?.content === 'unlisted');
    if (parent === undefined) return [];
    return [{ path, from: `${entryOf(parent)?.path}${path.slice(parent.length)}`, changed: false }];
  });
}

/** The files of `now` that `before` lacks. What is in a folder that was too large to list is taken to have been there. */
export function findNewlyIgnored(before: IgnoredListing, now: IgnoredListing): string[] {
  const known = new Set(before.flatMap(({ path, identity }) => [path, identity]));
  const unlisted = new Set(before.filter(({ content }) => content === 'unlisted').map(({ path }) => path));
  return now
    .filter((entry) => !isFolder(entry) && !known.has(entry.path) && !known.has(entry.identity))
    .map(({ path }) => path)
    .filter((path) => !parentsOf(path).some((parent) => unlisted.has(parent)));
}

const isFolder = ({ content }: IgnoredEntry): boolean => content === 'listed' || content === 'unlisted';

/** An inode's number is soon given to another file, so its birth is part of the name. */
const identityOf = ({ dev, ino, birthtimeNs }: BigIntStats): string => `${dev}:${ino}:${birthtimeNs}`;

/** As in git's own index, the time is only ever compared for being the same. */
const fingerprintOf = ({ size, mtimeNs }: BigIntStats): string => `${size}:${mtimeNs}`;

export function statsIfReadable(workspace: string, path: string): BigIntStats | null {
  try {
    return lstatSync(onDisk(workspace, path), { bigint: true });
  } catch {
    return null;
  }
}

export function namesIfReadable(workspace: string, folder: string): string[] | null {
  try {
    return readdirSync(onDisk(workspace, folder), 'buffer').map(decodeName);
  } catch {
    return null;
  }
}

/** Keeps what a tree cannot hold of a workspace. Each part is named by its content, so one that stays the same is kept once. */
export class Listings {
  constructor(private readonly runFolder: string) {}

  /** Returns the listing's id. `permissions` is JSON. */
  save(ignored: IgnoredListing, permissions: string): string {
    return `${this.savePart(JSON.stringify(ignored))}-${this.savePart(permissions)}`;
  }

  ignored(id: string): IgnoredListing {
    return this.readPart(id.split('-')[0]);
  }

  permissions(id: string): FileModes {
    return this.readPart(id.split('-')[1]);
  }

  private savePart(json: string): string {
    const name = hash('sha256', json).slice(0, 16);
    const file = ensureParentDir(this.runFolder, `listings/${name}`);
    if (!existsSync(file)) replaceFile(file, json, 0o600);
    return name;
  }

  private readPart<Part>(name = ''): Part {
    return JSON.parse(readFileSync(join(this.runFolder, 'listings', name), 'utf8'));
  }
}
