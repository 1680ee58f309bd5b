import { GOAL_SCRIPT, SAMPLE_GOAL } from '../../../demo/goal.ts';
import { LANES_FILES, LANES_SCRIPT } from '../../../demo/lanes.ts';
import { SAMPLE_ANSWER, SAMPLE_FILES, SAMPLE_SCRIPT } from '../../../demo/sample.ts';
import { commitDemoProject, createDemoProject } from '../../adapters/host/demo-project.ts';
import { answerTo, openQuestions } from '../../engine/log/queries.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import type { RunSource } from '../../ui/source.ts';
import { fromGoal } from '../from-goal.ts';
import { type Flags, loadProject, wantsDashboard } from '../project.ts';
import { Runner } from '../runner.ts';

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
