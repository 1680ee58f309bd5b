import { UserError } from '../../engine/errors.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { RunLog } from '../../engine/log/run-log.ts';
import { systemClock } from '../clock.ts';
import { readRun } from '../store/runs.ts';
import type { Project } from './project.ts';
import { runPaths, withChecklistOf } from './run-paths.ts';
import type { WorkspaceLock } from './workspace-lock.ts';
import { fastForward, isMerged } from './worktree.ts';
import { copyTicksBack, isChecklistAsCopied } from './worktree-checklist.ts';

export interface Merged {
  worktree: Worktree;
  commit: string;
  /** The base branch had the commits already. */
  wasMerged: boolean;
}

/** Brings a worktree run's commits and ticks to the user's checkout. */
export async function mergeRun(given: Project, runId: string, lock: WorkspaceLock): Promise<Merged> {
  const reader = readRun(given.stateFolder, runId);
  const { started, tasks } = reader.state;
  if (!started?.worktree)
    throw new UserError(`Run ${runId} did not use --worktree: its work is in your checkout already.`);
  const { worktree } = started;
  const lastCommit = [...tasks.values()].findLast(({ commit }) => commit !== null)?.commit;
  if (!lastCommit) throw new UserError(`Run ${runId} has no verified commit to merge.`);

  const project = withChecklistOf(given, started);
  const paths = runPaths(project, runId, worktree);
  const wasMerged = await isMerged(worktree);
  const isAsCopied = isChecklistAsCopied(project, paths);
  const commit = wasMerged ? lastCommit : await fastForward(worktree, isAsCopied ? project.tasksFile : null);
  copyTicksBack(project, paths, reader.state, isAsCopied);
  new RunLog(reader.state, lock.openJournal(reader), systemClock).record({ type: 'run.merged', commit });
  return { worktree, commit, wasMerged };
}
