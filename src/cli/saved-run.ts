import { CHECKOUT, type Claims, claimOfChecklist } from '../adapters/store/lock.ts';
import { viewRunFolder } from '../adapters/store/run-files.ts';
import { headingOf, readRun } from '../adapters/store/run-store.ts';
import type { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import { checklistName, type Project } from '../engine/checklist/project.ts';
import { suggest } from '../engine/config/problems.ts';
import { UserError } from '../engine/errors.ts';
import type { RunEvent } from '../engine/log/events.ts';
import { runFolder } from '../engine/log/file-names.ts';
import type { RunHeading } from '../engine/log/ports.ts';
import { allRecords, idOf } from '../engine/log/queries.ts';
import { RunLog } from '../engine/log/run-log.ts';
import type { RunState, TaskRecord } from '../engine/log/state.ts';
import { findRunId } from '../engine/manage/find-plans.ts';
import { adapters } from './adapters.ts';
import { type Flags, loadProject } from './project.ts';

export interface SavedRun {
  project: Project;
  state: RunState;
  /** The tasks that it worked on, or the one that `--task` names. */
  tasks: TaskRecord[];
  read(name: string): string | null;
}

/** The run that the user named; else the newest of the checklist that `--tasks` names; else the one that ran last. */
export function chooseRun(
  project: Project,
  flags: Flags,
  wanted?: string,
  isPreferred?: (run: RunHeading) => boolean,
): Promise<string> {
  const checklist = flags.tasks === undefined ? null : checklistName(project);
  return findRunId(adapters.runs, project.stateFolder, wanted, checklist, isPreferred);
}

/** The runs of the checklist that `--tasks` names, oldest first. Null without that flag. */
export const runsNamedBy = (project: Project, flags: Flags): string[] | null =>
  flags.tasks === undefined ? null : adapters.runs.runsOfChecklist(project.stateFolder, checklistName(project));

/** What a command must hold to change this run. */
export function claimsOfRun({ stateFolder }: Project, runId: string): Claims {
  const { checklist = null, hasWorktree } = headingOf(stateFolder, runId) ?? {};
  return checklist === null ? null : [claimOfChecklist(checklist), ...(hasWorktree ? [] : [CHECKOUT])];
}

/** For a run that no runner is at work on. */
export function openLog(
  { stateFolder }: Project,
  runId: string,
  lock: WorkspaceLock,
  onEvent?: (event: RunEvent, state: RunState) => void,
): RunLog {
  const state = readRun(stateFolder, runId);
  const journal = lock.openJournal(runFolder(stateFolder, runId));
  return new RunLog(state, journal, adapters.clock, (event) => onEvent?.(event, state));
}

export async function openSavedRun(flags: Flags, wanted: string | undefined): Promise<SavedRun> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  const runId = await chooseRun(project, flags, wanted);
  const state = readRun(stateFolder, runId);
  const tasks = flags.task === undefined ? allRecords(state) : tasksCalled(state, flags.task, runId);
  return { project, state, tasks, read: viewRunFolder(runFolder(stateFolder, runId)).read };
}

/** By the id that the task has now, or had when it ran, or its position; or the tasks numbered under a group's id. */
function tasksCalled(state: RunState, id: string, runId: string): TaskRecord[] {
  const records = allRecords(state);
  const wanted = id.toLowerCase().replace(/\.$/, '');
  const key = state.listing.find((task) => idOf(task).toLowerCase() === wanted || `line:${task.line}` === wanted)?.key;
  const found = records.filter((task) =>
    key ? task.key === key : `${task.id.toLowerCase()}.`.startsWith(`${wanted}.`),
  );
  if (found.length > 0) return found;
  const atPosition = !key && /^\d+$/.test(wanted) ? state.listing[Number(wanted) - 1] : undefined;
  if (atPosition && atPosition.number === undefined) return tasksCalled(state, idOf(atPosition), runId);
  const ids = records.map((task) => task.id);
  throw new UserError(
    `Run ${runId} has not worked on a task "${id}".${key ? '' : suggest(id, ids)} "agy-runner status" lists the ids.`,
  );
}
