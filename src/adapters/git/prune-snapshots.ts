// No ref names a snapshot, so git's own `gc` would take them all. What a run needs is read from its folder.

import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { runFolder } from '../../engine/log/file-names.ts';
import { renamePatiently } from '../process/platform.ts';
import { isSnapshotStore, runIds, snapshotsFolder, withScratchFolder } from '../store/runs.ts';
import { Shadow } from './shadow.ts';

const OBJECT_ID = /\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b/g;
/** The event log, the baselines, and what the watchdog notes. */
const RECORD_FILE = /\.jsonl?$/;
const INDEX_SIGNATURE = 'DIRC';

/**
 * Deletes the snapshots that no run in the state folder needs. The caller holds the workspace's lock, so none is being
 * taken. Nothing that is needed is ever away from the store, so a kill does no harm.
 */
export async function pruneSnapshots(stateFolder: string): Promise<void> {
  const store = snapshotsFolder(stateFolder);
  if (!isSnapshotStore(store)) return;
  const runFolders = runIds(stateFolder).map((runId) => runFolder(stateFolder, runId));
  if (runFolders.length === 0) {
    // It goes in one step, since half of a store would be taken for a folder of the user's.
    await withScratchFolder(stateFolder, async (scratch) => renamePatiently(store, join(scratch, 'snapshots')));
    return;
  }
  const shadow = new Shadow(store, stateFolder, join(store, 'no-index'), null);
  const needed = await neededObjects(shadow, runFolders);
  await prunePacks(shadow, needed);
  pruneLooseObjects(join(store, 'objects'), needed);
}

async function neededObjects(shadow: Shadow, runFolders: string[]): Promise<Set<string>> {
  const files = runFolders.flatMap(filesIn);
  // Any id in any record counts, so that a log that is damaged, or of a newer format, keeps its snapshots too.
  const records = files.filter((file) => RECORD_FILE.test(file));
  const named = new Set(records.flatMap((file) => readFileSync(file, 'latin1').match(OBJECT_ID) ?? []));
  const described = await linesFrom(shadow, ['cat-file', '--batch-check=%(objectname) %(objecttype)'], named);
  // A commit is the user's, and would keep all of their history.
  const roots = described.filter((line) => / (tree|blob)$/.test(line)).map((line) => line.slice(0, line.indexOf(' ')));

  const list = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any'];
  const needed = new Set(await linesFrom(shadow, [...list, '--stdin'], roots));
  for (const index of files.filter(isIndex)) {
    for (const id of await linesFrom(shadow, [...list, '--indexed-objects'], [], index)) needed.add(id);
  }
  return needed;
}

async function prunePacks(shadow: Shadow, needed: Set<string>): Promise<void> {
  const folder = join(shadow.folder, 'objects', 'pack');
  const names = existsSync(folder) ? readdirSync(folder) : [];
  for (const pack of new Set(names.map((name) => name.replace(/\..*/, '')))) {
    const mayGo = await emptyPack(shadow, join(folder, pack), needed);
    // Git sees a pack only while its index is there, so that goes first.
    const files = [`${pack}.idx`, ...names.filter((name) => name === pack || name.startsWith(`${pack}.`))];
    if (mayGo) for (const name of files) rmSync(join(folder, name), { force: true });
  }
}

/** Moves what is needed of a pack into a new one. False if the pack should stay as it is. */
async function emptyPack(shadow: Shadow, pack: string, needed: Set<string>): Promise<boolean> {
  if (!existsSync(`${pack}.idx`) || !existsSync(`${pack}.pack`)) return true;
  // A pack that is a hard link to the user's takes no room, and a copy of a part of it would.
  if (statSync(`${pack}.pack`).nlink > 1) return false;
  const listing = (await shadow.run(['show-index'], readFileSync(`${pack}.idx`))).text;
  const held = listing.match(OBJECT_ID) ?? [];
  const kept = held.filter((id) => needed.has(id));
  if (kept.length === 0) return true;
  if (kept.length === held.length) return false;
  await linesFrom(shadow, ['pack-objects', '--quiet', join(shadow.folder, 'objects', 'pack', 'pack')], kept);
  return true;
}

function pruneLooseObjects(objects: string, needed: Set<string>): void {
  for (const prefix of readdirSync(objects).filter((name) => /^[0-9a-f]{2}$/.test(name))) {
    for (const rest of readdirSync(join(objects, prefix))) {
      if (!needed.has(prefix + rest)) rmSync(join(objects, prefix, rest), { force: true });
    }
  }
}

async function linesFrom(shadow: Shadow, args: string[], input: Iterable<string>, index?: string): Promise<string[]> {
  const lines = [...input].map((line) => `${line}\n`).join('');
  return (await shadow.run(args, lines, index)).bytes.toString().split('\n').slice(0, -1);
}

function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory()) return filesIn(join(folder, entry.name));
    return entry.isFile() ? [join(folder, entry.name)] : [];
  });
}

/** A lock file is an index that git did not finish writing. */
function isIndex(file: string): boolean {
  if (!/[\\/]index[^\\/]*$/.test(file) || file.endsWith('.lock')) return false;
  const handle = openSync(file, 'r');
  try {
    const start = Buffer.alloc(INDEX_SIGNATURE.length);
    readSync(handle, start);
    return start.toString('latin1') === INDEX_SIGNATURE;
  } finally {
    closeSync(handle);
  }
}
