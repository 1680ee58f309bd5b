import { requireRepository } from '../../adapters/git/locate.ts';
import { isLive } from '../../adapters/store/lock.ts';
import { readRun } from '../../adapters/store/run-store.ts';
import { checklistName } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import { verifiedCommits } from '../../engine/land/merge-state.ts';
import { asWorktreeRun } from '../../engine/land/run-paths.ts';
import { uncommittedRounds } from '../../engine/log/queries.ts';
import { commitRun } from '../../engine/manage/commit-run.ts';
import { isMergedForGood } from '../../engine/manage/stopped-run.ts';
import { plural } from '../../engine/text/format.ts';
import { titleOf } from '../../ui/report/overview.ts';
import { adapters } from '../adapters.ts';
import { exitCodeFor } from '../background.ts';
import { stopSignal } from '../exit.ts';
import { assertIsNewest, flagsOfRun } from '../later-launch.ts';
import type { Flags } from '../project.ts';
import { startRun } from '../start-run.ts';
import { withStoppedRun } from '../stopped-run.ts';
import type { ChosenRun } from '../tell-run.ts';
import { runToTell, say } from '../tell-run.ts';

// The commands that ready a run's work for the user's branch.

export async function update(flags: Flags, wanted: string | undefined): Promise<number> {
  const chosen = await runToTell(flags, wanted, (run) => run.hasWorktree);
  const { project, runId, state } = chosen;
  const run = asWorktreeRun(adapters.disk, project, state);
  if (!run) throw new UserError(`Run ${runId} did not use --worktree, so it has no branch of its own to update.`);
  if (await isLive(project.stateFolder, runId))
    throw new UserError(`Run ${runId} is live, and brings ${run.worktree.base} in by itself before it ends.`);
  if (await isMergedForGood(adapters, project, state))
    throw new UserError(`Run ${runId} is merged or dropped, so there is nothing to update.`);
  assertIsNewest(chosen);
  if ((await adapters.history.tipOf(run.worktree.repository, run.worktree.base)) === null)
    throw new UserError(`The run branched from ${run.worktree.base}, which no longer exists.`);
  return exitCodeFor(await startRun({ ...flagsOfRun(flags, chosen), update: 'only' }));
}

export async function commit(flags: Flags, wanted: string | undefined): Promise<number> {
  const chosen = await runToTell(flags, wanted, (run) => !run.hasWorktree);
  const { project } = chosen;
  const { runId, state } = wanted === undefined ? lastWithTasks(chosen) : chosen;
  await requireRepository(project.workspace, '"commit"');
  if (uncommittedRounds(state).length === 0) {
    const why =
      verifiedCommits(state).length > 0 ? 'has committed its tasks already' : 'has no verified task to commit';
    throw new UserError(`Run ${runId} ${why}.`);
  }
  const signal = stopSignal('The commit');
  const tasks = await withStoppedRun(project, runId, { isInCheckout: false, commits: true }, (ports) =>
    commitRun(ports, signal),
  );
  return say(
    ...tasks.map((task) => `${task.commit?.slice(0, 7)} ${titleOf(task)}`),
    `Made ${plural(tasks.length, 'commit')}.`,
  );
}

/** A run that only audited the result has no work of its own. */
function lastWithTasks(latest: ChosenRun): Pick<ChosenRun, 'runId' | 'state'> {
  const { project } = latest;
  for (const runId of adapters.runs.runsOfChecklist(project.stateFolder, checklistName(project)).reverse()) {
    const state = readRun(project.stateFolder, runId);
    if (state.tasksOpened > 0) return { runId, state };
  }
  return latest;
}
