import { GOAL_SCRIPT, SAMPLE_GOAL } from '../../../demo/goal.ts';
import { LANES_FILES, LANES_SCRIPT } from '../../../demo/lanes.ts';
import { SAMPLE_FILES, SAMPLE_SCRIPT } from '../../../demo/sample.ts';
import { commitDemoProject, createDemoProject } from '../../adapters/host/samples.ts';
import { UserError } from '../../engine/errors.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { exitCodeFor } from '../background.ts';
import { askForGoal } from '../choose-plan.ts';
import { DEMO_NOTICE } from '../demo-person.ts';
import { reportFailedLaunch } from '../exit.ts';
import { fromGoal } from '../from-goal.ts';
import { type Flags, loadProject, wantsDashboard } from '../project.ts';
import { startRun } from '../start-run.ts';

export async function run(given: Flags): Promise<number> {
  if (given.yes && given.goal === undefined && given.issue === undefined)
    return reportFailedLaunch(
      new UserError('--yes goes with --goal or --issue. A plan is approved with "agy-runner approve".'),
      given,
    );
  const asked = await askForGoal(given, 'Press Enter to leave.');
  const flags = asked ? { ...given, goal: asked, typed: [...process.argv.slice(2), '--goal', asked] } : given;
  if (flags.goal === undefined && flags.issue === undefined) return exitCodeFor(await startRun(flags));
  const { fromGoal } = await import('../from-goal.ts');
  return exitCodeFor(await fromGoal(flags, { goal: flags.goal, issue: flags.issue, runs: true }));
}

export async function plan(flags: Flags & { from?: string }, goal: string | undefined): Promise<number> {
  const { fromGoal } = await import('../from-goal.ts');
  return exitCodeFor(await fromGoal(flags, { goal, from: flags.from, issue: flags.issue, runs: false }));
}

export async function demo(given: Omit<Flags, 'goal'> & { goal?: boolean }): Promise<number> {
  const { plain, json, quiet, verbose, goal, jobs } = given;
  const workspace = await createSample(Boolean(goal), jobs ?? 1);
  const demoCommand = showCommand(['agy-runner', '-w', workspace, ...(goal ? ['--goal', SAMPLE_GOAL] : [])]);
  const flags = { workspace, plain, json, quiet, verbose, jobs, demoCommand };
  const yes = !wantsDashboard(flags, loadProject(flags));
  const result = await (goal ? fromGoal({ ...flags, yes }, { goal: SAMPLE_GOAL, runs: true }) : startRun(flags));
  if (!json) printLines(['', DEMO_NOTICE, `To look around: ${showCommand(['agy-runner', 'attach', '-w', workspace])}`]);
  return exitCodeFor(result);
}

async function createSample(isFromGoal: boolean, jobs: number): Promise<string> {
  if (isFromGoal) return createDemoProject({}, GOAL_SCRIPT);
  if (jobs === 1) return createDemoProject(SAMPLE_FILES, SAMPLE_SCRIPT);
  const workspace = createDemoProject(LANES_FILES, LANES_SCRIPT);
  await commitDemoProject(workspace);
  return workspace;
}
