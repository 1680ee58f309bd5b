import { GOAL_SCRIPT, SAMPLE_GOAL } from '../../../demo/goal.ts';
import { LANES_FILES, LANES_SCRIPT } from '../../../demo/lanes.ts';
import { SAMPLE_ANSWER, SAMPLE_FILES, SAMPLE_SCRIPT } from '../../../demo/sample.ts';
import { commitDemoProject, createDemoProject } from '../../adapters/host/samples.ts';
import { UserError } from '../../engine/errors.ts';
import { answerTo, openQuestions } from '../../engine/log/queries.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import type { RunSource } from '../../ui/source.ts';
import { askForGoal } from '../choose-plan.ts';
import { reportFailedLaunch } from '../exit.ts';
import { fromGoal } from '../from-goal.ts';
import { type Flags, loadProject, wantsDashboard } from '../project.ts';
import { Runner } from '../runner.ts';

export async function run(given: Flags): Promise<number> {
  if (given.yes && given.goal === undefined && given.issue === undefined)
    return reportFailedLaunch(
      new UserError('--yes goes with --goal or --issue. A plan is approved with "agy-runner approve".'),
      given,
    );
  const asked = await askForGoal(given, 'Press Enter to leave.');
  const flags = asked ? { ...given, goal: asked, typed: [...process.argv.slice(2), '--goal', asked] } : given;
  if (flags.goal === undefined && flags.issue === undefined) return new Runner(flags).run();
  const { fromGoal } = await import('../from-goal.ts');
  return fromGoal(flags, { goal: flags.goal, issue: flags.issue, runs: true });
}

export async function plan(flags: Flags & { from?: string }, goal: string | undefined): Promise<number> {
  const { fromGoal } = await import('../from-goal.ts');
  return fromGoal(flags, { goal, from: flags.from, issue: flags.issue, runs: false });
}

const NOTICE = 'The agent in this demo is simulated. The project, its tests, the checks and the verdicts are real.';
const READING_TIME_MS = 6000;

export async function demo(given: Omit<Flags, 'goal'> & { goal?: boolean }): Promise<number> {
  const { plain, json, quiet, verbose, goal, jobs } = given;
  const workspace = await createSample(Boolean(goal), jobs ?? 1);
  const command = showCommand(['agy-runner', '-w', workspace, ...(goal ? ['--goal', SAMPLE_GOAL] : [])]);
  const demo = { agentNote: 'simulated', notice: NOTICE, command, answerQuestions };
  const flags = { workspace, plain, json, quiet, verbose, jobs };
  const yes = !wantsDashboard(flags, loadProject(flags));
  const code = await (goal
    ? fromGoal({ ...flags, yes }, { goal: SAMPLE_GOAL, runs: true, demo })
    : new Runner(flags, demo).run());
  if (!json) printLines(['', NOTICE, `To look around: ${showCommand(['agy-runner', 'attach', '-w', workspace])}`]);
  return code;
}

async function createSample(isFromGoal: boolean, jobs: number): Promise<string> {
  if (isFromGoal) return createDemoProject({}, GOAL_SCRIPT);
  if (jobs === 1) return createDemoProject(SAMPLE_FILES, SAMPLE_SCRIPT);
  const workspace = createDemoProject(LANES_FILES, LANES_SCRIPT);
  await commitDemoProject(workspace);
  return workspace;
}

/** The demo answers by itself, so that it can simply be watched. */
function answerQuestions({ state, send, subscribe }: RunSource, isOnScreen: boolean): () => void {
  let timer: NodeJS.Timeout | undefined;
  const answer = (): void => {
    for (const asked of openQuestions(state)) send?.(answerTo(asked, SAMPLE_ANSWER));
  };
  const unsubscribe = subscribe(({ type }) => {
    if (type === 'run.awaiting') timer = setTimeout(answer, isOnScreen ? READING_TIME_MS : 0);
  });
  return () => {
    clearTimeout(timer);
    unsubscribe();
  };
}
