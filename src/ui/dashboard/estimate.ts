import { activeTasks, progressOf, runWait } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { sum } from '../../engine/text/format.ts';

/** The mean time of this run's finished tasks for each task left, and the rest of any wait. Null if there is no telling. */
export function estimateTimeLeft(state: RunState, now: number): number | null {
  const { finished, total } = progressOf(state);
  const times = [...state.tasks.values()].filter((task) => task.state === 'done').map(({ workedMs }) => workedMs);
  if (times.length === 0 || finished === total) return null;
  const mean = sum(times) / times.length;
  const wait = runWait(state);
  const workedSinceEvent = wait || state.pausedAt !== null ? 0 : now - state.lastEventAt;
  const alreadyWorked = sum(activeTasks(state).map(({ workedMs }) => Math.min(mean, workedMs + workedSinceEvent)));
  const stillToWait = wait ? Math.max(0, wait.until - now) : 0;
  const atOnce = Math.max(1, state.lanes.size);
  return roundUp((mean * (total - finished) - alreadyWorked) / atOnce + stillToWait);
}

/** To five seconds within the last minute, and otherwise to a minute. An estimate is no better than that. */
function roundUp(milliseconds: number): number {
  const step = milliseconds < 55_000 ? 5000 : 60_000;
  return Math.max(1, Math.ceil(milliseconds / step)) * step;
}
