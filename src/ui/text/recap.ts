import type { LastLook } from '../../engine/log/last-look.ts';
import { allRecords, byCompletion, openQuestions } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatClock, formatSpan, listSome, plural, sum } from '../../engine/text/format.ts';

/** What has happened since a person last looked at a run, in a sentence. Null if they have missed nothing. */
export function recapOf(state: RunState, look: LastLook | null, alive: boolean, now: number): string | null {
  const { at = 0, eventCount = 0, tasksCompleted = 0, waitedMs = 0 } = look ?? {};
  if (state.eventCount === eventCount || !state.started) return null;
  const records = allRecords(state);
  const ticked = records.filter(({ completedAs }) => completedAs > tasksCompleted).sort(byCompletion);
  const failed = records
    .flatMap(({ attempts }) => attempts)
    .filter(({ failure, endedAt }) => failure && (endedAt ?? 0) > at);
  const flags = sum(ticked.map((task) => task.flags.length));
  const waited = state.waitedMs - waitedMs;
  const news = [
    ticked.length > 0 && `${plural(ticked.length, 'task')} ticked (${listSome(ticked.map(({ id }) => oneLine(id)))})`,
    failed.length > 0 && `${plural(failed.length, 'attempt')} failed`,
    flags > 0 && plural(flags, 'flag'),
    waited >= 1000 && `${formatSpan(waited)} of waiting`,
    ...openQuestions(state).map(({ task }) => `${task ? `task ${oneLine(task.id)}` : 'the planner'} has a question`),
    !state.ended && !alive && 'the runner was killed',
    state.ended && state.endedAt > at && `the run ${state.ended.outcome} at ${formatClock(state.endedAt, now)}`,
    state.merged && 'the work is merged',
  ].filter(Boolean);
  const since = look
    ? `you last looked, at ${formatClock(at, now)}`
    : `it began at ${formatClock(Date.parse(state.started.at), now)}`;
  return `Since ${since}: ${news.length > 0 ? news.join(', ') : 'no task has ended'}.`;
}
