import { createWriteStream, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Change } from '../../engine/verify/changes.ts';
import { blobIdsOf, byPath, type Entries, isSameEntry, type PathChange } from './entries.ts';
import type { Shadow } from './shadow.ts';

/** Git needs several times a file's size in memory to put it in a patch. */
const MAX_BYTES_IN_SAVED_PATCH = 32 * 2 ** 20;

export type TreePair = [from: string, to: string];

/** Two trees that differ by these changes and no others. They hold only the changed files. */
export async function treesOf(shadow: Shadow, changes: PathChange[]): Promise<TreePair> {
  const treeOf = (entries: Entries): Promise<string> => shadow.withIndexOf(entries, (index) => shadow.writeTree(index));
  return Promise.all([
    treeOf(new Map(changes.filter(({ before }) => before).map(({ path, before }) => [path, before]))),
    treeOf(new Map(changes.filter(({ after }) => after).map(({ path, after }) => [path, after]))),
  ]);
}

/**
 * Joins each file's changes, which are in order of time, into one. Where somebody else edited a file between two of
 * them, the later one goes into a further round, so that their edit is in none.
 */
export function joinChanges(changes: Change[]): PathChange[][] {
  const byFile = new Map<string, PathChange[]>();
  for (const change of changes.flatMap(byPath)) {
    const earlier = byFile.get(change.path) ?? [];
    const last = earlier.at(-1);
    if (last && isSameEntry(last.after, change.before)) last.after = change.after;
    else byFile.set(change.path, [...earlier, change]);
  }
  const rounds: PathChange[][] = [];
  for (const [round, change] of [...byFile.values()].flatMap((ofFile) => [...ofFile.entries()])) {
    rounds[round] ??= [];
    rounds[round].push(change);
  }
  return rounds;
}

/** For `git apply`: byte for byte, binary files included. */
export const exactPatch = (shadow: Shadow, trees: TreePair): AsyncIterable<Buffer> =>
  shadow.stream(['diff-tree', '-r', '-M', '--binary', ...trees]);

/** Returns the paths that it left out for their size. */
export async function saveExactPatch(shadow: Shadow, changes: Change[], file: string): Promise<string[]> {
  const sizes = await shadow.sizes(changes.filter(({ binary }) => binary).flatMap(blobIdsOf));
  const isTooLarge = (change: Change): boolean =>
    blobIdsOf(change).some((id) => (sizes.get(id) ?? 0) > MAX_BYTES_IN_SAVED_PATCH);
  const fitting = changes.filter((change) => !isTooLarge(change));
  const trees = await treesOf(shadow, fitting.flatMap(byPath));
  // A task that was stopped before its first session has no folder yet.
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  await pipeline(exactPatch(shadow, trees), createWriteStream(file, { mode: 0o600, flush: true }));
  return changes.filter(isTooLarge).map(({ path }) => path);
}
