import { foreseeChecks } from '../adapters/checks/foresee.ts';
import { diffText } from '../adapters/git/merge-file.ts';
import { SecretKeeper } from '../adapters/secrets/keeper.ts';
import { checklistName, type Project } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import { editsSinceApproval, type PlanToApprove, readPlanToApprove } from '../engine/goal/approval.ts';
import { oneLine } from '../engine/text/clean.ts';
import { listSome } from '../engine/text/format.ts';
import { describeCommand } from '../engine/verify/checks.ts';
import type { PlanView } from '../ui/approval/Approval.tsx';
import { printLines } from '../ui/plain/print.ts';
import { colourDiff } from '../ui/text/diff.ts';
import { linesOf } from '../ui/text/fit.ts';
import { planLines } from '../ui/text/plan.ts';
import { bold } from '../ui/text/style.ts';
import { adapters } from './adapters.ts';
import { projectTitle } from './project.ts';

function checksOf({ workspace, settings }: Project): { checks: string[]; notChecked: string[] } {
  const { checks, notChecked } = foreseeChecks(workspace, settings);
  const { mask } = new SecretKeeper(workspace, settings);
  return { checks: checks.map(describeCommand).map(mask), notChecked: notChecked.map(mask) };
}

const linesOfPlan = (project: Project, { checklist, documents }: PlanToApprove): string[] =>
  planLines({
    name: checklistName(project),
    checklist,
    documents,
    infers: project.settings.checklist.inferPermissions,
    ...checksOf(project),
  });

/** Empty unless the plan has been approved before, and has changed since. */
async function linesOfChanges(project: Project, plan: PlanToApprove): Promise<string[]> {
  const edits = editsSinceApproval(adapters.plans, project, plan);
  const lines: string[] = [];
  for (const { name, before, after } of edits) {
    if (before === null) lines.push(bold(`${oneLine(name)} now reads:`), '', ...linesOf(after), '');
    else lines.push(bold(oneLine(name)), ...linesOf(await diffText(`${before}\n`, `${after}\n`)).map(colourDiff), '');
  }
  const names = oneLine(listSome(edits.map(({ name }) => name)));
  return edits.length > 0 ? [`Changed since the last approval: ${names}`, '', ...lines] : [];
}

/** Throws if the plan could not run. */
export async function printPlan(project: Project, plan: PlanToApprove): Promise<void> {
  printLines(['', ...linesOfPlan(project, plan), '', ...(await linesOfChanges(project, plan))]);
}

/** `plan` is null if an edit has broken the checklist, which the view then says. */
export async function viewOfPlan(project: Project): Promise<{ view: PlanView; plan: PlanToApprove | null }> {
  const { tasksFile } = project;
  const title = projectTitle(project);
  try {
    const plan = readPlanToApprove(adapters, project);
    const files = [...plan.documents, { name: 'tasks.md', path: tasksFile, text: plan.checklist.source }];
    const changes = await linesOfChanges(project, plan);
    const pages = [
      ...(changes.length > 0 ? [{ name: 'Changes', path: tasksFile, lines: changes }] : []),
      { name: 'Plan', path: tasksFile, lines: linesOfPlan(project, plan) },
      ...files.map(({ name, path, text }) => ({ name, path, lines: linesOf(text ?? 'It is too large to show here.') })),
    ];
    const hasBegun = plan.checklist.tasks.some(({ status }) => status !== 'open');
    return { view: { title, pages, mayApprove: true, mayChange: !hasBegun }, plan };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const pages = [{ name: 'Plan', path: tasksFile, lines: linesOf(error.message) }];
    return { view: { title, pages, mayApprove: false, mayChange: false }, plan: null };
  }
}
