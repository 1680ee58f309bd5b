// Finds the plan or the run that a command is about.

import { relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { FORMATS } from '../checklist/formats/all.ts';
import { toListedTask } from '../checklist/listing.ts';
import type { Checklist } from '../checklist/model.ts';
import { NoTasksError } from '../checklist/parse.ts';
import { checklistName, type Disk, type Project } from '../checklist/project.ts';
import { UserError } from '../errors.ts';
import { documentsOfAllGeneratedPlans } from '../goal/generated-plan.ts';
import { type PlanStore, recordOf } from '../goal/plan-record.ts';
import type { MergeStatePorts } from '../land/merge-state.ts';
import { ordinalOf } from '../log/file-names.ts';
import type { RunHeading, RunStore } from '../log/ports.ts';
import { hasWorkLeft, progressOf } from '../log/queries.ts';
import { listSome, showCommand } from '../text/format.ts';
import { findResumable } from './open.ts';

const PLACES = FORMATS.flatMap(({ places }) => places);

interface FindPorts {
  disk: Disk;
  runs: RunStore;
  plans: PlanStore;
}

/** A plan that the runner has found by itself. */
export interface FoundPlan {
  path: string;
  /** From the workspace. */
  name: string;
  format: string;
  /** Null if the file has a fault, which running it will name. */
  progress: { finished: number; total: number } | null;
  openElsewhere?: string | null;
}

const mayHaveOpenTasks = ({ progress }: FoundPlan): boolean => progress === null || progress.finished < progress.total;

/** What there is to run. Without either part, it is the project's own checklist, whether or not that exists. */
export interface PlanSearch {
  /** The checklist of a run that can be resumed. */
  unfinished?: string;
  /** Plans with open tasks, for the user to choose from. */
  offers?: FoundPlan[];
  /** If there is no plan at all: advice on the files that stand where plans do, and have no box. */
  advice?: string;
}

export async function searchForPlan(ports: FindPorts & MergeStatePorts, project: Project): Promise<PlanSearch> {
  if (project.isChecklistNamed || ports.disk.exists(project.tasksFile)) return {};
  const unfinished = await checklistOfUnfinishedRun(ports, project);
  if (unfinished !== null) return { unfinished };
  const paths = pathsOfPlans(ports, project);
  const plans = paths.flatMap((path) => describePlan(ports.disk, project, path) ?? []);
  const offers = plans.filter(mayHaveOpenTasks);
  if (offers.length > 0) return { offers };
  if (plans.length === 0) return { advice: adviceOnBoxless(ports.disk, project, paths) };
  const wayOn =
    plans.find(({ openElsewhere }) => openElsewhere)?.openElsewhere ??
    'Name a checklist with --tasks, or have one written with "agy-runner --goal".';
  throw new UserError(
    `There is no tasks.md, and no task is open in ${listSome(plans.map(({ name }) => name))}. ${wayOn}`,
  );
}

function adviceOnBoxless(disk: Disk, project: Project, paths: string[]): string | undefined {
  const hasNoTasks = (path: string): boolean => readPlan(disk, project, path) instanceof NoTasksError;
  const files = paths.filter((path) => path.endsWith('.md') && hasNoTasks(path));
  const [newest] = files;
  if (newest === undefined) return undefined;
  const names = files.map((tasksFile) => checklistName({ ...project, tasksFile }));
  const command = showCommand(['agy-runner', 'plan', '--from', relative('.', newest)]);
  return `${listSome(names)} ${names.length === 1 ? 'has' : 'have'} no task with a box. To have a checklist written from it, type: ${command}`;
}

/** The checklist of the run that ran last, among those that can be resumed or that left tasks open. */
async function checklistOfUnfinishedRun(ports: FindPorts & MergeStatePorts, project: Project): Promise<string | null> {
  const { disk, runs, plans } = ports;
  let unmerged: string | null = null;
  for (const { runId, checklist } of runs.latestRuns(project.stateFolder)) {
    const tasksFile = resolve(project.workspace, checklist ?? project.tasksFile);
    if (recordOf(plans, { ...project, tasksFile }).generated?.isWritten === false) return tasksFile;
    const state = await findResumable(ports, { ...project, tasksFile });
    if (state && hasWorkLeft(state)) return tasksFile;
    // It has only to be merged, so any run with work left comes first.
    if (state) unmerged ??= tasksFile;
    const plan = disk.exists(tasksFile) ? describePlan(disk, project, tasksFile) : null;
    if (!plan || !mayHaveOpenTasks(plan)) continue;
    // `--max-tasks` and `--task` end a run well, with tasks left.
    const { finished, total } = progressOf(runs.readRun(project.stateFolder, runId));
    if (finished < total) return tasksFile;
  }
  return unmerged;
}

/** The plans where the known tools keep them, and those that have had a run. The one that was changed last comes first. */
function pathsOfPlans({ disk, runs }: Pick<FindPorts, 'disk' | 'runs'>, project: Project): string[] {
  const { workspace } = project;
  const ofRuns = checklistsOfRuns(runs, project).map((name) => resolve(workspace, name));
  const paths = new Set([...disk.filesMatching(PLACES, workspace), ...ofRuns.filter(disk.exists)]);
  const timed = [...paths].map((path) => ({ path, changedAt: disk.changedAt(path) }));
  return timed.sort((one, other) => other.changedAt - one.changedAt).map(({ path }) => path);
}

/** Whether a path in the workspace is a plan other than the project's own checklist, or a generated document. */
export function otherPlanMatcher(
  { runs, plans }: Pick<FindPorts, 'runs' | 'plans'>,
  project: Project,
): (path: string) => boolean {
  const isInKnownPlace = picomatch(PLACES);
  const ofRuns = new Set([...checklistsOfRuns(runs, project), ...documentsOfAllGeneratedPlans(plans, project)]);
  return (path) => path !== checklistName(project) && (ofRuns.has(path) || isInKnownPlace(path));
}

const checklistsOfRuns = (runs: RunStore, { stateFolder }: Project): string[] =>
  runs.headings(stateFolder).flatMap(({ checklist }) => checklist ?? []);

function readPlan(disk: Disk, project: Project, path: string): Checklist | UserError {
  try {
    return disk.readChecklistOf(project, path);
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** Null for a file that is no plan. */
function describePlan(disk: Disk, project: Project, path: string): FoundPlan | null {
  const name = checklistName({ ...project, tasksFile: path });
  const plan = readPlan(disk, project, path);
  if (plan instanceof NoTasksError) return null;
  if (plan instanceof UserError)
    return { path, name, format: 'it has a fault, which this command will name', progress: null };
  const { format, tasks, isClosed, openElsewhere } = plan;
  if (isClosed) return null;
  return { path, name, format: format.name, progress: progressOf({ listing: tasks.map(toListedTask) }), openElsewhere };
}

/** The run that the user named, by its id or its number; else the newest of `checklist`; else the one that ran last. */
export async function findRunId(
  runs: RunStore,
  stateFolder: string,
  wanted?: string,
  checklist: string | null = null,
  isPreferred = (_: RunHeading): boolean => true,
): Promise<string> {
  const ids = runs.runIds(stateFolder);
  const newest = ids.at(-1);
  if (newest === undefined) throw new UserError(`There are no runs in ${stateFolder}. Start one with "agy-runner".`);
  if (wanted === undefined && checklist === null) {
    const live = await runs.liveRunIds(stateFolder);
    const all = runs.latestRuns(stateFolder);
    const latest = (all.some(isPreferred) ? all.filter(isPreferred) : all).map(({ runId }) => runId);
    return latest.find((runId) => live.has(runId)) ?? latest[0] ?? newest;
  }
  const found =
    wanted === undefined
      ? runs.runsOfChecklist(stateFolder, checklist ?? '').at(-1)
      : ids.findLast((id) => id === wanted || ordinalOf(id) === Number(wanted));
  if (found) return found;
  const which = wanted === undefined ? `of ${checklist}` : `"${wanted}"`;
  throw new UserError(`There is no run ${which}. "agy-runner status --all" lists them.`);
}
