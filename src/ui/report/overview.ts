import type { TaskStatus } from '../../engine/log/events.ts';
import { idOf, progressOf } from '../../engine/log/queries.ts';
import type { AttemptRecord, RunState, SessionRecord, TaskRecord } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatCount, formatDuration, plural, sum } from '../../engine/text/format.ts';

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
