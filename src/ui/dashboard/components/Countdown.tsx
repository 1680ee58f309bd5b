import type { ReactElement } from 'react';
import type { LimitCause } from '../../../engine/log/events.ts';
import type { RunState, TaskRecord, Wait } from '../../../engine/log/state.ts';
import { formatClock, formatDuration } from '../../../engine/text/format.ts';
import { progressBar } from '../../text/bar.ts';
import { spaceBetween } from '../../text/fit.ts';
import { bold, dim, yellow } from '../../text/style.ts';
import { Line } from './Line.tsx';

const BAR_SHARE = 0.45;

const CAUSES: Record<LimitCause, string> = {
  quota: 'Quota reached',
  rate: 'Rate limited',
  outage: 'The service is down',
  network: 'No network',
  error: 'Agent error',
  recheck: 'Checking again',
};

interface Props {
  readonly state: RunState;
  /** Undefined if the run itself is waiting. */
  readonly task: TaskRecord | undefined;
  readonly wait: Wait;
  readonly now: number;
  readonly width: number;
}

/** Why a task is waiting, and until when. */
export function Countdown({ state, task, wait, now, width }: Props): ReactElement {
  const { limit, pausesInARow } = task ?? state.own;
  const when = `at ${formatClock(wait.until, now)}, in ${bold(formatDuration(wait.until - now))}`;
  if (wait.reason === 'backoff') {
    const nextAttempt = (task?.attempts.at(-1)?.number ?? 0) + 1;
    const next = `next: attempt ${nextAttempt} of ${state.launch?.maxAttempts}`;
    return <Line>{spaceBetween(yellow(`◔ Retrying ${when}`), dim(next), width)}</Line>;
  }
  const cause = CAUSES[limit?.cause ?? 'quota'];
  const pauses = `pause ${pausesInARow} of ${state.launch?.maxPauses}`;
  return <Line>{spaceBetween(yellow(`◔ ${cause}. Resuming ${when}`), dim(pauses), width)}</Line>;
}

/** The row under the countdown of a limit. */
export function waitProgress(state: RunState, { startedAt, until }: Wait, now: number, width: number): string {
  const fraction = (now - startedAt) / Math.max(1, until - startedAt);
  const bar = progressBar(fraction, Math.floor(width * BAR_SHARE), yellow);
  return spaceBetween(`  ${bar}`, dim(state.pauseRequested ? 'will pause after this' : 'no attempt spent'), width);
}
