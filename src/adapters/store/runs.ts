import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../../engine/errors.ts';
import { JournalReader } from './journal-reader.ts';

export const runFolder = (stateFolder: string, runId: string): string => join(stateFolder, 'runs', runId);

/** Makes the runner's folder: private to the user, and ignored by git without a change to the user's own rules. */
export function createStateFolder(stateFolder: string): void {
  try {
    mkdirSync(join(stateFolder, 'runs'), { recursive: true, mode: 0o700 });
    if (!existsSync(join(stateFolder, '.gitignore'))) writeFileSync(join(stateFolder, '.gitignore'), '*\n');
  } catch (error) {
    throw new UserError(
      `Cannot write to ${stateFolder} (${messageOf(error)}). Make room there, or set checkpoint.directory.`,
    );
  }
}

/** Oldest first. */
export function runIds(stateFolder: string): string[] {
  const folder = join(stateFolder, 'runs');
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => /^\d+-\d{8}-[0-9a-f]{4}$/.test(name))
        .sort((one, other) => ordinalOf(one) - ordinalOf(other))
    : [];
}

const ordinalOf = (runId: string | undefined): number => Number.parseInt(runId ?? '0', 10);

/** A count keeps the order right whatever the clock does; the random part keeps branch names and trailers apart. */
export function newRunId(stateFolder: string): string {
  const ordinal = String(ordinalOf(runIds(stateFolder).at(-1)) + 1).padStart(3, '0');
  return `${ordinal}-${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(2).toString('hex')}`;
}

/** The run that the user named, by its id or its number; else the newest. */
export function findRunId(stateFolder: string, wanted: string | undefined): string {
  const ids = runIds(stateFolder);
  if (ids.length === 0) throw new UserError(`There are no runs in ${stateFolder}. Start one with "agy-runner".`);
  const found = ids.findLast((id) => wanted === undefined || id === wanted || ordinalOf(id) === Number(wanted));
  if (found) return found;
  throw new UserError(`There is no run "${wanted}". "agy-runner status --all" lists them.`);
}

/** Lends a private folder to work that belongs to no run. */
export async function withScratchFolder<T>(stateFolder: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(stateFolder, 'scratch-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function readRun(stateFolder: string, runId: string): JournalReader {
  const reader = new JournalReader(runFolder(stateFolder, runId));
  reader.read();
  return reader;
}
