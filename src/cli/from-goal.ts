// `plan` and `--goal`. Each stage is skipped if it has been done, so typing the command again resumes anywhere.

import { join } from 'node:path';
import { CheckDetector } from '../adapters/checks/detect.ts';
import { requireRepository } from '../adapters/git/locate.ts';
import { editFile } from '../adapters/process/editor.ts';
import { textWithin } from '../adapters/store/checklist-file.ts';
import { readChecklistOf } from '../adapters/store/project.ts';
import {
  approveCommand,
  changedSinceApproval,
  flagsFor,
  readPlanToApprove,
  recordApproval,
  recordOf,
} from '../adapters/workspace/approval.ts';
import { checklistFor, readGoal } from '../adapters/workspace/generated-plan.ts';
import { findResumable } from '../adapters/workspace/open-run.ts';
import type { GoalRequest, Project } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import { MAX_DOCUMENT_BYTES } from '../engine/goal/documents.ts';
import { beyondLimits, ownScripts } from '../engine/goal/unattended.ts';
import { EXIT_CODE } from '../engine/log/halt.ts';
import { plainText } from '../engine/text/clean.ts';
import { showCommand } from '../engine/text/format.ts';
import { printLines } from '../ui/plain/print.ts';
import { askYesOrNo } from './ask.ts';
import { reportFailedLaunch, STOP_SIGNALS } from './exit.ts';
import { printPlan, viewOfPlan } from './plan-view.ts';
import { type Flags, loadProject, wantsDashboard } from './project.ts';
import { type Demo, Runner } from './runner.ts';

interface Request {
  goal: string | undefined;
  from?: string;
  /** Whether the plan is then carried out. */
  runs: boolean;
  demo?: Demo;
}

export async function fromGoal(given: Flags, request: Request): Promise<number> {
  try {
    const place = loadProject(given);
    if (given.tasks !== undefined)
      throw new UserError('--tasks cannot be used with a goal, whose plan goes to specs/.');
    if (place.settings.dryRun)
      throw new UserError('A goal cannot be previewed. "agy-runner plan" writes the plan and runs nothing.');
    const goal = readGoal(place, request.goal, request.from);
    // Found out now, and not once the plan is written.
    const { commit, worktree } = place.settings.git;
    if (request.runs && commit)
      await requireRepository(place.workspace, worktree ? '--worktree or --jobs' : '--commit');
    return await planAndRun({ ...given, tasks: checklistFor(place, goal) }, goal, request);
  } catch (error) {
    return reportFailedLaunch(error, given);
  }
}

async function planAndRun(flags: Flags, goal: GoalRequest, { runs, demo }: Request): Promise<number> {
  const project = loadProject(flags);
  let change: string | null = null;
  do {
    if (change !== null || !recordOf(project).generated?.isWritten) {
      const code = await new Runner({ ...flags, planning: { ...goal, change } }, demo).run();
      if (code !== EXIT_CODE.done) return code;
    }
    const decision = await seekApproval(flags, project);
    if (decision === 'left') {
      printLines([plainText(`The plan is kept. To approve it later: ${approveCommand(project)}`)]);
      return runs ? EXIT_CODE.stopped : EXIT_CODE.done;
    }
    change = decision === 'settled' ? null : decision.change;
  } while (change !== null);

  if (runs) return new Runner(flags, demo).run();
  if (!flags.json) printLines(nextSteps(project).map(plainText));
  return EXIT_CODE.done;
}

/** `settled`: it is approved, or nobody can be asked. A run then refuses a plan that is not. */
async function seekApproval(flags: Flags, project: Project): Promise<'settled' | 'left' | { change: string }> {
  const { approved } = recordOf(project);
  // A run that was cut off may have left a note in the checklist, which only its next launch can account for.
  if (approved && (flags.yes || (await findResumable(project)) || isApproved(project))) return 'settled';
  if (wantsDashboard(flags, project) && !flags.yes) return askOnScreen(project);
  const plan = readPlanToApprove(project);
  if (!flags.json) printPlan(project, plan);
  if (flags.yes) assertWithinLimits(project);
  else if (flags.json || !process.stdin.isTTY || !process.stdout.isTTY) return 'settled';
  else if (!(await askYesOrNo('Approve this plan?'))) return 'left';
  recordApproval(project, plan);
  return 'settled';
}

const isApproved = (project: Project): boolean => changedSinceApproval(project)?.length === 0;

/** The plan may have been written by `plan`, which allows more, or edited since. */
function assertWithinLimits(project: Project): void {
  const { workspace, settings, tasksFile, dialect } = project;
  const { tasks } = readChecklistOf({ ...project, dialect: { ...dialect, rules: [] } }, tasksFile);
  const checks = new CheckDetector(workspace, settings).detect();
  const offences = beyondLimits(
    tasks,
    ownScripts(checks, (path) => textWithin(join(workspace, path), MAX_DOCUMENT_BYTES)),
  );
  if (offences.length === 0) return;
  throw new UserError(
    `--yes cannot approve this plan. ${offences.join(' ')} To read and approve it: ${approveCommand(project)}`,
  );
}

async function askOnScreen(project: Project): Promise<'settled' | 'left' | { change: string }> {
  const { readAndDecide } = await import('../ui/approval/read-and-decide.tsx');
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  for (const signal of STOP_SIGNALS) process.on(signal, abort);
  try {
    for (let alert: string | null = null; ; ) {
      const { view, plan } = viewOfPlan(project);
      const decision = await readAndDecide(view, alert, stop.signal);
      if (decision.kind === 'quit') return 'left';
      if (decision.kind === 'change') return { change: decision.text };
      if (decision.kind === 'edit') alert = editFile(decision.path, project.workspace);
      else if (plan) {
        recordApproval(project, plan);
        return 'settled';
      }
    }
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, abort);
  }
}

function nextSteps(project: Project): string[] {
  const run = showCommand(['agy-runner', ...flagsFor(project.workspace, project.tasksFile)]);
  if (isApproved(project)) return [`The plan is approved. To run it: ${run}`];
  return [`Next, approve the plan: ${approveCommand(project)}`, `Then run it: ${run}`];
}
