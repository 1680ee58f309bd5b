import { join } from 'node:path';
import type { MergedTree } from '../../engine/task/ports.ts';
import type { Change, Overrides } from '../../engine/verify/changes.ts';
import { parentsOf } from '../store/file-entries.ts';
import { withTemporaryFolder } from '../store/folders.ts';
import {
  byPath,
  type Entries,
  type Entry,
  EXECUTABLE_MODE,
  indexInfo,
  isSameEntry,
  type PathChange,
} from './entries.ts';
import { areRegularFiles, mergedMode, mergeThreeWay } from './merge-file.ts';
import type { Shadow } from './shadow.ts';

// Makes trees out of other trees. Nothing here touches a folder, or knows any ignore rules.

/** Git counts a larger file as binary, and so does a merge. */
const MAX_MERGED_BYTES = 4 * 2 ** 20;

export interface Plan {
  /** Only the paths that are to change. */
  wanted: Entries;
  /** Left as they are, because other edits overlap. */
  conflicts: string[];
}

/** `ours`, with `changes` made in it too. */
export async function mergeChanges(shadow: Shadow, ours: string, changes: Change[]): Promise<MergedTree> {
  const { wanted, conflicts } = await planChanges(shadow, await shadow.entries(ours), changes.flatMap(byPath));
  return { tree: await withEntries(shadow, ours, wanted), conflicts };
}

export async function editTree(shadow: Shadow, tree: string, overrides: Overrides): Promise<string> {
  const present = await shadow.entries(tree);
  const wanted: Entries = new Map();
  for (const [path, override] of Object.entries(overrides)) {
    const mode = present.get(path)?.mode === EXECUTABLE_MODE ? EXECUTABLE_MODE : '100644';
    const id = override && (await blobOf(shadow, override));
    wanted.set(path, id === null ? null : { mode, id });
  }
  return withEntries(shadow, tree, wanted);
}

async function blobOf(shadow: Shadow, override: NonNullable<Overrides[string]>): Promise<string> {
  return 'blob' in override ? override.blob : shadow.store(Buffer.from(override.content));
}

/** What it takes to make `changes`, in their order, where the files are now as `present` has them. */
export async function planChanges(shadow: Shadow, present: Map<string, Entry>, changes: PathChange[]): Promise<Plan> {
  const changesByPath = new Map<string, PathChange[]>();
  for (const change of changes) changesByPath.set(change.path, [...(changesByPath.get(change.path) ?? []), change]);
  const wanted: Entries = new Map();
  const conflicts: string[] = [];
  for (const [path, ofPath] of changesByPath) {
    const now = present.get(path) ?? null;
    const changed = await entryAfterAll(shadow, now, ofPath);
    if (changed === 'conflict') conflicts.push(path);
    else if (!isSameEntry(changed, now)) wanted.set(path, changed);
  }
  for (const path of blockedPaths(present, wanted)) {
    wanted.delete(path);
    conflicts.push(path);
  }
  return { wanted, conflicts };
}

function withEntries(shadow: Shadow, tree: string, entries: Entries): Promise<string> {
  return withTemporaryFolder('index', async (folder) => {
    const index = join(folder, 'index');
    await shadow.run(['read-tree', tree], undefined, index);
    await shadow.run(['update-index', '-z', '--index-info'], indexInfo(entries), index);
    return shadow.writeTree(index);
  });
}

async function entryAfterAll(
  shadow: Shadow,
  now: Entry | null,
  changes: PathChange[],
): Promise<Entry | null | 'conflict'> {
  // So changes that were cut short can be made again.
  if (isSameEntry(now, changes.at(-1)?.after ?? null)) return now;
  let entry = now;
  for (const { before, after, binary } of changes) {
    if (isSameEntry(entry, before) || isSameEntry(entry, after)) {
      entry = after;
      continue;
    }
    if (!entry || !before || !after || binary) return 'conflict';
    entry = await mergeEntries(shadow, entry, before, after);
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

/** Files that cannot be made, because a file that is to stay is where they, or a folder above them, would be. */
function blockedPaths(present: Map<string, Entry>, wanted: Entries): string[] {
  const staying = new Set([...present.keys()].filter((path) => !wanted.has(path)));
  const stayingFolders = new Set([...staying].flatMap(parentsOf));
  const isBlocked = (path: string): boolean =>
    stayingFolders.has(path) || parentsOf(path).some((parent) => staying.has(parent));
  return [...wanted].filter(([path, entry]) => entry !== null && isBlocked(path)).map(([path]) => path);
}
