import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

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
