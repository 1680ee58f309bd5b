import { requireRepository } from '../../adapters/git/locate.ts';
import { isLive } from '../../adapters/store/live-run.ts';
import { CHECKOUT } from '../../adapters/store/lock.ts';
import { readRun } from '../../adapters/store/run-store.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import { checklistName } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import type { HowMerged, Merged } from '../../engine/land/merge.ts';
import { verifiedCommits } from '../../engine/land/merge-state.ts';
import { asWorktreeRun } from '../../engine/land/run-paths.ts';
import type { RunEvent } from '../../engine/log/events.ts';
import type { RunHeading } from '../../engine/log/ports.ts';
import { CHECKS_WERE_OFF, uncommittedRounds } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { commitRun } from '../../engine/manage/commit-run.ts';
import { isMergedForGood } from '../../engine/manage/stopped-run.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { titleOf } from '../../ui/report/overview.ts';
import { describeEvent } from '../../ui/text/events.ts';
import { adapters } from '../adapters.ts';
import { stopSignal } from '../exit.ts';
import { assertIsNewest, launchUpdate } from '../later-launch.ts';
import { mergeLocked } from '../merge-run.ts';
import type { Flags } from '../project.ts';
import { claimsOfRun } from '../saved-run.ts';
import { withStoppedRun } from '../stopped-run.ts';
import type { ChosenRun } from '../tell-run.ts';
import { runToTell, say } from '../tell-run.ts';

// The commands that take a run's work to the user's branch.

const MAX_NAMED = 10;

const hasWorktree = (run: RunHeading): boolean => run.hasWorktree;

export async function merge(flags: Flags & { rebase?: boolean }, wanted: string | undefined): Promise<number> {
  const chosen = await runToTell(flags, wanted, hasWorktree);
  const { project } = chosen;
  const ofRun = claimsOfRun(project, chosen.runId);
  const merged = await WorkspaceLock.during(project, ofRun && [...ofRun, CHECKOUT], (lock) =>
    mergeLocked(project, lock, chosen.runId, {
      wantsLine: Boolean(flags.rebase),
      signal: stopSignal('The merge'),
      onEvent: printProgress,
    }),
  );
  return say(...describeMerge(merged, project.settings.build.enabled));
}

function printProgress(event: RunEvent, state: RunState): void {
  const line = describeEvent(event, state);
  if (line !== null) printLines([line]);
}

function describeMerge(merged: Merged, hasChecks: boolean): string[] {
  const { worktree, commit, how, innerRepositories, commitsLeft, tasksLeft, filesLeft, savedAt } = merged;
  const { base, branch, path } = worktree;
  const id = commit.slice(0, 7);
  const checked = (words: string): string => (hasChecks ? words : CHECKS_WERE_OFF);
  const headlines: Record<HowMerged, string> = {
    already: `${base} already has the commits of ${branch}.`,
    fastForward: `Fast-forwarded ${base} to ${id}.`,
    handMade: `Fast-forwarded ${base} to ${id}. ${checked('It has passed the checks.')}`,
    mergeCommit: `Merged ${branch} into ${base} as ${id}. ${checked('The two have passed the checks together.')}`,
    straightLine: `Put the run's commits on top of ${base}, up to ${id}. ${checked('Each has passed the checks there.')}`,
  };
  const lines = [headlines[how]];
  if (innerRepositories.length > 0)
    lines.push(`Brought the run's commits in ${listSome(innerRepositories, MAX_NAMED)} too.`);
  if (savedAt) lines.push(`The run had changed the checklist's text. Yours is saved in ${savedAt}.`);
  if (merged.archivedTo)
    lines.push(
      `The checklist is archived at ${merged.archivedTo}. Your own file was in no commit, so it is still there.`,
    );
  if (commitsLeft > 0)
    lines.push(
      `Left out ${plural(commitsLeft, 'commit')} that no check has seen. To take all of the branch: git merge ${branch}`,
    );
  if (filesLeft.length > 0)
    lines.push(`These files are in no commit, so they are still only in ${path}: ${listSome(filesLeft, MAX_NAMED)}`);
  if (tasksLeft.length > 0)
    lines.push(`Not done, and so not merged: ${listSome(tasksLeft.map((text) => `"${oneLine(text, 60)}"`))}.`);
  else if (commitsLeft === 0 && filesLeft.length === 0) lines.push('"agy-runner clean" removes the worktree.');
  return lines;
}

export async function update(flags: Flags, wanted: string | undefined): Promise<number> {
  const chosen = await runToTell(flags, wanted, hasWorktree);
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
  return launchUpdate(flags, chosen, 'only');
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
