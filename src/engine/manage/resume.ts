import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import { hasWorkLeft, unfinishedTasks } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';

/** Whether a launch carries on the newest run of its checklist, or begins a new one. */
export async function shouldResume(
  state: RunState,
  settings: Settings,
  isMergedOrDropped: () => Promise<boolean>,
): Promise<boolean> {
  if (!state.started) return false;
  const { runId, worktree } = state.started;
  const hasUnfinishedTask = unfinishedTasks(state).length > 0;
  if (worktree) {
    if (state.merged && !hasWorkLeft(state)) return false;
    // Until the branch is merged, the user's checklist lacks the ticks, and a new run would do the tasks again.
    const isComplete = state.ended?.outcome === 'completed' && !hasUnfinishedTask;
    return !isComplete || !(await isMergedOrDropped());
  }
  if (!hasWorkLeft(state)) return false;
  if (!settings.git.worktree) return true;
  if (!hasUnfinishedTask) return false;
  throw new UserError(
    `Run ${runId} has an unfinished task in this checkout. Finish it without ${settings.jobs > 1 ? '--jobs' : '--worktree'}, or undo it with "agy-runner rollback".`,
  );
}
