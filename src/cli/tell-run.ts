// What the commands have in common that tell a run something from another terminal.

import { sendToLiveRun } from '../adapters/socket/send-command.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { claimOfChecklist } from '../adapters/store/lock.ts';
import { readChecklistOf } from '../adapters/store/project.ts';
import { readRun } from '../adapters/store/run-store.ts';
import { runIds } from '../adapters/store/runs.ts';
import { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import type { ChecklistItem } from '../engine/checklist/model.ts';
import { checklistName, type Project } from '../engine/checklist/project.ts';
import { findItem } from '../engine/checklist/select.ts';
import { UserError } from '../engine/errors.ts';
import { runPaths, withChecklistOf } from '../engine/land/run-paths.ts';
import { type Command, describeRejection, MAX_MESSAGE_CHARACTERS } from '../engine/log/commands.ts';
import { runFolder } from '../engine/log/file-names.ts';
import type { RunHeading } from '../engine/log/ports.ts';
import type { RunState } from '../engine/log/state.ts';
import { acceptOffline, assertAcceptable } from '../engine/manage/commands.ts';
import { plainText } from '../engine/text/clean.ts';
import { printLines } from '../ui/plain/print.ts';
import { adapters } from './adapters.ts';
import { type Flags, loadProject } from './project.ts';
import { chooseRun, openLog } from './saved-run.ts';
import { writeReports } from './write-reports.ts';

export interface ChosenRun {
  /** With the run's own checklist. */
  project: Project;
  runId: string;
  state: RunState;
}

export function assertIsPerson(): void {
  if (process.env.AGY_RUNNER_ROLE)
    throw new UserError("This command is for a person, and AGY_RUNNER_ROLE says that this is an agent's session.");
}

export async function runToTell(
  flags: Flags,
  wanted?: string,
  isPreferred?: (run: RunHeading) => boolean,
): Promise<ChosenRun> {
  assertIsPerson();
  const project = loadProject(flags);
  if (runIds(project.stateFolder).length === 0) throw new UserError('There is no run in this workspace yet.');
  const runId = await chooseRun(project, flags, wanted, isPreferred);
  const state = readRun(project.stateFolder, runId);
  return { project: withChecklistOf(project, state), runId, state };
}

export function messageFrom(typed: string): string {
  const text = plainText(typed).trim();
  if (text.length <= MAX_MESSAGE_CHARACTERS) return text;
  throw new UserError(`The text has over ${MAX_MESSAGE_CHARACTERS} characters, so put it in a file and name that.`);
}

/** In the run's own copy of the checklist, while it has one. */
export function itemCalled({ project, runId, state }: ChosenRun, id: string): ChecklistItem {
  const { tasksFile } = runPaths(adapters.disk, project, runId, state.started?.worktree ?? null);
  return findItem(readChecklistOf(project, checklistFile(tasksFile).exists() ? tasksFile : project.tasksFile), id);
}

/** Returns false if no runner is working on the run. Throws if the runner refuses the command. */
export async function tellLiveRun({ project, runId }: ChosenRun, command: Command): Promise<boolean> {
  const outcome = await sendToLiveRun(project.stateFolder, runId, command);
  if (outcome?.refusal) throw new UserError(describeRejection({ command, reason: outcome.refusal }));
  return outcome !== null;
}

/** For a command that only has to be logged. Returns whether a runner is working on the run. */
export async function tellRun(run: ChosenRun, command: Command): Promise<boolean> {
  assertAcceptable(command, run.state);
  if (await tellLiveRun(run, command)) return true;
  const { project, runId } = run;
  await WorkspaceLock.during(project, [claimOfChecklist(checklistName(project))], async (lock) => {
    const log = openLog(project, runId, lock);
    acceptOffline(log, command);
    writeReports(runFolder(project.stateFolder, runId), log.state, lock.secrets);
  });
  return false;
}

/** For a command that means nothing to a stopped run. */
export async function controlLiveRun(flags: Flags, type: 'pause' | 'resume' | 'stop'): Promise<ChosenRun> {
  const run = await runToTell(flags);
  if (await tellLiveRun(run, { type })) return run;
  const advice = type === 'resume' ? `; a stopped run goes on with: ${run.state.launch?.command ?? 'agy-runner'}` : '.';
  throw new UserError(`No run is live, so there is nothing to ${type}${advice}`);
}

export function say(...lines: string[]): number {
  printLines(lines.map(plainText));
  return 0;
}
