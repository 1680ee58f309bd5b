import { GOAL_SCRIPT, SAMPLE_GOAL } from '../../../demo/goal.ts';
import { SAMPLE_ANSWER, SAMPLE_FILES, SAMPLE_SCRIPT } from '../../../demo/sample.ts';
import { createDemoProject } from '../../adapters/samples/demo-project.ts';
import { answerTo, openQuestions } from '../../engine/log/queries.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import type { RunSource } from '../../ui/source.ts';
import { fromGoal } from '../from-goal.ts';
import { type Flags, loadProject, wantsDashboard } from '../project.ts';
import { Runner } from '../runner.ts';

const NOTICE = 'The agent in this demo is simulated. The project, its tests, the checks and the verdicts are real.';
const READING_TIME_MS = 6000;

export default async function demo(given: Omit<Flags, 'goal'> & { goal?: boolean }): Promise<number> {
  const { plain, json, quiet, verbose, goal } = given;
  const workspace = goal ? createDemoProject({}, GOAL_SCRIPT) : createDemoProject(SAMPLE_FILES, SAMPLE_SCRIPT);
  const command = showCommand(['agy-runner', '-w', workspace, ...(goal ? ['--goal', SAMPLE_GOAL] : [])]);
  const demo = { agentNote: 'simulated', notice: NOTICE, command, answerQuestions };
  const flags = { workspace, plain, json, quiet, verbose };
  const yes = !wantsDashboard(flags, loadProject(flags));
  const code = await (goal
    ? fromGoal({ ...flags, yes }, { goal: SAMPLE_GOAL, runs: true, demo })
    : new Runner(flags, demo).run());
  if (!json) printLines(['', NOTICE, `To look around: ${showCommand(['agy-runner', 'attach', '-w', workspace])}`]);
  return code;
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
