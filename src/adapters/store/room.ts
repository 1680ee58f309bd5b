import { existsSync, statfsSync } from 'node:fs';

const FULL_BYTES = 32 * 2 ** 10;
/** A program that has run out of room often removes what it had written. */
const NEARLY_FULL_BYTES = 64 * 2 ** 20;

/** The first of `folders` whose disk is full. `wasShort`: some program has just said that it ran out of room. */
export function findFullDisk(folders: string[], wasShort: boolean): string | null {
  const rooms = folders.filter(existsSync).map((folder) => ({ folder, bytes: roomIn(folder) }));
  const [fullest] = rooms.sort((one, other) => one.bytes - other.bytes);
  return fullest && fullest.bytes < (wasShort ? NEARLY_FULL_BYTES : FULL_BYTES) ? fullest.folder : null;
}

/** In bytes. A disk that does not give its size, as some on a network do not, has room without end. */
export function roomIn(folder: string): number {
  const { blocks, bavail, bfree, bsize, files, ffree } = statfsSync(folder);
  if (blocks === 0) return Number.POSITIVE_INFINITY;
  const canMakeFile = files <= 0 || ffree > 0;
  return canMakeFile ? (process.getuid?.() === 0 ? bfree : bavail) * bsize : 0;
}
