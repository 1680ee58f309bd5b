import { hash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf, UserError } from '../../engine/errors.ts';
import { ordinalOf } from '../../engine/log/file-names.ts';
import { readIfThere, replaceFile } from './text-file.ts';

const RUN_ID = /^\d+-\d{8}-[0-9a-f]{4}$/;
const IGNORE_ALL = '*\n';
/** For a folder that may hold files of the user's: only the names that the runner gives. */
const IGNORE_OURS = {
  runs: `/.gitignore\n/[0-9]*-${'[0-9]'.repeat(8)}-${'[0-9a-f]'.repeat(4)}/\n`,
  locks: `/.gitignore\n/${'[0-9a-f]'.repeat(12)}.json*\n`,
};
const IGNORE_SAVED = `/.gitignore\n/[0-9]*T${'[0-9]'.repeat(6)}Z-*/\n`;
/** What a kill leaves while the folder is being made. */
const HALF_WRITTEN_RULES = /^\.gitignore\.\d+$/;
const SNAPSHOTS = 'snapshots';
const SNAPSHOTS_IF_TAKEN = 'agy-runner-snapshots';

/** The private git directory. It has another name where `snapshots` is the user's, or could become theirs. */
export function snapshotsFolder(stateFolder: string): string {
  const usual = join(stateFolder, SNAPSHOTS);
  const other = join(stateFolder, SNAPSHOTS_IF_TAKEN);
  if (isSnapshotStore(usual)) return usual;
  const isFree = isIgnoredAsAWhole(stateFolder) && !existsSync(usual);
  return isFree && !existsSync(other) ? usual : other;
}

/** Known by the attributes that turn off every conversion, which are written last when it is made. */
export const isSnapshotStore = (folder: string): boolean =>
  readIfThere(join(folder, 'info', 'attributes'))?.startsWith('* -text -filter -ident') ?? false;

const isIgnoredAsAWhole = (stateFolder: string): boolean => readIfThere(join(stateFolder, '.gitignore')) === IGNORE_ALL;

/** Makes the runner's folder: private to the user, and ignored by git without a change to the user's own rules. */
export function createStateFolder(stateFolder: string): void {
  try {
    mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
    const names = readdirSync(stateFolder);
    if (names.every((name) => HALF_WRITTEN_RULES.test(name))) ignoreIn(stateFolder, IGNORE_ALL);
    if (!isIgnoredAsAWhole(stateFolder)) ignoreOnlyOurs(stateFolder);
    mkdirSync(join(stateFolder, 'runs'), { recursive: true, mode: 0o700 });
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `Cannot write to ${stateFolder} (${messageOf(error)}). Make room there, or set checkpoint.directory.`,
    );
  }
}

/** The user keeps files of their own in the state folder, and git must go on seeing those. */
function ignoreOnlyOurs(stateFolder: string): void {
  for (const [name, rules] of Object.entries(IGNORE_OURS)) ignoreIn(join(stateFolder, name), rules);
  ignoreIn(snapshotsFolder(stateFolder), IGNORE_ALL);
}

/** Makes the folder for saved copies, which may hold secrets, and returns its path. */
export function createSavedFolder(stateFolder: string): string {
  const folder = join(stateFolder, 'saved');
  if (!isIgnoredAsAWhole(stateFolder)) ignoreIn(folder, IGNORE_SAVED);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

function ignoreIn(folder: string, rules: string): void {
  const file = join(folder, '.gitignore');
  const found = readIfThere(file);
  if (found === rules) return;
  if (found !== null) {
    throw new UserError(
      `The runner cannot keep its files in ${folder} out of git without changing your ${file}. Set checkpoint.directory to another folder.`,
    );
  }
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Whole or not at all: an empty file, left by a full disk, would be taken for the user's.
  replaceFile(file, rules);
}

export const hasHadRuns = (stateFolder: string): boolean => existsSync(join(stateFolder, 'runs'));

/** Oldest first. */
export function runIds(stateFolder: string): string[] {
  if (!hasHadRuns(stateFolder)) return [];
  const ids = readdirSync(join(stateFolder, 'runs')).filter((name) => RUN_ID.test(name));
  return ids.sort((one, other) => ordinalOf(one) - ordinalOf(other));
}

/** A count keeps the order right whatever the clock does; the random part keeps branch names and trailers apart. */
export function newRunId(stateFolder: string): string {
  const ordinal = String(ordinalOf(runIds(stateFolder).at(-1)) + 1).padStart(3, '0');
  return `${ordinal}-${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(2).toString('hex')}`;
}

/** Lends a private folder to work that belongs to no run. */
export async function withScratchFolder<T>(stateFolder: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(stateFolder, 'scratch-'));
  try {
    ignoreIn(folder, IGNORE_ALL);
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What the runner keeps outside any project: worktrees, and the copies that sessions read. */
export const usersStateFolder = (): string =>
  join(process.env.XDG_STATE_HOME ?? join(homedir(), '.local', 'state'), 'agy-runner');

export const worktreesFolder = (): string => join(usersStateFolder(), 'worktrees');
export const readingCopiesFolder = (): string => join(usersStateFolder(), 'copies');

export const readingCopiesOfRun = (runFolder: string): string =>
  join(readingCopiesFolder(), hash('sha1', runFolder).slice(0, 12));

/** Where a run keeps the earlier content of ignored files. */
export const ignoredCopiesFolder = (runFolder: string): string => join(runFolder, 'ignored');
