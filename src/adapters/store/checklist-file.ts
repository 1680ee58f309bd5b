import { accessSync, constants, existsSync, mkdirSync, realpathSync, rmdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import type { ChecklistFile, PlanDocument } from '../../engine/checklist/ports.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { renamePatiently } from '../process/platform.ts';
import { statsOf } from './file-entries.ts';
import { namesIn } from './folders.ts';
import { type Encoding, encodeText, readUserFile, replaceUsersFile } from './text-file.ts';
import { UserFiles } from './user-files.ts';

const WATCH_EVERY_MS = 1000;
const MAX_MEGABYTES = 20;

/** The runner's folders, for a checklist that is to be written. */
interface OwnFolders {
  stateFolder: string;
  runFolder: string;
}

export const readChecklistFile = (path: string): ReturnType<typeof readUserFile> =>
  readUserFile(
    path,
    'checklist',
    MAX_MEGABYTES,
    'Name one with --tasks, make one with "agy-runner init", or have one written with --goal.',
  );

export function checklistFile(path: string, folders?: OwnFolders): ChecklistFile {
  let encodingAtLastRead: Encoding = 'utf-8';
  const ownFolders = (): OwnFolders => {
    if (!folders) throw new Error('the checklist was opened only for reading');
    return folders;
  };
  const assertWritable = (): void => {
    if (!existsSync(path)) return;
    const real = realpathSync(path);
    // The mode is read as well, because root may write to anything, and a rename needs no right to the file at all.
    if (canWrite(real) && canWrite(dirname(real)) && (statSync(real).mode & 0o222) !== 0) return;
    throw new UserError(
      `The checklist ${path} is read-only, or its folder is, so no box could be ticked. Make it writable.`,
    );
  };
  const move = (from: string, to: string): void => {
    const { stateFolder } = ownFolders();
    new UserFiles(stateFolder, dirname(to), 'checklist').save([basename(to)]);
    mkdirSync(dirname(to), { recursive: true });
    renamePatiently(from, to);
  };
  return {
    path,
    exists: () => existsSync(path),
    moveFrom: (root, other) => move(join(root, other), path),
    moveTo(root, other) {
      move(path, join(root, other));
      const isFolderLeftEmpty = namesIn(dirname(path)).length === 0;
      if (isFolderLeftEmpty) rmdirSync(dirname(path));
    },
    assertWritable,
    read() {
      const { text, encoding } = readChecklistFile(path);
      encodingAtLastRead = encoding;
      return text;
    },
    write(text) {
      assertWritable();
      replaceUsersFile(path, encodeText(text, encodingAtLastRead), ownFolders().runFolder);
    },
    saveCopy() {
      if (!existsSync(path)) return null;
      const real = realpathSync(path);
      const userFiles = new UserFiles(ownFolders().stateFolder, dirname(real), 'checklist');
      userFiles.save([basename(real)]);
      return userFiles.savedAt && join(userFiles.savedAt, basename(real));
    },
    watch(listener) {
      // Polled, because an editor that saves by renaming ends a watch on the file itself.
      const timer = setInterval(listener, WATCH_EVERY_MS);
      return () => clearInterval(timer);
    },
    readDocument: textWithin,
    makeFolder() {
      try {
        mkdirSync(dirname(path), { recursive: true });
      } catch (error) {
        throw new UserError(`The folder ${dirname(path)} cannot be made for the plan (${messageOf(error)}).`);
      }
    },
    documents: (globs, workspace) => planDocuments(path, globs, workspace),
  };
}

function canWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The files that a glob finds from `folder`, by name. A link is not followed, since it may lead to a file that is private. */
export const filesMatching = (glob: string | string[], folder: string): string[] =>
  globSync(glob, { cwd: folder, followSymbolicLinks: false, expandDirectories: false })
    .sort()
    .map((name) => resolve(folder, name));

/** The documents that go with the plan at `plan`, in the order of the globs. */
export function planDocuments(plan: string, globs: string[], workspace: string): PlanDocument[] {
  const found = globs.flatMap((glob) =>
    filesMatching(glob.replace(/^\//, ''), glob.startsWith('/') ? workspace : dirname(plan)),
  );
  return [...new Set(found)]
    .filter((path) => path !== plan)
    .map((path) => ({ path, read: (maxBytes) => textWithin(path, maxBytes) }));
}

export function textWithin(path: string, maxBytes: number): string | null {
  const stats = statsOf(path);
  if (!stats?.isFile() || stats.size > maxBytes) return null;
  try {
    return readUserFile(path, 'document', 1, '').text.replace(/^\ufeff/, '');
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
