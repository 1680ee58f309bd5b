import { existsSync } from 'node:fs';
import { basename, join, relative, resolve, sep } from 'node:path';
import { dialectOf } from '../../engine/checklist/dialect.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import type { Worktree } from '../../engine/log/events.ts';
import type { RunState } from '../../engine/log/state.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { runFolder } from '../store/runs.ts';

/** Where a run keeps its files, and where its work is done: in the project, or in a worktree with a copy of the checklist. */
export interface RunPaths {
  runId: string;
  runFolder: string;
  workspace: string;
  tasksFile: string;
  worktree: Worktree | null;
}

export function runPaths(project: Project, runId: string, worktree: Worktree | null): RunPaths {
  const folder = runFolder(project.stateFolder, runId);
  const inPlace = { runId, runFolder: folder, worktree, workspace: project.workspace, tasksFile: project.tasksFile };
  if (!worktree) return inPlace;
  if (!existsSync(worktree.repository)) {
    throw new UserError(
      `Run ${runId} has a worktree of ${worktree.repository}, which has moved. Move it back; or run "git worktree repair", ` +
        `take what you want from the branch ${worktree.branch}, and drop the run with "agy-runner clean ${runId} --force".`,
    );
  }
  const inRepository = relativeInside(worktree.repository, project.tasksFile);
  const tasksFile =
    inRepository === null ? join(folder, 'worktree', basename(project.tasksFile)) : join(worktree.path, inRepository);
  const workspace = join(worktree.path, relativeInside(worktree.repository, project.workspace) ?? '');
  return { ...inPlace, tasksFile, workspace };
}

/** A side lane's worktree lies beside the run's own. It has no branch. */
export const worktreeOfLane = (worktree: Worktree, lane: number): Worktree => ({
  ...worktree,
  path: `${worktree.path}-lane-${lane}`,
});

/** What the runner keeps about a lane, in the run's folder. */
export const laneFile = (folder: string, lane: number, name: 'index' | 'installed' | 'checklist' | 'ready'): string =>
  join(folder, `lane-${lane}.${name}`);

/** The project with the checklist that this run was started on, whatever the flags name now, read as the run reads it. */
export const withChecklistOf = (project: Project, state: RunState): Project => ({
  ...project,
  tasksFile: resolve(project.workspace, state.started?.tasksFile ?? project.tasksFile),
  dialect: dialectOf(project.settings, state),
});

/** The settings file as the run's workspace sees it. */
export const settingsFileFrom = ({ workspace }: RunPaths, { settingsFile }: Project): string | null =>
  settingsFile && relative(workspace, settingsFile).replaceAll(sep, '/');
