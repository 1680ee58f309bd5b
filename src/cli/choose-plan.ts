import { relative } from 'node:path';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import type { Project } from '../adapters/workspace/project.ts';
import { type FoundPlan, mayHaveOpenTasks } from '../engine/checklist/found-plan.ts';
import { UserError } from '../engine/errors.ts';
import { listSome, showCommand } from '../engine/text/format.ts';
import { describeFoundPlan } from '../ui/text/plans.ts';
import type { Flags } from './project.ts';

const MAX_LISTED = 20;

/** What there is to run. Without either part, it is the project's own checklist, whether or not that exists. */
export interface PlanSearch {
  /** The checklist of a run that can be resumed. */
  unfinished?: string;
  /** Plans with open tasks, for the user to choose from. */
  offers?: FoundPlan[];
}

export async function searchForPlan(project: Project): Promise<PlanSearch> {
  if (project.isChecklistNamed || checklistFile(project.tasksFile).exists()) return {};
  const { checklistOfUnfinishedRun, findPlans } = await import('../adapters/workspace/find-plans.ts');
  const unfinished = await checklistOfUnfinishedRun(project);
  if (unfinished !== null) return { unfinished };
  const plans = findPlans(project);
  const offers = plans.filter(mayHaveOpenTasks);
  if (offers.length > 0) return { offers };
  if (plans.length === 0) return {};
  throw new UserError(
    `There is no tasks.md, and no task is open in ${listSome(plans.map(({ name }) => name))}. Name a checklist with --tasks, or make one with "agy-runner init".`,
  );
}

export const withFoundPlan = (flags: Flags, path: string): Flags => ({
  ...flags,
  tasks: relative('.', path),
  wasPlanFound: true,
});

/** For where nobody can be asked: the command that was typed, once for each plan. */
export function askToChoose(offers: FoundPlan[]): UserError {
  const commands = offers.slice(0, MAX_LISTED).map((plan) => {
    const command = showCommand(['agy-runner', ...process.argv.slice(2), '-t', relative('.', plan.path)]);
    return `  ${command}  # ${describeFoundPlan(plan)}`;
  });
  const rest = offers.length > MAX_LISTED ? [`  and ${offers.length - MAX_LISTED} more`] : [];
  const found =
    offers.length === 1 ? 'there is this plan. To run it, type:' : 'these plans have open tasks. Choose one:';
  return new UserError([`There is no tasks.md, but ${found}`, ...commands, ...rest].join('\n'));
}
