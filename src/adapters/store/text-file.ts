import { chmodSync, chownSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { utf16fromStringLoose } from '@exodus/bytes/utf16.js';
import writeFileAtomic from 'write-file-atomic';
import { codeOf, messageOf, UserError } from '../../engine/errors.ts';
import { renamePatiently, retryWhileBusy } from '../process/platform.ts';

/** Reads a file of the user's, BOM included. `whenMissing` is the remedy if it is not there. */
export function readUserFile(
  path: string,
  what: string,
  maxMegabytes: number,
  whenMissing: string,
): { text: string; encoding: Encoding } {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new UserError(`The ${what} ${path} is not a file. ${whenMissing}`);
    if (stats.size > maxMegabytes * 1e6)
      throw new UserError(`The ${what} ${path} is over ${maxMegabytes} MB. Make it smaller.`);
    const bytes = readFileSync(path);
    const text = decodeText(bytes, { fatal: true });
    if (!text.includes('\0')) return { text, encoding: encodingOf(bytes) };
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? ''))
      throw new UserError(`The ${what} ${path} was not found. ${whenMissing}`);
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') {
      throw new UserError(`The ${what} ${path} cannot be read (${messageOf(error)}). Check its permissions.`);
    }
  }
  throw new UserError(
    `The ${what} ${path} is not UTF-8 text, nor UTF-16 with a byte order mark. Save it with the UTF-8 encoding.`,
  );
}

/** Flushes a new file and renames it into place, keeping the old one's mode and writing through a symlink. */
export function replaceFile(path: string, content: string | Buffer, mode?: number): void {
  retryWhileBusy(() => writeFileAtomic.sync(path, content, { mode }));
}

/** As `replaceFile`, but the new file is made in `scratchFolder`, so that a kill leaves nothing in the user's own. */
export function replaceUsersFile(path: string, content: Buffer, scratchFolder: string): void {
  const old = statSync(path, { throwIfNoEntry: false });
  const target = old ? realpathSync(path) : path;
  const prepared = join(scratchFolder, `${basename(target)}.new`);
  try {
    writeFileSync(prepared, content, { flush: true });
    if (old) chmodSync(prepared, old.mode);
    // Only root can give a file away.
    if (old && process.getuid?.() === 0) chownSync(prepared, old.uid, old.gid);
    renamePatiently(prepared, target);
  } catch (error) {
    rmSync(prepared, { force: true });
    // A rename cannot cross from one file system to another, and the runner's folder may have been deleted.
    if (codeOf(error) !== 'EXDEV' && codeOf(error) !== 'ENOENT') throw error;
    replaceFile(path, content);
  }
}

export const readIfThere = (path: string): string | null => bytesIfThere(path)?.toString() ?? null;

/** For a file that a user may have saved, such as a checklist. */
export function readTextIfThere(path: string): string | null {
  const bytes = bytesIfThere(path);
  return bytes && decodeText(bytes);
}

export function bytesIfThere(path: string): Buffer | null {
  try {
    return readFileSync(path);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(codeOf(error) ?? '')) return null;
    throw error;
  }
}

/** A user's text is UTF-8, or UTF-16 if a byte order mark says so. The mark stays in the text, and is written back with it. */
export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

export const encodingOf = (bytes: Uint8Array): Encoding => getBOMEncoding(bytes) ?? 'utf-8';

/** With `fatal`, bytes that are no text throw. Without it they are replaced. */
export const decodeText = (bytes: Uint8Array, { fatal = false } = {}): string =>
  new TextDecoder(encodingOf(bytes), { fatal, ignoreBOM: true }).decode(bytes);

export function encodeText(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf-8') return Buffer.from(text);
  const withMark = text.replace(/^\ufeff?/, '\ufeff');
  return Buffer.from(utf16fromStringLoose(withMark, encoding === 'utf-16le' ? 'uint8-le' : 'uint8-be'));
}
