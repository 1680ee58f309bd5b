// Brings a worktree run's ticks back to the user's checklist.

import { basename, dirname } from 'node:path';
import { withEarnedTicks } from '../../engine/checklist/merge-marks.ts';
import type { Project } from '../../engine/checklist/project.ts';
import type { RunState } from '../../engine/log/state.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { git } from '../git/git.ts';
import { entryAt } from '../git/questions.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { decodeText, readTextIfThere, replaceFile } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';
import type { RunPaths } from './run-paths.ts';
import { lastCopiedPath, linesOf, parseIfPossible, unmarkedLines } from './worktree-checklist.ts';

const REGULAR_FILE_MODE_PREFIX = '100';

export const isChecklistAsCopied = (project: Project, paths: RunPaths): boolean =>
  readTextIfThere(project.tasksFile) === readTextIfThere(lastCopiedPath(paths));

/** Whether the user's checklist has an open box for a task that the run has completed. */
export function lacksTicks(project: Project, state: RunState): boolean {
  const users = readTextIfThere(project.tasksFile);
  return users !== null && withTicks(project, users, state) !== users;
}

/** The checklist as `commit` has it, in the form that a checkout would give it. */
export async function committedChecklist(project: Project, repository: string, commit: string): Promise<string | null> {
  const name = relativeInside(repository, project.tasksFile);
  const entry = name === null ? null : await entryAt(repository, commit, name);
  if (!entry?.mode.startsWith(REGULAR_FILE_MODE_PREFIX)) return null;
  return decodeText((await git(repository, ['cat-file', '--filters', `${commit}:${name}`])).bytes);
}

export interface TicksRequest {
  project: Project;
  paths: RunPaths;
  state: RunState;
  /** The checklist in the commit that has just been merged. */
  committed: string | null;
  /** Before the merge, the user's checklist was as the run last saw it. */
  wasAsCopied: boolean;
}

/**
 * Ticks the user's checklist, which git does not do if it is uncommitted, ignored or outside the repository. Returns
 * where it was saved, if more than its marks had to change.
 */
export function copyTicksBack({ project, paths, state, committed, wasAsCopied }: TicksRequest): string | null {
  if (readTextIfThere(project.tasksFile) === null) return null;
  const file = checklistFile(project.tasksFile, { stateFolder: project.stateFolder, runFolder: paths.runFolder });
  const users = file.read();
  const ticked = withTicks(project, users, state);
  const copy = readTextIfThere(paths.tasksFile) ?? '';
  const text = committed !== null && wasAsCopied && hasOnlyEditsOfCopy(committed, ticked, copy) ? committed : ticked;

  const earlier = new UserFiles(project.stateFolder, dirname(project.tasksFile), 'merge');
  const kept = new Set(unmarkedLines(project, text));
  if (unmarkedLines(project, users).some((line) => !kept.has(line))) earlier.save([basename(project.tasksFile)]);
  if (text !== users) file.write(text);
  if (wasAsCopied) replaceFile(lastCopiedPath(paths), text, 0o600);
  return earlier.savedAt;
}

/** Not so if the user has edited their checklist since the commit: the run's copy then has their version of those lines. */
function hasOnlyEditsOfCopy(committed: string, users: string, copy: string): boolean {
  const inCommit = new Set(linesOf(committed));
  const inUsers = new Set(linesOf(users));
  const inCopy = new Set(linesOf(copy));
  const differing = [...inCommit, ...inUsers].filter((line) => inCommit.has(line) !== inUsers.has(line));
  return differing.every((line) => inCopy.has(line) === inCommit.has(line));
}

function withTicks(project: Project, text: string, state: RunState): string {
  const checklist = parseIfPossible(project, text);
  return checklist ? withEarnedTicks(checklist, state.tasks) : text;
}
