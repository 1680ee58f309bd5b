import { GitError } from '../../engine/errors.ts';
// Brings files into the snapshot index. One that git cannot take is passed over, and never stops the snapshot.

import { accessSync, constants, type Stats } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../engine/errors.ts';
import type { PassedOver } from '../../engine/task/ports.ts';
import { onDisk } from '../store/file-names.ts';
import { parentsOf, statsOf } from '../store/user-files.ts';
import { joinNul } from './entries.ts';
import type { FileModeNotes } from './file-modes.ts';
import type { Shadow } from './shadow.ts';

/** What git says when one file is the trouble, rather than the disk or the index. */
const ABOUT_ONE_FILE = /Unable to process path|unstable object source|short read|Invalid path/i;
const ABOUT_THE_DISK = /No space left|quota exceeded|Read-only file system|insufficient permission/i;

const MAX_TRIES = 10;

const isAboutOneFile = (error: unknown): boolean =>
  error instanceof GitError && ABOUT_ONE_FILE.test(error.printed) && !ABOUT_THE_DISK.test(error.printed);

/** For a command that reads recently changed files only to compare them, and fails if one is being written. */
export async function despiteWriters<T>(command: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await command();
    } catch (error) {
      if (!isAboutOneFile(error) || tries === MAX_TRIES) throw error;
    }
  }
}

/** Makes the index agree with the disk on `paths`. A file that is passed over keeps the entry that it had. */
export async function addFiles(
  shadow: Shadow,
  paths: string[],
  permissions: FileModeNotes,
): Promise<{ gone: string[]; passedOver: PassedOver[] }> {
  const { files, gone, passedOver } = sortOut(shadow.workspace, paths, permissions);
  permissions.save();
  const removeGone = (): Promise<unknown> =>
    shadow.run(['update-index', '--force-remove', '-z', '--stdin'], joinNul(gone));
  if (gone.length > 0) await despiteWriters(removeGone);
  return { gone, passedOver: [...passedOver, ...(await addEach(shadow, files))] };
}

function sortOut(workspace: string, paths: string[], permissions: FileModeNotes) {
  const files: string[] = [];
  const gone: string[] = [];
  const passedOver: PassedOver[] = [];
  const folders = new Map<string, boolean>();
  const isFolder = (path: string): boolean => {
    if (!folders.has(path)) {
      const stats = statsOf(join(workspace, path));
      folders.set(path, Boolean(stats?.isDirectory()));
      permissions.note(`${path}/`, stats?.isDirectory() ? stats : undefined);
    }
    return Boolean(folders.get(path));
  };
  for (const path of paths) {
    let stats: Stats | undefined;
    try {
      // Beyond a link, the same name is another file.
      stats = parentsOf(path).every(isFolder) ? statsOf(join(workspace, path)) : undefined;
      if (stats?.isFile()) accessSync(onDisk(workspace, path), constants.R_OK);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') gone.push(path);
      else passedOver.push({ path, reason: 'it cannot be read' });
      continue;
    }
    const hasContent = stats?.isFile() || stats?.isSymbolicLink();
    permissions.note(path, hasContent ? stats : undefined);
    (hasContent ? files : gone).push(path);
    if (stats && !hasContent && !stats.isDirectory())
      passedOver.push({ path, reason: 'it is a pipe, socket or device' });
  }
  return { files, gone, passedOver };
}

/** Git takes all or none, so the files that it refuses are found by halving. */
async function addEach(shadow: Shadow, files: string[], triesLeft = MAX_TRIES): Promise<PassedOver[]> {
  if (files.length === 0) return [];
  try {
    await shadow.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], joinNul(files));
    return [];
  } catch (error) {
    if (!isAboutOneFile(error)) throw error;
  }
  if (files.length === 1) {
    if (triesLeft > 1) return addEach(shadow, files, triesLeft - 1);
    return files.map((path) => ({ path, reason: 'it changed while it was being read' }));
  }
  const half = Math.ceil(files.length / 2);
  return [...(await addEach(shadow, files.slice(0, half))), ...(await addEach(shadow, files.slice(half)))];
}
