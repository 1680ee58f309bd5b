import type { TaskStatus } from '../../engine/log/events.ts';
import { idOf, progressOf, sessionsOf } from '../../engine/log/queries.ts';
import type { AttemptRecord, RunState, SessionRecord, TaskRecord } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatCount, formatDuration, plural, sum } from '../../engine/text/format.ts';

const MAX_RED_TESTS_NAMED = 10;
/** A shorter wait would be shown as `0s`. */
const MIN_WAIT_SHOWN_MS = 500;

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

export const titleOf = ({ text }: { text: string }, maxLength = 100): string =>
  oneLine(text.replaceAll('**', ''), maxLength);

export const agentLabel = ({ agent, model }: Pick<SessionRecord, 'agent' | 'model'>): string =>
  model ? `${agent} · ${model}` : agent;

export function doneBy(task: TaskRecord): string {
  const session = sessionsOf(task).findLast(({ role }) => role === 'implement');
  return session ? agentLabel(session) : '';
}

export function tokensOf({ tasks, own }: RunState): number | null {
  const counts = [...tasks.values()].flatMap(({ tokens }) => tokens ?? []);
  return counts.length > 0 ? sum(counts) + own.tokens : null;
}

export const lastJudgedAttempt = (task: TaskRecord): AttemptRecord | undefined =>
  task.attempts.findLast(({ evidence }) => evidence);

export function flagKindsOf(task: TaskRecord | undefined): string {
  const kinds = new Set(task?.flags.map(({ kind }) => kind));
  return [...kinds].join(', ');
}

export const SUMMARY_COLUMNS = ['Task', 'Result', 'Attempts', 'Time', 'Files', 'Lines', 'Tests', 'Tokens', 'Flags'];

/** The tasks that this run worked on or skipped. */
export const summaryRows = (state: RunState): TaskRow[] =>
  taskRows(state).filter(({ record, status }) => record || status === 'skipped');

export function summaryCells(row: TaskRow): string[] {
  const { record } = row;
  const evidence = record && lastJudgedAttempt(record)?.evidence;
  return [
    titleOf(row),
    resultOfTask(row),
    record ? String(record.attempts.length) : '',
    record ? formatDuration(record.workedMs) : '',
    evidence ? String(evidence.fileCount) : '',
    evidence ? `+${evidence.added} -${evidence.removed}` : '',
    evidence?.tests ? `${evidence.tests.before.passed}→${evidence.tests.after.passed}` : '',
    record?.tokens ? formatCount(record.tokens) : '',
    flagKindsOf(record),
  ];
}

function resultOfTask({ record, status }: TaskRow): string {
  if (record?.state === 'released' && status === 'done') return 'by hand';
  if (record?.state === 'released' && status === 'open') return 'for a person';
  return status === 'running' ? 'unfinished' : status;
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
  const attempts = sum(records.map((task) => task.attempts.length));
  const tokens = tokensOf(state);
  const cost = sum(records.map(({ costUsd }) => costUsd ?? 0));
  const ofThemSkipped = skipped > 0 ? ` (${skipped} skipped)` : '';
  const ofItWaiting = state.waitedMs >= MIN_WAIT_SHOWN_MS ? `, ${formatDuration(state.waitedMs)} of it waiting` : '';
  const totals = [
    `${finished} of ${plural(total, 'task')} finished${ofThemSkipped}`,
    plural(attempts, 'attempt'),
    formatDuration(state.elapsedMs) + ofItWaiting,
  ];
  if (tokens !== null) totals.push(`${formatCount(tokens)} tokens`);
  if (cost > 0) totals.push(`$${cost.toFixed(2)}`);
  return totals.join(' · ');
}

/** What a reader of any summary must not miss. */
export function caveatsOf({ baseline, checksWereOff, started, merged }: RunState): string[] {
  const caveats: string[] = [];
  if (checksWereOff) caveats.push('Build validation was off: no build or tests ran.');
  if (baseline && baseline.red.length > 0) {
    const named = baseline.red.slice(0, MAX_RED_TESTS_NAMED);
    const others = baseline.tests.failed - named.length;
    caveats.push(`Still red: ${named.join(', ')}${others > 0 ? ` and ${others} more` : ''}`);
  }
  if (started?.worktree && !merged) {
    const { branch, path } = started.worktree;
    caveats.push(`The work is on branch ${branch}, in ${path}. Bring it over with: agy-runner merge ${started.runId}`);
  }
  return caveats;
}
