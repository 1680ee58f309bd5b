import type { Project } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import { EXIT_CODE } from '../engine/log/halt.ts';
import type { FoundPlan } from '../engine/manage/find-plans.ts';
import { searchForPlan } from '../engine/manage/find-plans.ts';
import { printJson, printLines } from '../ui/plain/print.ts';
import { previewLines } from '../ui/text/preview.ts';
import { adapters } from './adapters.ts';
import type { RunResult } from './background.ts';
import { askToChoose, withFoundPlan } from './choose-plan.ts';
import { onStopSignal, reportFailedLaunch } from './exit.ts';
import type { Flags } from './project.ts';
import { loadProject, wantsDashboard } from './project.ts';

// Finds the plan, and then has it run: in this process, or in the background with or without a dashboard.

export async function startRun(given: Flags): Promise<RunResult> {
  try {
    const place = loadProject(given);
    const { unfinished, offers, advice } = await searchForPlan(adapters, place);
    if (advice) throw new UserError(`There is no tasks.md, and ${advice}`);
    const plan = offers ? await chooseAmong(offers, given, place) : unfinished;
    if (plan === null) return EXIT_CODE.done;
    const flags = { typed: process.argv.slice(2), ...(plan === undefined ? given : withFoundPlan(given, plan)) };
    const project = plan === undefined ? place : loadProject(flags);
    const wantsPreview = project.settings.dryRun || offers;
    const preview = wantsPreview ? await (await import('./preview.ts')).loadPreview(project, flags) : null;
    if (wantsDashboard(flags, project))
      return await (await import('./run-screen.ts')).RunScreen.start(project, flags, preview);
    if (preview) {
      if (flags.json) printJson(preview.data);
      else printLines(previewLines(preview.data));
      return EXIT_CODE.done;
    }
    if (flags.detach) return await (await import('./detach.ts')).detach(project, flags);
    return await (await import('./runner.ts')).Runner.inForeground(flags);
  } catch (error) {
    return reportFailedLaunch(error, given);
  }
}

/** Null if the operator leaves without choosing. */
async function chooseAmong(offers: FoundPlan[], flags: Flags, project: Project): Promise<string | null> {
  const [first] = offers;
  if (first && offers.length === 1 && project.settings.dryRun) return first.path;
  if (!wantsDashboard(flags, project)) throw askToChoose(offers);
  const { pickPlan } = await import('../ui/picker/pick-plan.tsx');
  const stop = new AbortController();
  const stopHearingSignals = onStopSignal(() => stop.abort());
  return (await pickPlan(offers, stop.signal).finally(stopHearingSignals))?.path ?? null;
}
