import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import {
  commandOn,
  isApproved,
  needsApproval,
  readPlanToApprove,
  recordApproval,
  recordApprovalOfCopy,
  unapprovedInCopy,
  waitingPlan,
} from '../../engine/goal/approval.ts';
import { searchForPlan } from '../../engine/manage/find-plans.ts';
import { findNextLaunch } from '../../engine/manage/open.ts';
import { adapters } from '../adapters.ts';
import { askYesOrNo } from '../ask.ts';
import { askToChoose } from '../choose-plan.ts';
import { printPlan } from '../plan-view.ts';
import { type Flags, loadProject } from '../project.ts';
import { assertIsPerson, say } from '../tell-run.ts';

export async function approve(flags: Flags): Promise<number> {
  assertIsPerson();
  const given = loadProject(flags);
  const project = flags.tasks === undefined ? { ...given, tasksFile: await planToApprove(given) } : given;
  const ofRun = await findNextLaunch(adapters, project);
  const isOfCopy = isApproved(adapters, project) && unapprovedInCopy(adapters, project, ofRun).length > 0;
  const plan = readPlanToApprove(adapters, project, isOfCopy ? ofRun : project);
  if (isOfCopy) say("This is the plan as the run's worktree has it.");
  await printPlan(project, plan);
  if (!flags.yes && !process.stdin.isTTY)
    throw new UserError('Nothing was approved. To approve the plan above, pass --yes.');
  if (!flags.yes && !(await askYesOrNo('Approve this plan?'))) throw new UserError('Nothing was approved.');
  if (isOfCopy) recordApprovalOfCopy(adapters.plans, project, plan);
  else recordApproval(adapters.plans, project, plan);
  return say(
    `Approved. To run it: ${commandOn(project)}`,
    ...(needsApproval(adapters.plans, project)
      ? []
      : ['This plan will still run if it is edited later. To prevent that, set checklist.requireApproval.']),
  );
}

/** The newest generated plan if that waits for its approval, and otherwise the plan that a run would take. */
async function planToApprove(project: Project): Promise<string> {
  const waiting = waitingPlan(adapters, project);
  if (waiting !== null) return waiting;
  const { unfinished, offers = [] } = await searchForPlan(adapters, project);
  if (offers.length > 1) throw askToChoose(offers);
  return unfinished ?? offers[0]?.path ?? project.tasksFile;
}
