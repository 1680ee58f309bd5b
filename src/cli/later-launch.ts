import { relative } from 'node:path';
import { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { claimOfChecklist, isLive } from '../adapters/store/lock.ts';
import { runFiles } from '../adapters/store/run-files.ts';
import { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import { ChecklistKeeper } from '../engine/checklist/keeper.ts';
import { checklistName, dialectOf } from '../engine/checklist/project.ts';
import { flagOf } from '../engine/config/choices.ts';
import { UserError } from '../engine/errors.ts';
import { approvalOf } from '../engine/goal/approval.ts';
import { asWorktreeRun, runPaths } from '../engine/land/run-paths.ts';
import type { Addition } from '../engine/log/commands.ts';
import { runFolder } from '../engine/log/file-names.ts';
import type { RunFiles } from '../engine/log/ports.ts';
import { addTask } from '../engine/manage/add.ts';
import { acceptOffline, assertAcceptable } from '../engine/manage/commands.ts';
import { isMergedForGood } from '../engine/manage/stopped-run.ts';
import { tasksLeft } from '../engine/run/task-order.ts';
import { loadBaseline } from '../engine/task/baseline-files.ts';
import { checkFlagsOf } from '../engine/verify/chosen-checks.ts';
import { adapters } from './adapters.ts';
import type { Flags } from './project.ts';
import { loadProject } from './project.ts';
import { openLog } from './saved-run.ts';
import type { ChosenRun } from './tell-run.ts';
import { writeReports } from './write-reports.ts';

// `update` and `revise` go on with the checks and the agent that the run had, which its flags may have chosen.

export const filesOfRun = ({ project, runId }: ChosenRun): RunFiles =>
  runFiles(runFolder(project.stateFolder, runId), new SecretKeeper(project.workspace, project.settings));

/** `typed`, with the run's checklist, checks and agent, and the plain command that would resume it. */
export function flagsOfRun(typed: Flags, run: ChosenRun): Flags {
  const { project, state } = run;
  const { agent, model, oneShot, interactive, acp } = typed;
  const earlier = agent === undefined ? state.launch?.agentFlags : {};
  const mode = oneShot || interactive || acp ? { oneShot, interactive, acp } : {};
  const files = filesOfRun(run);
  const checks = state.baseline
    ? checkFlagsOf(loadBaseline({ log: { state }, files }, state.baseline), project.settings)
    : {};
  const flags: Flags = {
    ...typed,
    ...earlier,
    ...mode,
    model: model ?? earlier?.model,
    ...checks,
    tasks: relative('.', project.tasksFile),
  };
  const isUsualChecklist = typed.tasks === undefined && project.tasksFile === loadProject(typed).tasksFile;
  return { ...flags, typed: wordsOf({ ...flags, tasks: isUsualChecklist ? undefined : flags.tasks }) };
}

function wordsOf(flags: Flags): string[] {
  const valued = (['workspace', 'tasks', 'config', 'agent', 'model', 'test'] as const).flatMap((name) =>
    [flags[name] ?? []].flat().flatMap((value) => [`--${name}`, value]),
  );
  const switches = (['oneShot', 'interactive', 'acp'] as const)
    .filter((name) => flags[name])
    .map((name) => `--${flagOf(name)}`);
  return [...valued, ...switches, ...(flags.buildValidation === false ? ['--no-build-validation'] : [])];
}

/** A launch resumes only the newest run of its checklist. */
export function assertIsNewest({ project, runId }: ChosenRun): void {
  const newest = adapters.runs.runsOfChecklist(project.stateFolder, checklistName(project)).at(-1);
  if (newest !== runId)
    throw new UserError(`Run ${runId} cannot go on, because run ${newest} has taken its checklist over.`);
}

/** For a launch that only brings the base branch in. Throws if the run cannot be updated. */
export async function flagsForUpdate(typed: Flags, chosen: ChosenRun): Promise<Flags> {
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
  return { ...flagsOfRun(typed, chosen), update: 'only' };
}

/** For a run that no runner is at work on. Returns the new task, and whether the next run of the checklist is to do it. */
export function addToStoppedRun(
  { project, runId }: ChosenRun,
  command: Addition,
): Promise<{ key: string; isAlone: boolean; isForNextRun: boolean }> {
  return WorkspaceLock.during(project, [claimOfChecklist(checklistName(project))], async (lock) => {
    const log = openLog(project, runId, lock);
    const { state } = log;
    assertAcceptable(command, state);
    const isForNextRun = Boolean(state.started?.goal) || (await isMergedForGood(adapters, project, state));
    const paths = runPaths(adapters.disk, project, runId, state.started?.worktree ?? null);
    // A worktree that has gone is made again, with the user's checklist.
    const place = !isForNextRun && adapters.disk.exists(paths.tasksFile) ? paths : project;
    const files = runFiles(paths.runFolder, lock.secrets);
    const file = checklistFile(place.tasksFile, { stateFolder: project.stateFolder, runFolder: paths.runFolder });
    const checklist = new ChecklistKeeper(file, files, dialectOf(project.dialect, state), () => {});
    const ports = { log, checklist, secrets: lock.secrets, approval: approvalOf(adapters, project, place) };
    const key = addTask(ports, command, { isLive: false, isForNextRun });
    acceptOffline(log, command);
    writeReports(paths.runFolder, state, lock.secrets);
    return { key, isForNextRun, isAlone: tasksLeft(state, checklist.read(), null).length === 1 };
  });
}

/** For a launch that does a task which has just been added. No other open task is begun for it. */
export function flagsForAddedTask(
  typed: Flags,
  run: ChosenRun,
  { key, isAlone, isForNextRun }: Awaited<ReturnType<typeof addToStoppedRun>>,
): Flags {
  return { ...flagsForMoreWork(typed, run, isForNextRun), task: isAlone ? undefined : key, retryFailed: true };
}

/** `isForNextRun`: the run is over for good, so a new one is begun like it. */
export function flagsForMoreWork(typed: Flags, run: ChosenRun, isForNextRun: boolean): Flags {
  const { kept } = run.state.launch ?? {};
  const ofNewRun = isForNextRun ? { ...kept, worktree: Boolean(run.state.started?.worktree) } : {};
  return { ...ofNewRun, ...flagsOfRun(typed, run) };
}
