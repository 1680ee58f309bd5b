import { basename, join, resolve } from 'node:path';
import { type Disk, dialectOf, type Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import type { Worktree } from '../log/events.ts';
import { runFolder } from '../log/file-names.ts';
import type { RunState } from '../log/state.ts';
import { relativeInside, relativePath } from '../text/paths.ts';

/** Where a run keeps its files, and where its work is done: in the project, or in a worktree with a copy of the checklist. */
export interface RunPaths {
  runId: string;
  runFolder: string;
  workspace: string;
  tasksFile: string;
  worktree: Worktree | null;
}

/** A run that works in a worktree. `project` has the run's own checklist. */
export interface WorktreeRun {
  project: Project;
  paths: RunPaths;
  worktree: Worktree;
  state: RunState;
}

/** Null for a run in place. Throws if the project has moved. */
export function asWorktreeRun(disk: Pick<Disk, 'exists'>, given: Project, state: RunState): WorktreeRun | null {
  if (!state.started?.worktree) return null;
  const { runId, worktree } = state.started;
  const project = withChecklistOf(given, state);
  return { project, paths: runPaths(disk, project, runId, worktree), worktree, state };
}

export function runPaths(
  disk: Pick<Disk, 'exists'>,
  project: Project,
  runId: string,
  worktree: Worktree | null,
): RunPaths {
  const folder = runFolder(project.stateFolder, runId);
  const inPlace = { runId, runFolder: folder, worktree, workspace: project.workspace, tasksFile: project.tasksFile };
  if (!worktree) return inPlace;
  if (!disk.exists(worktree.repository)) {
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

/** The project with the checklist that this run was started on, whatever the flags name now, read as the run reads it. */
export const withChecklistOf = (project: Project, state: RunState): Project => ({
  ...project,
  tasksFile: resolve(project.workspace, state.started?.tasksFile ?? project.tasksFile),
  dialect: dialectOf(project.dialect, state),
});

/** The settings file as the run's workspace sees it. */
export const settingsFileFrom = ({ workspace }: RunPaths, { settingsFile }: Project): string | null =>
  settingsFile && relativePath(workspace, settingsFile);

export const branchOfRun = (runId: string): string => `agy-runner/${runId}`;

/** The log names what `clean` deletes, and an agent can write to the log. So the names must be the run's own. */
export const isNamedForRun = ({ branch, path }: Worktree, runId: string): boolean =>
  branch === branchOfRun(runId) && path.endsWith(`-${runId}`);
