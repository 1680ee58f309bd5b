import { createWriteStream, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Change } from '../../engine/verify/changes.ts';
import { blobIdsOf, byPath, type Entries, isSameEntry, type PathChange } from './entries.ts';
import { withSha256Ids } from './sha256.ts';
import type { Shadow } from './shadow.ts';

/** Git needs several times a file's size in memory to put it in a patch. */
const MAX_BYTES_IN_SAVED_PATCH = 32 * 2 ** 20;

const NEWLINE = 0x0a;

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
export function joinChanges(changes: PathChange[]): PathChange[][] {
  const byFile = new Map<string, PathChange[]>();
  for (const change of changes) {
    const earlier = byFile.get(change.path) ?? [];
    const last = earlier.at(-1);
    if (last && isSameEntry(last.after, change.before)) last.after = change.after;
    else byFile.set(change.path, [...earlier, { ...change }]);
  }
  const rounds: PathChange[][] = [];
  for (const [round, change] of [...byFile.values()].flatMap((ofFile) => [...ofFile.entries()])) {
    rounds[round] ??= [];
    rounds[round].push(change);
  }
  return rounds;
}

/** For `git apply`: byte for byte, binary files included. Each piece ends with a line. */
export async function* exactPatch(shadow: Shadow, trees: TreePair): AsyncGenerator<Buffer> {
  for await (const lines of wholeLines(shadow.stream(['diff-tree', '-r', '-M', '--binary', ...trees])))
    yield shadow.location?.objectFormat === 'sha256' ? await withSha256Ids(shadow, lines) : lines;
}

async function* wholeLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let begun: Buffer[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield Buffer.concat([...begun, chunk.subarray(0, end)]);
      begun = [];
    }
    begun.push(chunk.subarray(end));
  }
}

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
