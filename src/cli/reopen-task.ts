// Redo and undo while no runner is at work.

import { runsOfChecklist } from '../adapters/store/run-choice.ts';
import { readRun } from '../adapters/store/runs.ts';
import { isMergedOrDropped } from '../adapters/workspace/merge-state.ts';
import { reviewEdits } from '../engine/checklist/edit-review.ts';
import { quote } from '../engine/checklist/edits.ts';
import { toListedTask } from '../engine/checklist/listing.ts';
import type { ChecklistItem } from '../engine/checklist/model.ts';
import { checklistName } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import type { Reopening } from '../engine/log/commands.ts';
import { allRecords, hasWorkLeft, unfinishedTasks } from '../engine/log/queries.ts';
import type { RunState } from '../engine/log/state.ts';
import type { RunServices } from '../engine/run/options.ts';
import { collectUnseen } from '../engine/run/recover.ts';
import { reopenTasks } from '../engine/run/reopen.ts';
import { planUndo } from '../engine/run/undo.ts';
import { withStoppedRun } from './stopped-run.ts';
import { assertAcceptable, type ChosenRun, itemCalled } from './tell-run.ts';

export function taskCalled(run: ChosenRun, id: string): ChecklistItem {
  const item = itemCalled(run, id);
  if (item.isGroup) throw new UserError(`${quote(item)} is a group, so name one of its tasks.`);
  return item;
}

export const howToGoOn = ({ state }: ChosenRun): string =>
  `To have the agent work on it, type: ${state.launch?.command ?? 'agy-runner'}`;

/** `confirm` is told the files that an undo would change, and throws to leave all as it is. Returns the run that was changed. */
export async function reopenInStoppedRun(
  latest: ChosenRun,
  command: Reopening,
  confirm: (paths: string[]) => Promise<void> = async () => {},
): Promise<ChosenRun> {
  const isUndo = command.type === 'undo';
  const [run = latest, ...laterRuns] = isUndo ? runsSinceDone(latest, command.task) : [];
  if (run !== latest) await assertAllInCheckout([run, ...laterRuns]);
  const isForNextRun = run !== latest || (await isMergedForGood(run));
  const ofLaterRuns = laterRuns.flatMap(({ state }) => allRecords(state));

  const state = await withStoppedRun(run, { isInCheckout: isForNextRun, mayRevert: isUndo }, async (services) => {
    const { log, checklist } = services;
    assertAcceptable(command, { ...log.state, listing: checklist.read().tasks.map(toListedTask) });
    checklist.file.assertWritable();
    await accountForLastLaunch(services);
    if (isUndo) await confirm((await planUndo(services, command.task, ofLaterRuns)).paths);
    log.record({ type: 'command.accepted', command, source: 'offline' });
    const refusals = await reopenTasks(services, new AbortController().signal, isForNextRun);
    const refusal = refusals.get(command.task);
    if (refusal !== undefined) throw new UserError(refusal);
    return log.state;
  });
  if (run !== latest) await passOn(latest, state, command.task);
  return { ...run, state };
}

/** The newest run that did the task, and those after it. Empty if none did. */
function runsSinceDone(latest: ChosenRun, key: string): ChosenRun[] {
  const { project } = latest;
  const runs: ChosenRun[] = [];
  for (const runId of runsOfChecklist(project.stateFolder, checklistName(project)).reverse()) {
    const run = runId === latest.runId ? latest : { project, runId, state: readRun(project.stateFolder, runId).state };
    runs.unshift(run);
    if (allRecords(run.state).some((task) => task.key === key && task.state === 'done')) return runs;
  }
  return [];
}

/** Such a run is never resumed. */
const isMergedForGood = async ({ project, state }: ChosenRun): Promise<boolean> =>
  Boolean(state.started?.worktree) &&
  !hasWorkLeft(state) &&
  (state.merged || (await isMergedOrDropped(project, state)));

async function assertAllInCheckout(runs: ChosenRun[]): Promise<void> {
  for (const run of runs) {
    const { runId, state } = run;
    if (unfinishedTasks(state).length > 0)
      throw new UserError(
        `An earlier run did that task, so first finish or roll back the task that run ${runId} is on.`,
      );
    if (state.started?.worktree && !(await isMergedForGood(run)))
      throw new UserError(`An earlier run did that task, so first finish and merge run ${runId}.`);
  }
}

/** Otherwise what is changed now would be taken for the work of a session that was cut off. */
async function accountForLastLaunch(services: RunServices): Promise<void> {
  const { log, files } = services;
  await collectUnseen(services);
  if (reviewEdits(services, files.crashNote(log.state.launch?.id ?? null)?.checklist ?? null))
    throw new UserError('An edit of the checklist waits for your decision, so resume the run first.');
}

/** It is the latest run that the next launch resumes or inherits from. */
function passOn(latest: ChosenRun, { reopened }: RunState, key: string): Promise<void> {
  return withStoppedRun(latest, { isInCheckout: true }, async ({ log }) => {
    const ofTask = [...reopened.values()].filter(({ task }) => task === key);
    log.record({ type: 'run.inherited', notes: [], hints: [], reopened: ofTask });
  });
}
