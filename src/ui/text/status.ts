import { withoutId } from '../../engine/checklist/edits.ts';
import type { RunEvent } from '../../engine/log/events.ts';
import { applyEvent } from '../../engine/log/fold.ts';
import { needsOfRun, tasksNotDone } from '../../engine/log/needs.ts';
import { attemptsSpent, kindsOf, openQuestion, phaseOf, type RunPhase, runWait } from '../../engine/log/queries.ts';
import type { RunSummary } from '../../engine/log/run-summary.ts';
import { emptyState, type RunState, type TaskRecord, type Wait } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatClock, formatDuration } from '../../engine/text/format.ts';
import { caveatsOf, flagKindsOf, type TaskRow, taskRows, titleOf, totalsLine } from '../report/overview.ts';
import { asShown } from '../report/phases.ts';
import { verdictLine } from '../report/verdict.ts';
import { describeEvent, timeOfDay } from './events.ts';
import { table } from './fit.ts';
import { haltLines } from './halt.ts';
import { describeEachTask, heartbeatOf, stageLabel } from './heartbeat.ts';
import { isHaltedOn, questionLines } from './needs.ts';
import { caveatLines, howToResume, STATUS_MARKS } from './outcome.ts';
import { bold, dim, yellow } from './style.ts';

const EVENT_TYPE_WIDTH = 20;

/** What `status` prints. */
export function statusLines(state: RunState, alive: boolean, width: number, reportPath: string): string[] {
  const phase = phaseOf(state, alive);
  const { questions, stillRed } = needsOfRun(state);
  const rows = taskRows(asShown(state)).map((row) => [
    `${STATUS_MARKS[row.status]} ${row.id}`,
    titleOf({ text: withoutId(row) }),
    kindsOf(state, row.key).join(', '),
    statusWord(row, alive && !state.ended),
    String(row.record ? attemptsSpent(row.record) : ''),
    yellow(flagKindsOf(row.record)),
  ]);
  const lines = [
    `${bold(`Run ${state.started?.runId ?? ''}: ${phase}`)}  ${dim(oneLine(state.started?.tasksFile ?? ''))}`,
    ...(state.ended && !state.started?.goal ? [verdictLine(state)] : []),
    totalsLine(state),
    ...phaseLines(state, phase, Date.now()),
    '',
    ...table(['  Id', 'Task', 'Kind', 'Status', 'Attempts', 'Flags'], rows, width),
    ...(stillRed === null ? [] : [yellow(`! ${oneLine(stillRed, 1000)}`)]),
    ...caveatLines(caveatsOf(state, 'brief'), width),
    ...questions.flatMap((asked) => (isHaltedOn(state, asked.task) ? [] : ['', ...questionLines(asked)])),
  ];
  if (state.ended?.halt) lines.push('', ...haltLines(state, width, 'last'));
  if (state.ended) lines.push(dim(`Report: ${oneLine(reportPath, 1000)}`));
  return lines;
}

function statusWord({ status, record }: TaskRow, isGoing: boolean): string {
  if (record && openQuestion(record)) return 'asking';
  return status === 'running' && (!isGoing || record?.setAside) ? 'unfinished' : status;
}

function phaseLines(state: RunState, phase: RunPhase, now: number): string[] {
  if (phase === 'interrupted') return [`The runner was killed or crashed. ${howToResume(state)}`];
  const isMerged = state.merged && tasksNotDone(state).length === 0;
  if (isMerged && (phase === 'stopped' || phase === 'completed')) return ['Its work is merged.'];
  if (phase === 'stopped') return [howToResume(state)];
  if (phase !== 'running' && phase !== 'waiting') return [];
  if (state.checklistQuestion) return ['An edit of the checklist waits for your decision: agy-runner attach'];
  if (state.awaitingSince !== null) return ['It waits for an answer.'];
  const wait = runWait(state);
  if (wait) return [describeWait(wait, now)];
  return describeEachTask(state, (task) => describeWork(state, task, now));
}

function describeWork(state: RunState, task: TaskRecord | undefined, now: number): string {
  if (task?.wait) return describeWait(task.wait, now);
  return [stageLabel(state, task), ...heartbeatOf(state, task, [], now)].join(' · ');
}

const describeWait = ({ until, message }: Wait, now: number): string =>
  `Until ${formatClock(until, now)}, in ${formatDuration(until - now)}: ${oneLine(message)}`;

/** The last `count` of a run's events, each with its type and, where it has them, its words. */
export function eventLines(events: RunEvent[], count: number): string[] {
  if (count === 0) return [];
  const state = emptyState();
  const lines = [''];
  for (const [index, event] of events.entries()) {
    applyEvent(state, event);
    if (index < events.length - count) continue;
    const words = describeEvent(event, state)?.trimStart() ?? '';
    lines.push(`${dim(timeOfDay(event.at))} ${event.type.padEnd(EVENT_TYPE_WIDTH)} ${words}`.trimEnd());
  }
  return lines;
}

/** What `status --all` prints. */
export function runListLines(runs: RunSummary[], width: number): string[] {
  if (runs.length === 0) return ['There are no runs.'];
  const rows = runs.map(({ runId, state, tasksFile, startedAt, finished, total, planning }) => [
    runId,
    state,
    planning ? 'planning' : `${finished}/${total}`,
    startedAt ? formatClock(Date.parse(startedAt), Date.now()) : '',
    oneLine(tasksFile),
  ]);
  return table(['Run', 'State', 'Tasks', 'Started', 'Checklist'], rows, width);
}
