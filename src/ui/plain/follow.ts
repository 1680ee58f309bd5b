import type { RunEvent } from '../../engine/log/events.ts';
import { publicEvent } from '../../engine/log/public-json.ts';
import { runWait } from '../../engine/log/queries.ts';
import { formatClock, formatDuration } from '../../engine/text/format.ts';
import type { RunSource } from '../source.ts';
import { describeEvent, timeOfDay } from '../text/events.ts';
import { heartbeat, stageOf } from '../text/heartbeat.ts';
import { dim } from '../text/style.ts';
import { printJson, printLines } from './print.ts';

const HEARTBEAT_MS = 15_000;
/** A wait of hours should not fill the log. */
const BEATS_PER_WAIT_LINE = 20;

/** `--plain`: a line for each event, and a heartbeat when nothing has been said for a while. Returns how to stop. */
export function followPlain(source: RunSource): () => void {
  let beats = 0;
  const timer = setInterval(() => {
    const line = heartbeatLine(source, Date.now());
    if (!runWait(source.state) || beats++ % BEATS_PER_WAIT_LINE === 0)
      printLines([dim(`${timeOfDay(Date.now())}   ${line}`)]);
  }, HEARTBEAT_MS);
  const unsubscribe = source.subscribe((event) => {
    const line = event.type === 'run.ended' ? null : describeEvent(event, source.state);
    if (line === null) return;
    printLines([`${dim(timeOfDay(event.at))} ${line}`]);
    beats = 0;
    timer.refresh();
  });
  return () => {
    clearInterval(timer);
    unsubscribe();
  };
}

export function heartbeatLine({ state, liveOutputs: [live] }: RunSource, now: number): string {
  const wait = runWait(state);
  if (wait) return `waiting: ${formatDuration(wait.until - now)} left, until ${formatClock(wait.until, now)}`;
  return [`running: ${stageOf(state).toLowerCase()}`, ...heartbeat(state, live ?? null, now)].join(' · ');
}

/** `--json`: the events as they are logged, with the task's id beside its key. */
export const followJson = (source: RunSource): (() => void) =>
  source.subscribe((event: RunEvent) => printJson(publicEvent(event, source.state)));
