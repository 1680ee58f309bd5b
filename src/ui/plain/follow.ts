import { taskKeyOf } from '../../engine/log/events.ts';
import { publicEvent } from '../../engine/log/public-json.ts';
import { runWait } from '../../engine/log/queries.ts';
import type { Wait } from '../../engine/log/state.ts';
import { formatClock, formatDuration } from '../../engine/text/format.ts';
import type { RunSource } from '../source.ts';
import { describeEvent, timeOfDay } from '../text/events.ts';
import { describeEachTask, heartbeatOf, stageLabel } from '../text/heartbeat.ts';
import { labelOf } from '../text/lanes.ts';
import { dim } from '../text/style.ts';
import { printJson, printLines } from './print.ts';

type Followed = Pick<RunSource, 'state' | 'liveOutputs' | 'subscribe'>;

const HEARTBEAT_MS = 15_000;
/** A wait of hours should not fill the log. */
const BEATS_PER_WAIT_LINE = 20;

/** `--plain`: a line for each event, and a heartbeat when nothing has been said for a while. Returns how to stop. */
export function followPlain(source: Followed): () => void {
  let beatsWhileWaiting = 0;
  const timer = setInterval(() => {
    if (runWait(source.state)) {
      const isDue = beatsWhileWaiting % BEATS_PER_WAIT_LINE === 0;
      beatsWhileWaiting++;
      if (!isDue) return;
    }
    const now = Date.now();
    printLines(heartbeatLines(source, now).map((line) => dim(`${timeOfDay(now)}   ${line}`)));
  }, HEARTBEAT_MS);
  const unsubscribe = source.subscribe((event) => {
    // The summary that follows says how the run ended.
    if (event.type === 'run.ended') return;
    const line = describeEvent(event, source.state);
    if (line === null) return;
    const label = labelOf(source.state.tasks.get(taskKeyOf(event) ?? ''));
    printLines([`${dim(timeOfDay(event.at))} ${label}${line}`]);
    beatsWhileWaiting = 0;
    timer.refresh();
  });
  return () => {
    clearInterval(timer);
    unsubscribe();
  };
}

/** `--json`: the events as they are logged. Returns how to stop. */
export const followJson = (source: Followed): (() => void) =>
  source.subscribe((event) => printJson(publicEvent(event, source.state)));

export function heartbeatLines({ state, liveOutputs }: Followed, now: number): string[] {
  const wait = runWait(state);
  if (wait) return [describeWait(wait, now)];
  return describeEachTask(state, (task) => {
    if (task?.wait) return describeWait(task.wait, now);
    const stage = stageLabel(state, task).toLowerCase();
    return [`running: ${stage}`, ...heartbeatOf(state, task, liveOutputs, now)].join(' · ');
  });
}

const describeWait = ({ until }: Wait, now: number): string =>
  `waiting: ${formatDuration(until - now)} left, until ${formatClock(until, now)}`;
