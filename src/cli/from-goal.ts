// `plan` and `--goal`. Each stage is skipped if it has been done, so typing the command again resumes anywhere.

import { requireRepository } from '../adapters/git/locate.ts';
import { editFile } from '../adapters/host/editor.ts';
import type { GoalRequest, Project } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import {
  commandOn,
  isApprovalSettled,
  isApproved,
  readPlanToApprove,
  recordApproval,
} from '../engine/goal/approval.ts';
import { checklistFor, goalOfIssue, readGoal } from '../engine/goal/generated-plan.ts';
import { recordOf } from '../engine/goal/plan-record.ts';
import { EXIT_CODE } from '../engine/log/halt.ts';
import { plainText } from '../engine/text/clean.ts';
import { printLines } from '../ui/plain/print.ts';
import { adapters } from './adapters.ts';
import { approveUnread, hasRunToResume } from './approve-unread.ts';
import { askYesOrNo } from './ask.ts';
import type { RunResult } from './background.ts';
import { onStopSignal, reportFailedLaunch } from './exit.ts';
import { printPlan, viewOfPlan } from './plan-view.ts';
import { type Flags, loadProject, wantsDashboard } from './project.ts';
import { startRun } from './start-run.ts';
import { assertIsPerson } from './tell-run.ts';

interface Request {
  goal: string | undefined;
  from?: string;
  issue?: number;
  /** Whether the plan is then carried out. */
  runs: boolean;
}

export async function fromGoal(given: Flags, request: Request): Promise<RunResult> {
  try {
    const place = loadProject(given);
    if (given.tasks !== undefined)
      throw new UserError('--tasks cannot be used with a goal, whose plan goes to specs/.');
    if (place.settings.dryRun)
      throw new UserError('A goal cannot be previewed. "agy-runner plan" writes the plan and runs nothing.');
    if (request.issue !== undefined) assertIsPerson();
    const goal =
      request.issue === undefined
        ? readGoal(adapters.disk, place, request.goal, request.from)
        : goalOfIssue(request.goal, await adapters.gitHub.readIssue(place.workspace, request.issue));
    // Found out now, and not once the plan is written.
    const { commit, worktree } = place.settings.git;
    if (request.runs && commit)
      await requireRepository(place.workspace, worktree ? '--worktree or --jobs' : '--commit');
    return await planAndRun({ ...given, tasks: checklistFor(adapters, place, goal) }, goal, request);
  } catch (error) {
    return reportFailedLaunch(error, given);
  }
}

async function planAndRun(flags: Flags, goal: GoalRequest, { runs }: Request): Promise<RunResult> {
  const project = loadProject(flags);
  let change: string | null = null;
  do {
    if (change !== null || !recordOf(adapters.plans, project).generated?.isWritten) {
      // With nobody to ask, the same runner goes on to the plan, even if this terminal has closed by then.
      const runsPlan = runs && Boolean(flags.yes);
      const result = await startRun({ ...flags, planning: { ...goal, change }, runsPlan });
      if (result !== EXIT_CODE.done || runsPlan) return result;
    }
    const decision = await seekApproval(flags, project);
    if (decision === 'left') {
      printLines([plainText(`The plan is kept. To approve it later: ${commandOn(project, 'approve')}`)]);
      return runs ? EXIT_CODE.stopped : EXIT_CODE.done;
    }
    change = decision === 'settled' ? null : decision.change;
  } while (change !== null);

  if (runs) return startRun(flags);
  if (!flags.json) printLines(nextSteps(project).map(plainText));
  return EXIT_CODE.done;
}

/** `settled`: it is approved, or nobody can be asked. A run then refuses a plan that is not. */
async function seekApproval(flags: Flags, project: Project): Promise<'settled' | 'left' | { change: string }> {
  if (flags.yes) await approveUnread(flags);
  if (flags.yes || (await isApprovalSettled(adapters, project, false, () => hasRunToResume(project)))) return 'settled';
  if (wantsDashboard(flags, project)) return askOnScreen(project);
  const plan = readPlanToApprove(adapters, project);
  if (!flags.json) await printPlan(project, plan);
  if (flags.json || !process.stdin.isTTY || !process.stdout.isTTY) return 'settled';
  if (!(await askYesOrNo('Approve this plan?'))) return 'left';
  recordApproval(adapters.plans, project, plan);
  return 'settled';
}

async function askOnScreen(project: Project): Promise<'settled' | 'left' | { change: string }> {
  const { readAndDecide } = await import('../ui/approval/Approval.tsx');
  const stop = new AbortController();
  const stopHearingSignals = onStopSignal(() => stop.abort());
  try {
    for (let alert: string | null = null; ; ) {
      const { view, plan } = await viewOfPlan(project);
      const decision = await readAndDecide(view, alert, stop.signal);
      if (decision.kind === 'quit') return 'left';
      if (decision.kind === 'change') return { change: decision.text };
      if (decision.kind === 'edit') alert = editFile(decision.path, project.workspace);
      else if (plan) {
        recordApproval(adapters.plans, project, plan);
        return 'settled';
      }
    }
  } finally {
    stopHearingSignals();
  }
}

function nextSteps(project: Project): string[] {
  const run = commandOn(project);
  if (isApproved(adapters, project)) return [`The plan is approved. To run it: ${run}`];
  return [`Next, approve the plan: ${commandOn(project, 'approve')}`, `Then run it: ${run}`];
}
