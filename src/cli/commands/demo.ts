import { SAMPLE_ANSWER } from '../../../demo/sample.ts';
import { createDemoProject } from '../../adapters/samples/demo-project.ts';
import { askingTasks, openQuestion } from '../../engine/log/queries.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import type { RunSource } from '../../ui/source.ts';
import type { Flags } from '../project.ts';
import { Runner } from './run.ts';

const NOTICE = 'The agent in this demo is simulated. The project, its tests, the checks and the verdicts are real.';
const READING_TIME_MS = 6000;

export default async function demo({ plain, json, quiet, verbose }: Flags): Promise<number> {
  const workspace = createDemoProject();
  const about = {
    agentNote: 'simulated',
    notice: NOTICE,
    command: showCommand(['agy-runner', '-w', workspace]),
    answerQuestions,
  };
  const code = await new Runner({ workspace, plain, json, quiet, verbose }, about).run();
  if (!json) printLines(['', NOTICE, `To look around: ${showCommand(['agy-runner', 'attach', '-w', workspace])}`]);
  return code;
}

/** The demo answers by itself, so that it can simply be watched. */
function answerQuestions({ state, send, subscribe }: RunSource, isOnScreen: boolean): () => void {
  let timer: NodeJS.Timeout | undefined;
  const answer = (): void => {
    for (const task of askingTasks(state))
      send?.({ type: 'answer', task: task.key, session: openQuestion(task)?.session ?? '', text: SAMPLE_ANSWER });
  };
  const unsubscribe = subscribe(({ type }) => {
    if (type === 'run.awaiting') timer = setTimeout(answer, isOnScreen ? READING_TIME_MS : 0);
  });
  return () => {
    clearTimeout(timer);
    unsubscribe();
  };
}
