import type { TaskStatus } from '../checklist/model.ts';
import type { Halt } from '../run/kinds.ts';
import { type AttemptRecord, idOf, type RunState, type SessionRecord, type TaskRecord } from '../run/state.ts';
import { oneLine } from '../text/clean.ts';
import { formatCount, formatDuration, plural, sum } from '../text/format.ts';
import type { Flag } from '../verify/evidence.ts';

export type RunPhase = 'running' | 'paused' | 'waiting' | 'interrupted' | 'stopped' | 'halted' | 'completed';

export function phaseOf({ ended, pausedAt, wait }: RunState, alive: boolean): RunPhase {
  if (ended) return ended.outcome;
  if (!alive) return 'interrupted';
  if (pausedAt !== null) return 'paused';
  return wait ? 'waiting' : 'running';
}

export interface TaskRow {
  key: string;
  id: string;
  line: number;
  text: string;
  status: TaskStatus;
  optional: boolean;
  record: TaskRecord | undefined;
}

export const taskRows = ({ listing, tasks }: RunState): TaskRow[] =>
  listing.map((task) => ({ ...task, id: idOf(task), record: tasks.get(task.key) }));

/** Of the required tasks: how many are done or skipped. */
export function progressOf({ listing }: RunState): { finished: number; total: number } {
  const progress = { finished: 0, total: 0 };
  for (const { optional, status } of listing) {
    if (optional && status === 'open') continue;
    progress.total++;
    if (status === 'done' || status === 'skipped') progress.finished++;
  }
  return progress;
}

export interface Status {
  version: 1;
  runId: string;
  state: RunPhase;
  tasks: {
    id: string;
    line: number;
    text: string;
    status: TaskStatus;
    attempts: number;
    flags: Flag[];
    tokens: number | null;
  }[];
  halt: Halt | null;
}

export const statusOf = (state: RunState, alive: boolean): Status => ({
  version: 1,
  runId: state.started?.runId ?? '',
  state: phaseOf(state, alive),
  tasks: taskRows(state).map(({ id, line, text, status, record }) => ({
    ...{ id, line, text, status },
    attempts: record?.attempts.length ?? 0,
    flags: record?.flags ?? [],
    tokens: record?.tokens ?? null,
  })),
  halt: state.ended?.halt ?? null,
});

export const titleOf = ({ text }: { text: string }, most = 100): string => oneLine(text.replace(/\*\*/g, ''), most);

export const agentLabel = ({ agent, model }: Pick<SessionRecord, 'agent' | 'model'>): string =>
  model ? `${agent} · ${model}` : agent;

export function doneBy({ attempts }: TaskRecord): string {
  const session = attempts.flatMap(({ sessions }) => sessions).findLast(({ role }) => role === 'implement');
  return session ? agentLabel(session) : '';
}

export function tokensOf({ tasks }: RunState): number | null {
  const counts = [...tasks.values()].flatMap(({ tokens }) => tokens ?? []);
  return counts.length > 0 ? sum(counts) : null;
}

export const SUMMARY_COLUMNS = ['Task', 'Result', 'Attempts', 'Time', 'Files', 'Lines', 'Tests', 'Tokens', 'Flags'];

/** The tasks that this run worked on or skipped. */
export const summaryRows = (state: RunState): TaskRow[] =>
  taskRows(state).filter(({ record, status }) => record || status === 'skipped');

export function summaryCells({ record, status, ...task }: TaskRow): string[] {
  const evidence = record?.attempts.findLast((attempt) => attempt.evidence)?.evidence;
  const result =
    record?.state === 'released' && status === 'done' ? 'by hand' : status === 'running' ? 'unfinished' : status;
  return [
    titleOf(task),
    result,
    record ? String(record.attempts.length) : '',
    record ? formatDuration(record.workedMs) : '',
    evidence ? String(evidence.fileCount) : '',
    evidence ? `+${evidence.added} -${evidence.removed}` : '',
    evidence?.tests ? `${evidence.tests.before.passed}→${evidence.tests.after.passed}` : '',
    record?.tokens ? formatCount(record.tokens) : '',
    [...new Set(record?.flags.map(({ kind }) => kind))].join(', '),
  ];
}

export const ATTEMPT_COLUMNS = ['Attempt', 'Time', 'Result', 'Why'];

export const attemptCells = ({ startedAt, endedAt, failure }: AttemptRecord, index: number): string[] => [
  String(index + 1),
  endedAt === null ? '' : formatDuration(endedAt - startedAt),
  failure?.kind ?? (endedAt === null ? 'unfinished' : 'passed'),
  oneLine(failure?.message ?? '', 200),
];

export function totalsLine(state: RunState): string {
  const { finished, total } = progressOf(state);
  const skipped = state.listing.filter(({ status, optional }) => status === 'skipped' && !optional).length;
  const records = [...state.tasks.values()];
  const tokens = tokensOf(state);
  const cost = sum(records.map(({ costUsd }) => costUsd ?? 0));
  return [
    `${finished} of ${plural(total, 'task')} finished${skipped > 0 ? ` (${skipped} skipped)` : ''}`,
    plural(sum(records.map(({ attempts }) => attempts.length)), 'attempt'),
    formatDuration(state.elapsedMs) +
      (state.waitedMs >= 500 ? `, ${formatDuration(state.waitedMs)} of it waiting` : ''),
    tokens !== null && `${formatCount(tokens)} tokens`,
    cost > 0 && `$${cost.toFixed(2)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** The task that a halt is about, if it is about one. */
export const haltedTask = ({ ended, current }: RunState): TaskRecord | null =>
  ended?.halt && ended.halt.kind !== 'ManualTask' && ended.halt.kind !== 'CannotStart' ? current : null;

/** What a reader of any summary must not miss. */
export function caveatsOf(state: RunState): string[] {
  const { baseline, checksWereOff, started, merged } = state;
  const red = baseline?.red ?? [];
  const more = (baseline?.tests.failed ?? 0) - Math.min(red.length, 10);
  return [
    checksWereOff && 'Build validation was off: no build or tests ran.',
    red.length > 0 && `Still red: ${red.slice(0, 10).join(', ')}${more > 0 ? ` and ${more} more` : ''}`,
    started?.worktree &&
      !merged &&
      `The work is on branch ${started.worktree.branch}, in ${started.worktree.path}. Bring it over with: agy-runner merge`,
  ].filter((line) => typeof line === 'string');
}
