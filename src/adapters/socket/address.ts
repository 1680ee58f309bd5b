// Where runners listen. On Windows that is a named pipe, to which only its owner may write.

import { randomBytes } from 'node:crypto';
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf, messageOf, UserError } from '../../engine/errors.ts';
import { isWindows } from '../process/platform.ts';
import { namesIn } from '../store/folders.ts';

/** The path of a socket may have 103 bytes on macOS, and Node cuts a longer one short without a word. */
const MAX_TEMP_FOLDER_BYTES = 60;
/** A younger socket may be one whose runner is just about to listen. */
const MIN_STALE_AGE_MS = 5000;

export const randomName = (): string => randomBytes(6).toString('hex');

/** Not under `XDG_RUNTIME_DIR`, which is deleted when the user logs out. */
function socketsFolder(): string {
  const temp = Buffer.byteLength(tmpdir()) <= MAX_TEMP_FOLDER_BYTES ? tmpdir() : '/tmp';
  return join(temp, `agy-runner-${process.getuid?.()}`);
}

/** Also those of runners that were started with the usual temp folder. */
export const socketFolders = (): string[] => [socketsFolder(), `/tmp/agy-runner-${process.getuid?.()}`];

/** Throws a `UserError` if there is no place that only the user can reach. */
export function newAddress(): string {
  if (isWindows) return `\\\\.\\pipe\\agy-runner-${randomName()}`;
  const folder = socketsFolder();
  const remedy = 'Set TMPDIR to a short path that you can write to.';
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UserError(`The folder for the run's socket cannot be made (${messageOf(error)}). ${remedy}`);
  }
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0)
    throw new UserError(`${folder} is not a folder that only you can open. Remove it. Or else: ${remedy}`);
  return join(folder, randomName());
}

/** Removes the sockets beside this one whose runners died together with their watchdogs, as in a power cut. */
export function removeStaleSockets(address: string): void {
  if (isWindows) return;
  for (const path of namesIn(dirname(address)).map((name) => join(dirname(address), name))) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isSocket() || Date.now() - stats.mtimeMs < MIN_STALE_AGE_MS) continue;
    const probe = connect(path, () => probe.destroy()).unref();
    probe.on('error', (error) => codeOf(error) === 'ECONNREFUSED' && rmSync(path, { force: true }));
  }
}
