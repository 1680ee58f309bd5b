// What sets a run of the demo apart from any other.

import { SAMPLE_ANSWER } from '../../demo/sample.ts';
import type { Served } from '../adapters/socket/server.ts';
import { answerTo, openQuestions } from '../engine/log/queries.ts';

export const DEMO_NOTICE =
  'The agent in this demo is simulated. The project, its tests, the checks and the verdicts are real.';
const READING_TIME_MS = 6000;

/** The demo answers by itself, so that it can simply be watched. Returns how to stop. */
export function answerForPerson({ state, send, subscribe }: Served, isOnScreen: boolean): () => void {
  let timer: NodeJS.Timeout | undefined;
  const answer = (): void => {
    for (const asked of openQuestions(state)) send(answerTo(asked, SAMPLE_ANSWER), 'terminal');
  };
  const unsubscribe = subscribe(({ type }) => {
    if (type === 'run.awaiting') timer = setTimeout(answer, isOnScreen ? READING_TIME_MS : 0);
  });
  return () => {
    clearTimeout(timer);
    unsubscribe();
  };
}
