// A worktree run marks a copy of the user's checklist, so that their checkout stays as it is.

import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withMarksOfCopy, withTicksOfCopy } from '../../engine/checklist/merge-marks.ts';
import type { Checklist } from '../../engine/checklist/model.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import type { RunState } from '../../engine/log/state.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';
import type { Project } from './project.ts';
import type { RunPaths } from './run-paths.ts';

/** The user's checklist as the run last saw it. */
const lastCopiedPath = ({ runFolder }: RunPaths): string => join(runFolder, 'checklist.user.md');

/** Copies the user's checklist into the worktree, and again whenever they have edited it, keeping the marks made there. */
export function copyChecklistIn(project: Project, paths: RunPaths): void {
  const users = checklistFile(project.tasksFile).read();
  const lastCopied = readIfThere(lastCopiedPath(paths));
  const copy = readIfThere(paths.tasksFile);
  if (users === lastCopied && copy !== null) return;
  const parse = (text: string): Checklist => parseChecklist(text, project.tasksFile, project.settings.checklist);
  const hasMarksToKeep = lastCopied !== null && copy !== null;
  const text = hasMarksToKeep ? withMarksOfCopy(parse(users), parse(lastCopied), parse(copy)) : users;
  mkdirSync(dirname(paths.tasksFile), { recursive: true });
  // A link that git checked out may lead back to the user's own file.
  if (lstatSync(paths.tasksFile, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(paths.tasksFile);
  replaceFile(paths.tasksFile, text);
  replaceFile(lastCopiedPath(paths), users, 0o600);
}

export const isChecklistAsCopied = (project: Project, paths: RunPaths): boolean =>
  readIfThere(project.tasksFile) === readIfThere(lastCopiedPath(paths));

/** A checklist that git ignores, or that lies outside the repository, does not get its ticks from the merge. */
export function copyTicksBack(project: Project, paths: RunPaths, state: RunState, wasAsCopied: boolean): void {
  const users = readIfThere(project.tasksFile);
  const copy = readIfThere(paths.tasksFile);
  if (users === null || copy === null) return;
  const parse = (text: string): Checklist => parseChecklist(text, project.tasksFile, project.settings.checklist);
  const text = withTicksOfCopy(parse(users), parse(copy), state.tasks);
  if (text !== users) replaceFile(project.tasksFile, text);
  if (wasAsCopied) replaceFile(lastCopiedPath(paths), text, 0o600);
}
