// Works out what a workspace holds once some changes are taken back. Nothing here touches a file.

import type { UndoRound } from '../../engine/task/ports.ts';
import { parentsOf } from '../store/user-files.ts';
import { byPath, type Entries, type Entry, isSameEntry, type PathChange } from './entries.ts';
import { areRegularFiles, mergedMode, mergeThreeWay } from './merge-file.ts';
import type { Shadow } from './shadow.ts';

/** Git counts a larger file as binary, and so does a merge. */
const MAX_MERGED_BYTES = 4 * 2 ** 20;

export interface UndoPlan {
  /** Only the paths that are to change. */
  wanted: Entries;
  /** By path: the listing that has the permissions which it had. */
  listings: Map<string, string | null>;
  /** Left as they are, because later edits overlap. */
  conflicts: string[];
}

/** `rounds` are newest first, and `present` is what the workspace holds now. */
export async function planUndo(shadow: Shadow, present: Map<string, Entry>, rounds: UndoRound[]): Promise<UndoPlan> {
  const changesByPath = new Map<string, PathChange[]>();
  const listings = new Map<string, string | null>();
  for (const { changes, listing } of rounds) {
    for (const change of changes.flatMap(byPath)) {
      changesByPath.set(change.path, [...(changesByPath.get(change.path) ?? []), change]);
      listings.set(change.path, listing);
    }
  }

  const wanted: Entries = new Map();
  const conflicts: string[] = [];
  for (const [path, changes] of changesByPath) {
    const now = present.get(path) ?? null;
    const earlier = await takeBack(shadow, now, changes);
    if (earlier === 'conflict') conflicts.push(path);
    else if (!isSameEntry(earlier, now)) wanted.set(path, earlier);
  }
  for (const path of blockedPaths(present, wanted)) {
    wanted.delete(path);
    conflicts.push(path);
  }
  return { wanted, listings, conflicts };
}

async function takeBack(shadow: Shadow, now: Entry | null, changes: PathChange[]): Promise<Entry | null | 'conflict'> {
  // So an undo that was cut short can be made again.
  if (isSameEntry(now, changes.at(-1)?.before ?? null)) return now;
  let entry = now;
  for (const { before, after, binary } of changes) {
    if (isSameEntry(entry, after) || isSameEntry(entry, before)) {
      entry = before;
      continue;
    }
    if (!entry || !before || !after || binary) return 'conflict';
    entry = await mergeEntries(shadow, entry, after, before);
    if (!entry) return 'conflict';
  }
  return entry;
}

async function mergeEntries(shadow: Shadow, ours: Entry, base: Entry, theirs: Entry): Promise<Entry | null> {
  const size = (await shadow.sizes([ours.id])).get(ours.id) ?? 0;
  if (size > MAX_MERGED_BYTES || !areRegularFiles({ ours, base, theirs })) return null;
  const merged = await mergeThreeWay({
    ours: await shadow.blob(ours.id),
    base: await shadow.blob(base.id),
    theirs: await shadow.blob(theirs.id),
  });
  return merged && { mode: mergedMode({ ours, base, theirs }), id: await shadow.store(merged) };
}

/** Files that cannot come back, because a file that is to stay is where they, or a folder above them, would be. */
function blockedPaths(present: Map<string, Entry>, wanted: Entries): string[] {
  const staying = new Set([...present.keys()].filter((path) => !wanted.has(path)));
  const stayingFolders = new Set([...staying].flatMap(parentsOf));
  const isBlocked = (path: string): boolean =>
    stayingFolders.has(path) || parentsOf(path).some((parent) => staying.has(parent));
  return [...wanted].filter(([path, entry]) => entry !== null && isBlocked(path)).map(([path]) => path);
}
