import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { checklistAfterMerge, checklistForWorktree, hasOwnLines } from '../../engine/checklist/copies.ts';
import type { RunPaths, WorktreeRun } from '../../engine/land/run-paths.ts';
import type { CopiedIn } from '../../engine/manage/ports.ts';
import { mergeText } from '../git/merge-file.ts';
import { checklistFile, readChecklistFile } from '../store/checklist-file.ts';
import { statsOf } from '../store/file-entries.ts';
import { encodeText, readTextIfThere, replaceFile, replaceUsersFile } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';

// A worktree run marks a copy of the user's checklist, so that their checkout stays as it is.

/** The user's checklist as the run last saw it. */
const lastCopiedPath = ({ runFolder }: RunPaths): string => join(runFolder, 'checklist.user.md');

export const isChecklistAsCopied = ({ project, paths }: WorktreeRun): boolean =>
  readTextIfThere(project.tasksFile) === readTextIfThere(lastCopiedPath(paths));

export async function copyChecklistIn(run: WorktreeRun): Promise<CopiedIn> {
  const { project, paths, state } = run;
  const { text: users, encoding } = readChecklistFile(project.tasksFile);
  const lastCopied = readTextIfThere(lastCopiedPath(paths));
  const copy = readTextIfThere(paths.tasksFile);
  if (users === lastCopied && copy !== null) return { wasEdit: false, savedAt: null };

  const { text, losesLines } = await checklistForWorktree(mergeText, project, state, { users, lastCopied, copy });
  // A task may have been added meanwhile.
  if (readTextIfThere(paths.tasksFile) !== copy) return copyChecklistIn(run);
  const earlier = new UserFiles(project.stateFolder, dirname(paths.tasksFile), 'checklist');
  if (losesLines) earlier.save([basename(paths.tasksFile)]);
  writeCopy(paths.tasksFile, encodeText(text, encoding), paths.runFolder);
  replaceFile(lastCopiedPath(paths), users, 0o600);
  return { wasEdit: lastCopied !== null && copy !== null, savedAt: earlier.savedAt };
}

export function writeCopy(path: string, bytes: Buffer, runFolder: string): void {
  mkdirSync(dirname(path), { recursive: true });
  // A link that git checked out may lead back to the user's own file.
  if (statsOf(path)?.isSymbolicLink()) rmSync(path);
  replaceUsersFile(path, bytes, runFolder);
}

export async function bringTicks(
  { project, paths, state }: WorktreeRun,
  committed: string | null,
  wasAsCopied: boolean,
): Promise<string | null> {
  if (readTextIfThere(project.tasksFile) === null) return null;
  const file = checklistFile(project.tasksFile, { stateFolder: project.stateFolder, runFolder: paths.runFolder });
  const users = file.read();
  const copy = readTextIfThere(paths.tasksFile) ?? '';
  const { text, losesLines } = await checklistAfterMerge(mergeText, project, state, {
    users,
    lastCopied: readTextIfThere(lastCopiedPath(paths)),
    copy,
    committed: wasAsCopied ? committed : null,
  });

  const earlier = new UserFiles(project.stateFolder, dirname(project.tasksFile), 'merge');
  if (losesLines) earlier.save([basename(project.tasksFile)]);
  if (text !== users) file.write(text);
  if (wasAsCopied) replaceFile(lastCopiedPath(paths), text, 0o600);
  return earlier.savedAt;
}

/** Whether the run's copy says anything, marks aside, that neither the user's checklist nor `committed` has said. */
export function hasCopyOwnLines({ project, paths }: WorktreeRun, committed: string | null): boolean {
  const others = [readTextIfThere(project.tasksFile), readTextIfThere(lastCopiedPath(paths)), committed];
  return hasOwnLines(project, readTextIfThere(paths.tasksFile) ?? '', others);
}
