import { CheckDetector } from '../adapters/checks/detect.ts';
import type { Project } from '../engine/checklist/project.ts';
import { assertMayGoUnread, isApprovalSettled, readPlanToApprove, recordApproval } from '../engine/goal/approval.ts';
import { findResumable } from '../engine/manage/open.ts';
import { adapters } from './adapters.ts';
import { printPlan } from './plan-view.ts';
import type { Flags } from './project.ts';
import { loadProject } from './project.ts';

/** `--yes`. Throws if the plan asks for more than one may that nobody reads. */
export async function approveUnread(flags: Flags): Promise<void> {
  const project = loadProject(flags);
  if (await isApprovalSettled(adapters, project, true, () => hasRunToResume(project))) return;
  const plan = readPlanToApprove(adapters, project);
  if (!flags.json) await printPlan(project, plan);
  assertMayGoUnread(adapters.disk, project, new CheckDetector(project.workspace, project.settings).detect());
  recordApproval(adapters.plans, project, plan);
}

export const hasRunToResume = async (project: Project): Promise<boolean> =>
  (await findResumable(adapters, project)) !== null;
