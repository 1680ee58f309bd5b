// A worktree run marks a copy of the user's checklist, so that their checkout stays as it is.

import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withMarks } from '../../engine/checklist/marks.ts';
import { withEarnedTicks, withMarksOfCopy } from '../../engine/checklist/merge-marks.ts';
import type { Checklist } from '../../engine/checklist/model.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import { UserError } from '../../engine/errors.ts';
import type { RunState } from '../../engine/log/state.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { readIfThere, replaceFile, replaceUsersFile } from '../store/text-file.ts';
import { statsOf, UserFiles } from '../store/user-files.ts';
import type { Project } from './project.ts';
import type { RunPaths } from './run-paths.ts';

/** The user's checklist as the run last saw it. */
export const lastCopiedPath = ({ runFolder }: RunPaths): string => join(runFolder, 'checklist.user.md');

const parse = ({ tasksFile, settings }: Project, text: string): Checklist =>
  parseChecklist(text, tasksFile, settings.checklist);

/**
 * Copies the user's checklist into the worktree, and again whenever they have edited it, keeping the marks made there.
 * Returns where the earlier copy was saved, if it had been edited too.
 */
export function copyChecklistIn(project: Project, paths: RunPaths, state: RunState): string | null {
  const users = checklistFile(project.tasksFile).read();
  const lastCopied = readIfThere(lastCopiedPath(paths));
  const copy = readIfThere(paths.tasksFile);
  if (users === lastCopied && copy !== null) return null;

  const earlier = new UserFiles(project.stateFolder, dirname(paths.tasksFile), 'checklist');
  let text = users;
  if (lastCopied !== null && copy !== null) {
    text = withMarksOfCopy(parse(project, users), parse(project, lastCopied), parse(project, copy));
    if (hasCopyOwnLines(project, paths)) earlier.save([basename(paths.tasksFile)]);
  } else if (!state.merged) text = withEarnedTicks(parse(project, users), state.tasks);
  mkdirSync(dirname(paths.tasksFile), { recursive: true });
  // A link that git checked out may lead back to the user's own file.
  if (statsOf(paths.tasksFile)?.isSymbolicLink()) rmSync(paths.tasksFile);
  replaceUsersFile(paths.tasksFile, text, paths.runFolder);
  replaceFile(lastCopiedPath(paths), users, 0o600);
  return earlier.savedAt;
}

/** Whether the run's copy says anything, marks aside, that neither the user's checklist nor `committed` has said. */
export function hasCopyOwnLines(project: Project, paths: RunPaths, committed: string | null = null): boolean {
  const others = [readIfThere(project.tasksFile), readIfThere(lastCopiedPath(paths)), committed];
  const known = new Set(others.flatMap((text) => unmarkedLines(project, text ?? '')));
  return unmarkedLines(project, readIfThere(paths.tasksFile) ?? '').some((line) => !known.has(line));
}

export function unmarkedLines(project: Project, text: string): string[] {
  const checklist = parseIfPossible(project, text);
  if (!checklist) return linesOf(text);
  const openAll = checklist.items.map((item) => ({ item, mark: ' ' }));
  return linesOf(withMarks(checklist, openAll));
}

/** By the time of a merge the file may have been emptied, or put to another use. */
export function parseIfPossible(project: Project, text: string): Checklist | null {
  try {
    return parse(project, text);
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}

export const linesOf = (text: string): string[] => text.split(/\r?\n/);
