// Finds the plan when nothing names one.

import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import picomatch from 'picomatch';
import { FORMATS } from '../../engine/checklist/formats/all.ts';
import { type FoundPlan, mayHaveOpenTasks } from '../../engine/checklist/found-plan.ts';
import { toListedTask } from '../../engine/checklist/listing.ts';
import { NoTasksError } from '../../engine/checklist/parse.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { checklistName } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import { documentsOfAllGeneratedPlans } from '../../engine/goal/generated-plan.ts';
import { recordOf } from '../../engine/goal/plan-record.ts';
import { hasWorkLeft, progressOf } from '../../engine/log/queries.ts';
import { filesMatching } from '../store/checklist-file.ts';
import { planStore } from '../store/plan-records.ts';
import { readChecklistOf } from '../store/project.ts';
import { latestRuns, runHeadings } from '../store/run-choice.ts';
import { readRun } from '../store/runs.ts';
import { findResumable } from './open-run.ts';

const PLACES = FORMATS.flatMap(({ places }) => places);

/** The checklist of the run that ran last, among those that can be resumed or that left tasks open. */
export async function checklistOfUnfinishedRun(project: Project): Promise<string | null> {
  let unmerged: string | null = null;
  for (const { runId, checklist } of latestRuns(project.stateFolder)) {
    const tasksFile = resolve(project.workspace, checklist ?? project.tasksFile);
    if (recordOf(planStore, { ...project, tasksFile }).generated?.isWritten === false) return tasksFile;
    const state = (await findResumable({ ...project, tasksFile }))?.state;
    if (state && hasWorkLeft(state)) return tasksFile;
    // It has only to be merged, so any run with work left comes first.
    if (state) unmerged ??= tasksFile;
    const plan = existsSync(tasksFile) ? describePlan(project, tasksFile) : null;
    if (!plan || !mayHaveOpenTasks(plan)) continue;
    // `--max-tasks` and `--task` end a run well, with tasks left.
    const { finished, total } = progressOf(readRun(project.stateFolder, runId).state);
    if (finished < total) return tasksFile;
  }
  return unmerged;
}

/** The plans where the known tools keep them, and those that have had a run. The one that was changed last comes first. */
export function findPlans(project: Project): FoundPlan[] {
  const { workspace } = project;
  const ofRuns = checklistsOfRuns(project).map((name) => resolve(workspace, name));
  const paths = new Set([...filesMatching(PLACES, workspace), ...ofRuns.filter(existsSync)]);
  const timed = [...paths].map((path) => ({ path, changedAt: statSync(path).mtimeMs }));
  return timed
    .sort((one, other) => other.changedAt - one.changedAt)
    .flatMap(({ path }) => describePlan(project, path) ?? []);
}

/** Whether a path in the workspace is a plan other than the project's own checklist, or a generated document. */
export function otherPlanMatcher(project: Project): (path: string) => boolean {
  const isInKnownPlace = picomatch(PLACES);
  const ofRuns = new Set([...checklistsOfRuns(project), ...documentsOfAllGeneratedPlans(planStore, project)]);
  return (path) => path !== checklistName(project) && (ofRuns.has(path) || isInKnownPlace(path));
}

const checklistsOfRuns = ({ stateFolder }: Project): string[] =>
  runHeadings(stateFolder).flatMap(({ checklist }) => checklist ?? []);

/** Null for a file that is no plan. */
function describePlan(project: Project, path: string): FoundPlan | null {
  const name = checklistName({ ...project, tasksFile: path });
  try {
    const { format, tasks, isClosed } = readChecklistOf(project, path);
    if (isClosed) return null;
    return { path, name, format: format.name, progress: progressOf({ listing: tasks.map(toListedTask) }) };
  } catch (error) {
    if (error instanceof NoTasksError) return null;
    if (error instanceof UserError)
      return { path, name, format: 'it has a fault, which this command will name', progress: null };
    throw error;
  }
}
