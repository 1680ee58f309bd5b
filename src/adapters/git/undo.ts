import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Undone, UndoReason, UndoRound } from '../../engine/task/ports.ts';
import { pathsOf, SYMLINK_MODE } from '../../engine/verify/changes.ts';
import { isPrivate } from '../../engine/verify/protected.ts';
import { copyEntry, parentsOf, statsOf } from '../store/file-entries.ts';
import { onDisk } from '../store/file-names.ts';
import { withScratchFolder } from '../store/runs.ts';
import { type Replacement, UserFiles } from '../store/user-files.ts';
import type { Entries } from './entries.ts';
import { byPath, type Entry, EXECUTABLE_MODE } from './entries.ts';
import { type FileModes, permissionsOf } from './file-modes.ts';
import type { Listings } from './ignored-files.ts';
import { type Plan, planChanges } from './merge-trees.ts';
import type { Shadow } from './shadow.ts';

export interface UndoPlace {
  shadow: Shadow;
  listings: Listings;
  stateFolder: string;
}

/** Takes changes back in a workspace that holds `tree`: all of them or none, and keeping whatever was edited since. */
export async function undoChanges(
  { shadow, listings, stateFolder }: UndoPlace,
  tree: string,
  rounds: UndoRound[],
  reason: UndoReason,
): Promise<Undone & { restored: string[] }> {
  const { workspace } = shadow;
  const plan = await planReversal(shadow, tree, rounds);
  const restored = new Map([...plan.wanted].filter((each): each is [string, Entry] => each[1] !== null));
  const notesFor = permissionReader(listings, rounds);
  const userFiles = new UserFiles(stateFolder, workspace, reason);

  await withFilesOf(shadow, stateFolder, restored, (folder) => {
    for (const [path, entry] of restored) {
      if (entry.mode === SYMLINK_MODE) continue;
      chmodSync(onDisk(folder, path), permissionsToRestore(workspace, path, entry, notesFor(path)));
    }
    const newFolders = missingFolders(workspace, [...restored.keys()], notesFor);
    const replacements = [...plan.wanted].map(([path, entry]) => ({ path, source: entry && join(folder, path) }));
    const moves = movesBack(workspace, rounds, new Set(plan.wanted.keys()), `${folder}.moved`);
    userFiles.replace([...replacements, ...moves]);
    for (const [path, bits] of newFolders) chmodSync(onDisk(workspace, path), bits);
  });
  return { conflicts: plan.conflicts, savedAt: userFiles.savedAt, restored: [...restored.keys()] };
}

/** Lends `use` a scratch folder that holds these files. */
export function withFilesOf(
  shadow: Shadow,
  stateFolder: string,
  files: Entries,
  use: (folder: string) => void,
): Promise<void> {
  return withScratchFolder(stateFolder, async (scratch) => {
    const folder = join(scratch, 'files');
    const checkOut = ['checkout-index', '--all', `--prefix=${folder}/`];
    if (files.size > 0) await shadow.withIndexOf(files, (index) => shadow.run(checkOut, undefined, index));
    use(folder);
  });
}

/** `rounds` are newest first. */
export async function planReversal(shadow: Shadow, tree: string, rounds: UndoRound[]): Promise<Plan> {
  const changes = rounds.flatMap((round) => round.changes.flatMap(byPath));
  const opposites = changes.map((change) => ({ ...change, before: change.after, after: change.before }));
  return planChanges(shadow, await shadow.entries(tree), opposites);
}

/** For each path, the permissions from before the oldest round that changed it. */
function permissionReader(listings: Listings, rounds: UndoRound[]): (path: string) => FileModes | null {
  const notesByPath = new Map<string, FileModes | null>();
  for (const { changes, listing } of rounds) {
    const notes = listing === null || changes.length === 0 ? null : listings.permissions(listing);
    for (const path of pathsOf(changes)) notesByPath.set(path, notes);
  }
  return (path) => notesByPath.get(path) ?? null;
}

function permissionsToRestore(workspace: string, path: string, entry: Entry, notes: FileModes | null): number {
  const isExecutable = entry.mode === EXECUTABLE_MODE;
  const present = statsOf(join(workspace, path));
  const presentBits = present?.isFile() ? present.mode : undefined;
  const withoutNotes = presentBits ?? (isPrivate(path) ? 0o600 : 0o644);
  const bits = notes ? permissionsOf(notes, path, isExecutable) : withoutNotes & 0o777;
  const ownerMayRun = (bits & 0o100) !== 0;
  if (ownerMayRun === isExecutable) return bits;
  // Whoever may read a program may run it.
  return isExecutable ? bits | ((bits & 0o444) >> 2) : bits & 0o666;
}

/** The folders that must be made again, and that had unusual permissions. */
function missingFolders(
  workspace: string,
  paths: string[],
  notesFor: (path: string) => FileModes | null,
): Map<string, number> {
  const folders = new Map<string, number>();
  for (const path of paths) {
    for (const folder of parentsOf(path)) {
      const bits = notesFor(path)?.[`${folder}/`];
      if (typeof bits === 'number' && !statsOf(join(workspace, folder))?.isDirectory()) folders.set(folder, bits);
    }
  }
  return folders;
}

/** An ignored file that a session moved goes back, if its old place is free. */
function movesBack(workspace: string, rounds: UndoRound[], taken: Set<string>, scratch: string): Replacement[] {
  const moves = rounds.flatMap(({ moved = [] }) => moved);
  const isThere = (path: string): boolean => statsOf(join(workspace, path)) !== undefined;
  const canMove = ({ path, from }: (typeof moves)[number]): boolean =>
    isThere(path) && !isThere(from) && !taken.has(path) && !taken.has(from);
  return moves.filter(canMove).flatMap(({ path, from }) => {
    copyEntry(join(workspace, path), join(scratch, path));
    return [
      { path, source: null },
      { path: from, source: join(scratch, path) },
    ];
  });
}
