import { allRecords, HEAD_LANE } from '../../../engine/log/queries.ts';
import type { RunState, TimeSpan } from '../../../engine/log/state.ts';
import { formatDuration } from '../../../engine/text/format.ts';
import { timeOfDay } from '../../text/events.ts';
import { titleOf } from '../overview.ts';
import { type Html, html } from './html.ts';

const NAMES: Record<TimeSpan['kind'], string> = {
  agent: 'Agent',
  checks: 'Checks',
  review: 'Review',
  queued: 'Queued for the checks',
  waiting: 'Waiting for a limit or a retry',
  asking: 'Waiting for your answer',
  paused: 'Paused',
};
const WAITS: TimeSpan['kind'][] = ['waiting', 'asking', 'paused'];
const MAX_WAITS_LISTED = 5;
const MIN_WAIT_LISTED_MS = 1000;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
/** In a shorter night, the ticks would all show the same minute. */
const MIN_MS_WITHOUT_SECONDS = 600_000;

export const anchorOf = (taskFolder: string): string => taskFolder.replace(/\W+/g, '-');

/** What each lane was doing when. Time in which no runner was alive is left out. */
export function renderTimeline(state: RunState, mask: (text: string) => string): Html | null {
  const { timeline, elapsedMs: total } = state;
  const titles = new Map(allRecords(state).map((task) => [task.folder, mask(titleOf(task, 60))]));
  const spans = timeline.spans.map((span) => ({ ...span, to: span.to ?? total })).filter(({ from, to }) => to > from);
  if (spans.length === 0) return null;
  const percent = (milliseconds: number): string => `${((100 * milliseconds) / total).toFixed(3)}%`;
  const clockAt = (elapsed: number): string => {
    const { from = 0, at = 0 } = timeline.launches.findLast((launch) => launch.from <= elapsed) ?? {};
    const time = timeOfDay(at + elapsed - from);
    return total < MIN_MS_WITHOUT_SECONDS ? time : time.slice(0, 'hh:mm'.length);
  };
  const describe = ({ kind, task, from, to }: (typeof spans)[number]): string =>
    `${task ? `${titles.get(task.folder)}: ` : ''}${NAMES[kind]}, ${formatDuration(to - from)} from ${clockAt(from)}`;

  const lanes = [...new Set(spans.map(({ task }) => task?.lane ?? null))].sort(
    (one, other) => (one ?? -1) - (other ?? -1),
  );
  const resumes = timeline.launches.slice(1).map(({ from }) => html`<i style="left:${percent(from)}"></i>`);
  const rows = lanes.map((lane) => {
    const bars = spans
      .filter(({ task }) => (task?.lane ?? null) === lane)
      .map((span) => {
        const { kind, task, from, to } = span;
        const link = task && html` href="#${anchorOf(task.folder)}" tabindex="-1"`;
        return html`<a class="${kind}"${link} title="${describe(span)}" style="left:${percent(from)};width:${percent(to - from)}">${kind === 'agent' && task && titles.get(task.folder)}</a>`;
      });
    const name = lane === null ? 'Run' : lane === HEAD_LANE ? 'Tasks' : `Lane ${lane}`;
    return html`<span>${name}</span><div class="lane">${bars}${resumes}</div>`;
  });
  const kinds = Object.entries(NAMES).filter(([kind]) => spans.some((span) => span.kind === kind));
  const waits = spans
    .filter(
      ({ kind, task, from, to }) =>
        WAITS.includes(kind) && to - from >= MIN_WAIT_LISTED_MS && (kind !== 'asking' || task),
    )
    .sort((one, other) => other.to - other.from - (one.to - one.from))
    .slice(0, MAX_WAITS_LISTED)
    .sort((one, other) => one.from - other.from);
  return html`<h2>Timeline</h2>
<div class="timeline">${rows}<span></span><div class="axis">${TICKS.map((share) => html`<span>${clockAt(share * total)}</span>`)}</div></div>
<p class="legend">${kinds.map(([kind, name]) => html`<span><b class="${kind}"></b>${name}</span>`)}${resumes.length > 0 && html`<span><b class="resumed"></b>Started again</span>`}</p>
${waits.length > 0 && html`<ul class="quiet">${waits.map((span) => html`<li>${describe(span)}</li>`)}</ul>`}`;
}
