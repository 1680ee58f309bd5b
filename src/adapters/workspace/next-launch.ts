import { existsSync } from 'node:fs';
import type { Project } from '../../engine/checklist/project.ts';
import { applyEvent } from '../../engine/log/fold.ts';
import { emptyState, type RunState } from '../../engine/log/state.ts';
import { isoTime } from '../../engine/text/format.ts';
import { findResumable, inheritanceOf } from './open-run.ts';
import { runPaths } from './run-paths.ts';

export interface NextLaunch {
  /** The run that would be resumed, or a state that holds only what a new run would inherit. */
  resumed: RunState;
  workspace: string;
  tasksFile: string;
}

/** Where the next launch would work, and on what. It only reads. */
export async function findNextLaunch(project: Project): Promise<NextLaunch> {
  const resumed = (await findResumable(project))?.state ?? emptyState();
  const inheritance = resumed.started ? null : inheritanceOf(project);
  if (inheritance) applyEvent(resumed, { ...inheritance, at: isoTime(Date.now()) });
  const paths = resumed.started && runPaths(project, resumed.started.runId, resumed.started.worktree);
  // A worktree that has gone would be made again, with a copy of the project's checklist.
  const { workspace, tasksFile } = paths && existsSync(paths.tasksFile) ? paths : project;
  return { resumed, workspace, tasksFile };
}
