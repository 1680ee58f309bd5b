import { relative } from 'node:path';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { UserError } from '../engine/errors.ts';
import { HaltError } from '../engine/log/halt.ts';
import { type FoundPlan, type PlanSearch, searchForPlan } from '../engine/manage/find-plans.ts';
import { showCommand } from '../engine/text/format.ts';
import { canShowDashboard } from '../ui/dashboard/terminal.ts';
import { printLines } from '../ui/plain/print.ts';
import { describeFoundPlan } from '../ui/text/plan.ts';
import { adapters } from './adapters.ts';
import { ask } from './ask.ts';
import { type Flags, loadProject } from './project.ts';

const MAX_LISTED = 20;

/** In a terminal and a folder with no plan, offers to make one. Empty anywhere else, and if the person gives no goal. */
export async function askForGoal(flags: Flags, otherwise: string): Promise<string> {
  if (!canShowDashboard() || (flags.goal ?? flags.issue) !== undefined || flags.json || flags.task !== undefined)
    return '';
  let search: PlanSearch;
  try {
    const project = loadProject(flags);
    if (project.isChecklistNamed || project.settings.dryRun || checklistFile(project.tasksFile).exists()) return '';
    search = await searchForPlan(adapters, project);
    if (search.unfinished !== undefined || search.offers) return '';
  } catch (error) {
    // The command goes on, and meets the same error where it knows how to report it.
    if (error instanceof UserError || error instanceof HaltError) return '';
    throw error;
  }
  printLines([
    'There is no plan in this folder. Say what you want built, and the agent will write one for you to approve.',
    ...(search.advice ? [search.advice] : []),
    otherwise,
  ]);
  return ask('Goal: ');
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
