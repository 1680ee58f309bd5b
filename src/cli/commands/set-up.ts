import { type Diagnosis, diagnose, diagnoseAgents, diagnoseProject } from '../../adapters/host/doctor.ts';
import { missingSettingsFile, writeStarterFiles } from '../../adapters/host/samples.ts';
import { SecretKeeper } from '../../adapters/secrets/keeper.ts';
import { type PlanSearch, searchForPlan } from '../../engine/manage/find-plans.ts';
import { plainText } from '../../engine/text/clean.ts';
import { canShowDashboard } from '../../ui/dashboard/terminal.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import { linesOf, wrap } from '../../ui/text/fit.ts';
import { bold, green, red, yellow } from '../../ui/text/style.ts';
import { adapters } from '../adapters.ts';
import { exitCodeFor } from '../background.ts';
import { askForGoal, withFoundPlan } from '../choose-plan.ts';
import { type Flags, loadProject } from '../project.ts';

export async function init(flags: Flags): Promise<number> {
  const newSettingsFile = missingSettingsFile(flags.config);
  const existing = newSettingsFile ? { ...flags, config: undefined } : flags;
  const project = loadProject(existing);
  const goal = await askForGoal(existing, 'Press Enter for a sample checklist instead.');
  const files = writeStarterFiles(project, newSettingsFile, goal === '');
  printLines(files.map(({ path, isNew }) => plainText(`${isNew ? 'Wrote' : 'Kept'} ${path}`)));
  if (goal !== '') {
    const { fromGoal } = await import('../from-goal.ts');
    const typed = [...process.argv.slice(2).filter((word) => word !== 'init'), '--goal', goal];
    return exitCodeFor(await fromGoal({ ...flags, typed }, { goal, runs: true }));
  }
  printLines([
    '',
    ...diagnosisLines(await diagnoseAgents(project, [])),
    '',
    'Next: edit the checklist, then see what would run with "agy-runner --dry-run".',
  ]);
  return 0;
}

const MARKS = { ok: green('✓'), warning: yellow('!'), failed: red('✗') };

export async function doctor(flags: Flags): Promise<number> {
  const config = await diagnose('config', () => {
    const { settingsFile, notices } = loadProject(flags);
    return notices.length > 0
      ? { warning: notices.join(' ') }
      : (settingsFile ?? 'no settings file; the defaults apply');
  });
  const checks = [config, ...(config.status === 'failed' ? [] : await diagnoseMasked(flags))];
  const ok = checks.every(({ status }) => status !== 'failed');
  if (flags.json) printJson({ version: 1, ok, checks });
  else printLines(diagnosisLines(checks));
  return ok ? 0 : 1;
}

/** With no checklist named, it looks at the plan that a run would take, or offer first. */
async function diagnoseMasked(flags: Flags): Promise<Diagnosis[]> {
  // What keeps a plan from being found shows as a fault of the checklist.
  const { unfinished, offers } = await searchForPlan(adapters, loadProject(flags)).catch((): PlanSearch => ({}));
  const plan = unfinished ?? offers?.[0]?.path;
  const project = loadProject(plan === undefined ? flags : withFoundPlan(flags, plan));
  const { mask } = new SecretKeeper(project.workspace, project.settings);
  // In a terminal a run offers to write a plan. Anywhere else it cannot start without one.
  const mayLackPlan = canShowDashboard() && !flags.json && !project.isChecklistNamed;
  return (await diagnoseProject(project, mayLackPlan)).map((diagnosis) => ({
    ...diagnosis,
    detail: mask(diagnosis.detail),
  }));
}

function diagnosisLines(checks: Diagnosis[]): string[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  return checks.flatMap(({ name, status, detail }) => {
    const [first = '', ...rest] = linesOf(detail);
    const lines = [
      `${MARKS[status]} ${bold(linesOf(name).join(' ').padEnd(width))}  ${first}`,
      ...rest.map((line) => `    ${line}`),
    ];
    return process.stdout.isTTY ? lines.flatMap((line) => wrap(line, outputWidth())) : lines;
  });
}
