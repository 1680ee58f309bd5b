import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Change } from '../../engine/verify/changes.ts';
import { byPath, type Entries } from './entries.ts';
import type { Shadow } from './shadow.ts';

/** Git needs several times a file's size in memory to put it in a patch. */
const MAX_BYTES_IN_SAVED_PATCH = 32 * 2 ** 20;

/** Two trees that differ by these changes and no others. They hold only the changed files. */
export async function treesOf(shadow: Shadow, changes: Change[]): Promise<[from: string, to: string]> {
  const sides = changes.flatMap(byPath);
  const treeOf = (entries: Entries): Promise<string> => shadow.withIndexOf(entries, (index) => shadow.writeTree(index));
  return Promise.all([
    treeOf(new Map(sides.filter(({ before }) => before).map(({ path, before }) => [path, before]))),
    treeOf(new Map(sides.filter(({ after }) => after).map(({ path, after }) => [path, after]))),
  ]);
}

/** For `git apply`: byte for byte, binary files included. */
export async function* exactPatch(shadow: Shadow, changes: Change[]): AsyncGenerator<Buffer> {
  if (changes.length > 0)
    yield* shadow.stream(['diff-tree', '-r', '-M', '--binary', ...(await treesOf(shadow, changes))]);
}

/** Returns the paths that it left out for their size. */
export async function saveExactPatch(shadow: Shadow, changes: Change[], file: string): Promise<string[]> {
  const idsOf = ({ before, after }: Change): string[] => [before, after].filter((id) => id !== null);
  const sizes = await shadow.sizes(changes.filter(({ binary }) => binary).flatMap(idsOf));
  const isTooLarge = (change: Change): boolean =>
    idsOf(change).some((id) => (sizes.get(id) ?? 0) > MAX_BYTES_IN_SAVED_PATCH);
  const fitting = changes.filter((change) => !isTooLarge(change));
  await pipeline(exactPatch(shadow, fitting), createWriteStream(file, { mode: 0o600, flush: true }));
  return changes.filter(isTooLarge).map(({ path }) => path);
}
