import type { RunEvent } from '../../engine/log/events.ts';
import { applyEvent } from '../../engine/log/fold.ts';
import { phaseOf, type RunPhase, runWait } from '../../engine/log/queries.ts';
import { emptyState, type RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatClock, formatDuration } from '../../engine/text/format.ts';
import { caveatsOf, taskRows, titleOf, totalsLine } from '../report/overview.ts';
import { describeEvent, timeOfDay } from './events.ts';
import { heartbeat, stageOf } from './heartbeat.ts';
import { haltLines, STATUS_MARKS } from './outcome.ts';
import { bold, dim, yellow } from './style.ts';
import { table } from './table.ts';

export function statusLines(state: RunState, alive: boolean, width: number, report: string): string[] {
  const now = Date.now();
  const phase = phaseOf(state, alive);
  const wait = runWait(state);
  const resume = `To resume: ${oneLine(state.launch?.command ?? 'agy-runner', 1000)}`;
  const doing: Partial<Record<RunPhase, string>> = {
    running: [stageOf(state), ...heartbeat(state, null, now)].join(' · '),
    waiting: wait
      ? `Until ${formatClock(wait.until, now)}, in ${formatDuration(wait.until - now)}: ${oneLine(wait.message)}`
      : '',
    interrupted: `Its runner died. ${resume}`,
    stopped: resume,
  };
  const rows = taskRows(state).map(({ id, status, record, ...task }) => [
    `${STATUS_MARKS[status]} ${id}`,
    titleOf(task),
    status,
    String(record?.attempts.length ?? ''),
    yellow([...new Set(record?.flags.map(({ kind }) => kind))].join(', ')),
  ]);
  const halt = haltLines(state, width, false);
  return [
    `${bold(`Run ${state.started?.runId ?? ''}: ${phase}`)}  ${dim(oneLine(state.started?.tasksFile ?? ''))}`,
    totalsLine(state),
    ...(doing[phase] ? [doing[phase]] : []),
    '',
    ...table(['  Id', 'Task', 'Status', 'Attempts', 'Flags'], rows, width),
    ...caveatsOf(state).map((caveat) => yellow(`! ${oneLine(caveat, 1000)}`)),
    ...(halt.length > 0 ? ['', ...halt] : []),
    ...(state.ended ? [dim(`Report: ${oneLine(report, 1000)}`)] : []),
  ];
}

/** The last `count` events, each with its type and, where it has them, its words. */
export function eventLines(events: RunEvent[], count: number): string[] {
  if (count === 0) return [];
  const state = emptyState();
  const lines = events.flatMap((event, index) => {
    applyEvent(state, event);
    return index < events.length - count
      ? []
      : `${dim(timeOfDay(event.at))} ${event.type.padEnd(20)} ${describeEvent(event, state)?.trimStart() ?? ''}`.trimEnd();
  });
  return ['', ...lines];
}

export interface RunListing {
  runId: string;
  state: RunPhase | 'damaged';
  tasksFile: string;
  startedAt: string | null;
  finished: number;
  total: number;
}

export function runListLines(runs: RunListing[], width: number): string[] {
  const rows = runs.map(({ runId, state, tasksFile, startedAt, finished, total }) => [
    runId,
    state,
    `${finished}/${total}`,
    startedAt ? formatClock(Date.parse(startedAt), Date.now()) : '',
    oneLine(tasksFile),
  ]);
  return runs.length > 0
    ? table(['Run', 'State', 'Tasks', 'Started', 'Checklist'], rows, width)
    : ['There are no runs.'];
}
