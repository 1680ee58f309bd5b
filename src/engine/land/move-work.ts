// Makes in one workspace the changes that were made in another. No conflict marker is ever written.

import type { Snapshots } from '../task/ports.ts';
import { oppositeOf, pathsOf } from '../verify/changes.ts';
import { isAmong } from '../verify/globs.ts';

/** Makes the changes that lead from one tree to another. Returns the paths that it left alone, because that conflicts. */
export async function applyDifference(snapshots: Snapshots, from: string, to: string): Promise<string[]> {
  // Making a change is the same as undoing its opposite.
  const changes = (await snapshots.changes(from, to)).map(oppositeOf);
  if (changes.length === 0) return [];
  return (await snapshots.undo([{ changes, listing: null }], 'integrate')).conflicts;
}

/** The paths that `applyDifference` would leave alone, in a workspace that has gone from `from` to `presentTree`. */
export async function conflictsOfDifference(
  snapshots: Snapshots,
  from: string,
  to: string,
  presentTree: string,
): Promise<string[]> {
  const [theirs, own] = await Promise.all([snapshots.changes(from, to), snapshots.changes(from, presentTree)]);
  if (!shareAPlace(pathsOf(theirs), pathsOf(own))) return [];
  return snapshots.conflictsOf([{ changes: theirs.map(oppositeOf), listing: null }]);
}

function shareAPlace(some: string[], others: string[]): boolean {
  const isInside = (paths: string[], places: string[]): boolean => {
    const filesAndFolders = new Set(places.flatMap((place) => [place, `${place}/`]));
    return paths.some((path) => isAmong(path, filesAndFolders));
  };
  return isInside(some, others) || isInside(others, some);
}

/** A file may stand where the other has a folder. */
const isSamePlace = (one: string, other: string): boolean =>
  one === other || one.startsWith(`${other}/`) || other.startsWith(`${one}/`);

/** Gives these paths the content that they have in `tree`. */
export async function overwrite(snapshots: Snapshots, tree: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const isWanted = (path: string): boolean => paths.some((wanted) => isSamePlace(wanted, path));
  const differences = await snapshots.changes(tree, await snapshots.take());
  const changes = differences.filter((change) => pathsOf([change]).some(isWanted));
  await snapshots.undo([{ changes, listing: null }], 'integrate');
}

export async function moveTo(snapshots: Snapshots, tree: string): Promise<void> {
  await applyDifference(snapshots, await snapshots.take(), tree);
}
