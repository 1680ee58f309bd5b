import { posix } from 'node:path';
import { quote } from '../../engine/checklist/edits.ts';
import type { TaskStatus } from '../../engine/log/events.ts';
import { failsOnBase } from '../../engine/log/needs.ts';
import {
  type Asked,
  allRecords,
  attemptsSpent,
  CHECKS_WERE_OFF,
  HEAD_LANE,
  hasChangedFiles,
  idOf,
  isWork,
  progressOf,
  sessionsOf,
  unfinishedUpdate,
} from '../../engine/log/queries.ts';
import type { AttemptRecord, RunState, SessionRecord, TaskRecord } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { capitalised, formatCount, formatDuration, listSome, plural, sum } from '../../engine/text/format.ts';
import { asShown } from './phases.ts';

/** Titles and file names that any plan might have. */
const GENERIC_NAME =
  /^(?:(?:the |my )?(?:implementation |project )?(?:plan|tasks?|task list|to-?do|checklist|roadmap|prd|fix.plan)s?)$/i;
const GENERIC_PREFIX = /^(?:tasks|(?:implementation )?plan)\s*[:–—-]\s+/i;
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

/** What the plan calls itself; or else its file, with the folder if the file's name says nothing. */
export function planTitle({ title, started }: RunState): string {
  const own = title?.replaceAll('**', '').replace(GENERIC_PREFIX, '');
  if (own && !GENERIC_NAME.test(own)) return own;
  if (started?.goal?.text) return oneLine(started.goal.text, 100);
  const path = `${started?.workspace ?? ''}/${started?.tasksFile ?? ''}`.replaceAll('\\', '/');
  const { name, base, dir } = posix.parse(posix.normalize(path));
  return oneLine(GENERIC_NAME.test(name) ? `${posix.basename(dir)}/${base}` : base, 100);
}

export const askerOf = ({ task }: Asked, maxLength: number): string => (task ? titleOf(task, maxLength) : 'The plan');

export const agentLabel = ({ agent, model }: Pick<SessionRecord, 'agent' | 'model'>): string =>
  model ? `${agent} · ${model}` : agent;

export function doneBy(task: TaskRecord): string {
  const session = sessionsOf(task).findLast(isWork);
  return session ? agentLabel(session) : '';
}

export function tokensOf({ tasks, superseded, own }: RunState): number | null {
  const counts = [...superseded, ...tasks.values()].flatMap(({ tokens }) => tokens ?? []);
  return counts.length > 0 || own.tokens > 0 ? sum(counts) + own.tokens : null;
}

export const lastJudgedAttempt = (task: TaskRecord): AttemptRecord | undefined =>
  task.attempts.findLast(({ evidence }) => evidence);

export function flagKindsOf(task: TaskRecord | undefined): string {
  const kinds = new Set(task?.flags.map(({ kind }) => kind));
  return [...kinds].join(', ');
}

export const ATTEMPT_COLUMNS = ['Attempt', 'Time', 'Result', 'Why'];

export const attemptRows = (task: TaskRecord): string[][] =>
  task.attempts.map(({ startedAt, endedAt, failure }, index) => [
    labelOfAttempt(task, index),
    endedAt === null ? '' : formatDuration(endedAt - startedAt),
    failure?.kind ?? (endedAt === null ? 'unfinished' : 'passed'),
    oneLine(failure?.message ?? '', 200) + (failure?.isFree ? ' (no attempt spent)' : ''),
  ]);

/** An update begins with git's own merge, and may be judged as the person has left it. Those are no attempts of the agent's. */
function labelOfAttempt({ attempts, update }: TaskRecord, index: number): string {
  if (!update) return String(index + 1);
  const isOfAgent = attempts.slice(0, index + 1).map(({ sessions }) => sessions.some(isWork));
  if (isOfAgent[index]) return String(isOfAgent.filter(Boolean).length);
  return index === 0 ? 'git' : 'yours';
}

/**
 * What the last judged attempt failed with. If that printed nothing, as when the agent gave up, it is what an `earlier`
 * one of the same fresh attempts printed.
 */
export function lastOutputOf(task: TaskRecord): { output: string; earlier: string | null } | null {
  const last = task.attempts.findLastIndex(({ evidence }) => evidence);
  if (!task.attempts[last]?.failure) return null;
  const index = task.attempts.findLastIndex(({ failure }) => failure?.output?.trim());
  const output = task.attempts[index]?.failure?.output?.trim();
  if (!output || index < Math.min(last, task.attemptsBeforeRetry)) return null;
  return { output, earlier: index === last ? null : labelOfAttempt(task, index) };
}

export function totalsLine(state: RunState): string {
  const isPlanning = Boolean(state.started?.goal);
  const { finished, total } = progressOf(asShown(state));
  const skipped = state.listing.filter(({ status, optional }) => status === 'skipped' && !optional).length;
  const records = allRecords(state);
  const attempts = sum(records.map(attemptsSpent));
  const tokens = tokensOf(state);
  const cost = sum(records.map(({ costUsd }) => costUsd ?? 0));
  const ofThemSkipped = skipped > 0 ? ` (${skipped} skipped)` : '';
  const ofItWaiting = state.waitedMs >= MIN_WAIT_SHOWN_MS ? `, ${formatDuration(state.waitedMs)} of it waiting` : '';
  const totals = [
    `${finished} of ${plural(total, isPlanning ? 'phase' : 'task')} finished${ofThemSkipped}`,
    isPlanning ? plural(state.own.sessions.length, 'session') : plural(attempts, 'attempt'),
    formatDuration(state.elapsedMs) + ofItWaiting,
  ];
  if (tokens !== null) totals.push(`${formatCount(tokens)} tokens`);
  if (cost > 0) totals.push(`$${cost.toFixed(2)}`);
  return totals.join(' · ');
}

export const describePutBack = ({ paths, savedAt }: RunState['putBackInCheckout'][number]): string =>
  `Put back ${listSome(paths)} in your checkout, which changed while the checks ran. What was there is saved in ${savedAt}.`;

/** What a reader of any summary must not miss. `brief` leaves out a reason that the report gives. */
export function caveatsOf(state: RunState, form: 'whole' | 'brief' = 'whole'): string[] {
  const { checksWereOff, started, merged } = state;
  const caveats: string[] = [];
  if (checksWereOff) caveats.push(CHECKS_WERE_OFF);
  if (state.sandbox?.whyOff)
    caveats.push(
      form === 'whole' ? state.sandbox.whyOff : 'The run is not in the sandbox. "agy-runner report" says why.',
    );
  // A tick has a flag for its own, and a rollback has put them back.
  const unticked = allRecords(state).filter((task) => !['done', 'verified', 'rolledBack'].includes(task.state));
  const losses = [state, ...unticked].flatMap(({ lostUserFiles }) => lostUserFiles);
  caveats.push(...losses.map(({ message }) => `${capitalised(message)}.`));
  for (const task of unticked.filter(({ state, lane }) => state === 'released' && lane !== HEAD_LANE)) {
    if (hasChangedFiles(task))
      caveats.push(
        `${quote(task)} was closed by hand, so what its lane had is in no commit. It is still there, or among the saved copies.`,
      );
  }
  caveats.push(...state.putBackInCheckout.map(describePutBack));
  if (started?.worktree && !merged) {
    const { branch, path } = started.worktree;
    const hasCommit = allRecords(state).some(({ commit }) => commit !== null);
    const howToMerge =
      hasCommit && state.ended && !failsOnBase(state) ? ` Bring it over with: agy-runner merge ${started.runId}` : '';
    const onBase = caveatOnBase(state);
    if (onBase !== null) caveats.push(onBase);
    caveats.push(`The work is on branch ${branch}, in ${path}.${howToMerge}`);
  }
  return caveats;
}

/** Null unless the base branch has moved. */
export function caveatOnBase(state: RunState): string | null {
  const { base, started } = state;
  if (!base || !started?.worktree) return null;
  const { commitsAhead, conflicts, failure } = base;
  const branch = started.worktree.base;
  const moved = `${branch} has moved by ${plural(commitsAhead, 'commit')}`;
  if (conflicts.length === 0 && failure === null)
    return `${moved}. The work still merges, and "merge" checks the two together.`;
  const why = failure === null ? `conflicts with it in ${listSome(conflicts)}` : `fails on it: ${oneLine(failure)}`;
  return `${moved}, and the work ${why}.${unfinishedUpdate(state) || !state.ended ? '' : ` To mend that: agy-runner update ${started.runId}`}`;
}
