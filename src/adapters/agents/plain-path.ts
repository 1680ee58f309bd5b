import { hash } from 'node:crypto';
import { lstatSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, UserError } from '../../engine/errors.ts';

const UP_TO_LAST_DOT_FOLDER = /^.*[\\/]\.[^\\/]+/s;

/**
 * Another path to `folder`, with no folder in it whose name starts with a dot. It is the same in every launch, because a
 * conversation that is carried on names files by it.
 */
export function plainPathTo(folder: string): string {
  const hidden = UP_TO_LAST_DOT_FOLDER.exec(folder)?.[0];
  if (hidden === undefined) return folder;
  const link = join(folderOfLinks(), hash('sha1', hidden).slice(0, 8));
  try {
    symlinkSync(hidden, link, 'junction');
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  return link + folder.slice(hidden.length);
}

function folderOfLinks(): string {
  const user = process.getuid?.();
  const temp = realpathSync(UP_TO_LAST_DOT_FOLDER.test(tmpdir()) && user !== undefined ? '/tmp' : tmpdir());
  const folder = join(temp, `agy-runner-links-${user ?? 'user'}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  const isPrivate = user === undefined || (stats.uid === user && (stats.mode & 0o022) === 0);
  if (stats.isDirectory() && isPrivate) return folder;
  throw new UserError(`${folder} can be changed by another user, so it is not used. Delete it, or set TMPDIR.`);
}
