import { requireRepository } from '../../adapters/git/locate.ts';
import { readRun } from '../../adapters/store/run-store.ts';
import { checklistName } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import { verifiedCommits } from '../../engine/land/merge-state.ts';
import { uncommittedRounds } from '../../engine/log/queries.ts';
import { commitRun } from '../../engine/manage/commit-run.ts';
import { plural } from '../../engine/text/format.ts';
import { titleOf } from '../../ui/report/overview.ts';
import { adapters } from '../adapters.ts';
import { exitCodeFor } from '../background.ts';
import { stopSignal } from '../exit.ts';
import { flagsForUpdate } from '../later-launch.ts';
import type { Flags } from '../project.ts';
import { startRun } from '../start-run.ts';
import { withStoppedRun } from '../stopped-run.ts';
import type { ChosenRun } from '../tell-run.ts';
import { runToTell, say } from '../tell-run.ts';

// The commands that ready a run's work for the user's branch.

export async function update(flags: Flags, wanted: string | undefined): Promise<number> {
  const chosen = await runToTell(flags, wanted, (run) => run.hasWorktree);
  return exitCodeFor(await startRun(await flagsForUpdate(flags, chosen)));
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
