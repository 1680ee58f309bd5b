// A worktree run marks a copy of the user's checklist, so that their checkout stays as it is.

import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withMarks } from '../../engine/checklist/marks.ts';
import { withEarnedTicks, withMarksOfCopy } from '../../engine/checklist/merge-marks.ts';
import type { Checklist } from '../../engine/checklist/model.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import type { RunState } from '../../engine/log/state.ts';
import { mergeThreeWay, type ThreeVersions } from '../git/merge-file.ts';
import { readChecklistFile } from '../store/checklist-file.ts';
import { encodeText, readTextIfThere, replaceFile, replaceUsersFile } from '../store/text-file.ts';
import { statsOf, UserFiles } from '../store/user-files.ts';
import type { RunPaths } from './run-paths.ts';

/** The user's checklist as the run last saw it. */
export const lastCopiedPath = ({ runFolder }: RunPaths): string => join(runFolder, 'checklist.user.md');

const parse = ({ tasksFile, dialect }: Project, text: string): Checklist => parseChecklist(text, tasksFile, dialect);

/**
 * Copies the user's checklist into the worktree, and again whenever they have edited it, keeping the marks and the lines
 * that were added there. Returns what to tell the user.
 */
export async function copyChecklistIn(project: Project, paths: RunPaths, state: RunState): Promise<string | null> {
  const { text: users, encoding } = readChecklistFile(project.tasksFile);
  const lastCopied = readTextIfThere(lastCopiedPath(paths));
  const copy = readTextIfThere(paths.tasksFile);
  if (users === lastCopied && copy !== null) return null;

  const earlier = new UserFiles(project.stateFolder, dirname(paths.tasksFile), 'checklist');
  const isEdit = lastCopied !== null && copy !== null;
  let text = users;
  if (isEdit) {
    const [before, ofRun] = [parse(project, lastCopied), parse(project, copy)];
    text = withMarksOfCopy(parse(project, users), before, ofRun);
    if (hasCopyOwnLines(project, paths)) {
      const merged = await withEditsOfCopy({ ours: text, base: withMarksOfCopy(before, before, ofRun), theirs: copy });
      if (merged === null) earlier.save([basename(paths.tasksFile)]);
      text = merged ?? text;
    }
  } else if (!state.merged) text = withEarnedTicks(parse(project, users), state.tasks);
  mkdirSync(dirname(paths.tasksFile), { recursive: true });
  // A link that git checked out may lead back to the user's own file.
  if (statsOf(paths.tasksFile)?.isSymbolicLink()) rmSync(paths.tasksFile);
  replaceUsersFile(paths.tasksFile, encodeText(text, encoding), paths.runFolder);
  replaceFile(lastCopiedPath(paths), users, 0o600);
  if (earlier.savedAt)
    return `Your checklist has replaced the worktree's edited copy, which is saved in ${earlier.savedAt}.`;
  return isEdit ? 'Your edits to the checklist have reached the worktree.' : null;
}

/** Null if both sides have changed the same lines. */
async function withEditsOfCopy({ ours, base, theirs }: ThreeVersions<string>): Promise<string | null> {
  const merged = await mergeThreeWay({ ours: Buffer.from(ours), base: Buffer.from(base), theirs: Buffer.from(theirs) });
  return merged?.toString() ?? null;
}

/** Whether the run's copy says anything, marks aside, that neither the user's checklist nor `committed` has said. */
export function hasCopyOwnLines(project: Project, paths: RunPaths, committed: string | null = null): boolean {
  const others = [readTextIfThere(project.tasksFile), readTextIfThere(lastCopiedPath(paths)), committed];
  const known = new Set(others.flatMap((text) => unmarkedLines(project, text ?? '')));
  return unmarkedLines(project, readTextIfThere(paths.tasksFile) ?? '').some((line) => !known.has(line));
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
