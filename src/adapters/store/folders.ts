import {
  type CopySyncOptions,
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf } from '../../engine/errors.ts';
import { isWindows } from '../process/platform.ts';

/** The names in a folder. None if it is not there or cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The path of a file in a run's folder, with its own folder made. The run's folder is never made: if that is gone, the run must notice. */
export function ensureParentDir(runFolder: string, name: string): string {
  const path = join(runFolder, name);
  if (existsSync(runFolder)) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return path;
}

/** Copies a file, or a folder with all that is in it. */
export function copyTree(source: string, target: string, options: CopySyncOptions = {}): void {
  // With a filter, Node walks the folder in JavaScript. On Windows its native walk can crash at a non-ASCII name.
  cpSync(source, target, { ...options, recursive: true, ...(isWindows && { filter: () => true }) });
}

/** A private folder among the system's temporary files. `purpose` is a word for its name. */
export const createTemporaryFolder = (purpose: string): string =>
  realpathSync(mkdtempSync(join(tmpdir(), `agy-runner-${purpose}-`)));

/** Lends `use` such a folder. */
export async function withTemporaryFolder<T>(purpose: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = createTemporaryFolder(purpose);
  try {
    return await use(folder);
  } finally {
    removeFolder(folder);
  }
}

/** For a folder of the runner's own. Some package managers make the folders that they fill read-only. */
export function removeFolder(folder: string): void {
  const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  try {
    remove();
  } catch (error) {
    if (codeOf(error) !== 'EACCES' && codeOf(error) !== 'ENOTEMPTY') throw error;
    makeWritable(folder);
    remove();
  }
}

function makeWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
  }
}
