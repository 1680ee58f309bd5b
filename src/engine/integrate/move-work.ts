// Makes in one workspace the changes that were made in another. No conflict marker is ever written.

import type { Snapshots } from '../task/ports.ts';
import { pathsOf } from '../verify/changes.ts';

/** Makes the changes that lead from one tree to another. Returns the paths that it left alone, because that conflicts. */
export async function applyDifference(snapshots: Snapshots, from: string, to: string): Promise<string[]> {
  // Making a change is the same as undoing its opposite.
  const changes = await snapshots.changes(to, from);
  return changes.length > 0 ? (await snapshots.undo([{ changes, listing: null }], 'integrate')).conflicts : [];
}

/** The paths that `applyDifference` would leave alone. */
export async function conflictsOfDifference(snapshots: Snapshots, from: string, to: string): Promise<string[]> {
  const changes = await snapshots.changes(to, from);
  return changes.length > 0 ? snapshots.conflictsOf([{ changes, listing: null }]) : [];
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
