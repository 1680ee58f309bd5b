// The files that would be lost if a run's worktree were removed.

import { join } from 'node:path';
import { baseRevision } from '../../engine/land/merge-state.ts';
import type { WorktreeRun } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { relativeInside, relativePath } from '../../engine/text/paths.ts';
import { isAmong } from '../../engine/verify/globs.ts';
import { git } from '../git/git.ts';
import { history, tipOf } from '../git/questions.ts';
import { statsOf } from '../store/file-entries.ts';
import { hashOf, readIndex } from './fast-forward.ts';
import { hasSameContent, listWork } from './folder-contents.ts';
import { hasCopyOwnLines } from './worktree-checklist.ts';

/** What git ignores in a folder of such a name does not hold a worktree back. It is saved, in case it was no output. */
const BUILD_FOLDER = /(^|\/)(dist|out|build|coverage)\//;

export interface OwnFiles {
  /** They can be had nowhere else. */
  files: string[];
  /** Files that a build or the checks would write again. Paths are from the worktree's top. */
  output: string[];
}

/** The files of one repository, by what git knows of them. */
interface GitView {
  /** The working file is as the last commit has it. */
  committed: Set<string>;
  edited: string[];
  /** The index has a version that is neither committed nor in the working file. */
  staged: string[];
  /** Folders end with a slash. */
  ignored: string[];
}

export async function findOwnFiles(run: WorktreeRun): Promise<OwnFiles> {
  const { project, paths, worktree, state } = run;
  const { files, repositories } = listWork(worktree.path);
  const views: GitView[] = [];
  for (const inner of repositories) views.push(await viewOf(worktree.path, inner));
  const ignored = new Set(views.flatMap((view) => view.ignored));
  const checklist = relativeInside(worktree.path, paths.tasksFile);
  const isElsewhere = (name: string): boolean =>
    views.some(({ committed }) => committed.has(name)) ||
    hasSameContent(join(worktree.path, name), join(worktree.repository, name));
  const leftByChecks = new Set([...state.checkOutput, ...state.rewrittenByChecks]);
  const isOutput = (name: string): boolean =>
    isAmong(relativePath(paths.workspace, join(worktree.path, name)), leftByChecks) ||
    (BUILD_FOLDER.test(name) && isAmong(name, ignored));

  const candidates = new Set([...files, ...views.flatMap(({ edited }) => edited)]);
  const own = [...candidates].filter((name) => name !== checklist && !isElsewhere(name));
  const onlyFiles = new Set([...own.filter((name) => !isOutput(name)), ...views.flatMap(({ staged }) => staged)]);
  const committed = await history.textAt(worktree.repository, await baseOrTip(worktree), project.tasksFile);
  if (hasCopyOwnLines(run, committed)) onlyFiles.add(checklist ?? paths.tasksFile);
  return { files: [...onlyFiles].sort(), output: own.filter(isOutput) };
}

const baseOrTip = async (worktree: Worktree): Promise<string> =>
  (await tipOf(worktree.repository, worktree.branch)) ?? baseRevision(history, worktree);

async function viewOf(top: string, inner: string): Promise<GitView> {
  const folder = join(top, inner);
  const fromTop = (name: string): string => (inner === '' ? name : `${inner}/${name}`);
  const options = ['--porcelain', '-z', '--no-renames', '--untracked-files=no', '--ignore-submodules=all'];
  const status = (await git(folder, ['status', ...options])).records;
  const differing = new Set(status.map((record) => record.slice(3)));
  const index = await readIndex(folder);
  for (const [name, { id, isUnwatched }] of index) {
    const stats = isUnwatched ? statsOf(join(folder, name)) : undefined;
    if (stats && (!stats.isFile() || (await hashOf(folder, name)) !== id)) differing.add(name);
  }
  const hasContent = (name: string): boolean => statsOf(join(folder, name))?.isDirectory() === false;
  const ignored = (await git(folder, ['ls-files', '-z', '-o', '--ignored', '--exclude-standard', '--directory']))
    .records;
  return {
    committed: new Set([...index.keys()].filter((name) => !differing.has(name)).map(fromTop)),
    edited: [...differing].filter(hasContent).map(fromTop),
    staged: status.filter((record) => /^[AMT][^ ]/.test(record)).map((record) => fromTop(record.slice(3))),
    ignored: ignored.map(fromTop),
  };
}
