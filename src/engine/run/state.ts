import type { Evidence, Failure, Flag } from '../verify/evidence.ts';
import type { EventOf, Listed, Measured, SessionEnd } from './events.ts';
import type { Halt } from './kinds.ts';

export interface SessionRecord extends Omit<EventOf<'session.started'>, 'type' | 'at' | 'task' | 'attempt'> {
  startedAt: number;
  end: SessionEnd | null;
  /** What it left behind, once its processes were dead. */
  seen: { tree: string; except: string[]; offending: string[] } | null;
}

export interface AttemptRecord {
  /** Counts from 1 again after `--retry-failed`. */
  number: number;
  folder: string;
  startedAt: number;
  endedAt: number | null;
  sessions: SessionRecord[];
  evidence: Evidence | null;
  inspected: { unchanged: boolean } | null;
  /** `sessions` is how many there had been by then: only a later one is a review of this work. */
  checked: { baseline: Measured; needsReview: boolean; sessions: number } | null;
  failure: Failure | null;
  retryAt: number | null;
}

export interface TaskRecord {
  key: string;
  id: string;
  line: number;
  text: string;
  folder: string;
  state: 'open' | 'verified' | 'done' | 'failed' | 'released' | 'rolledBack';
  baseline: Measured;
  folders: string[] | null;
  attempts: AttemptRecord[];
  /** How many of `attempts` came before the last `--retry-failed`. */
  spentAttempts: number;
  /** Limits met, and waits for them, since the last session that met none. */
  limits: number;
  pauses: number;
  /** When the last limit was met, until it has been waited out or got round. */
  limitedAt: number | null;
  /** Files that other tasks changed while this one was unfinished. */
  othersFiles: string[];
  /** The key of the new task that took this one's place in the checklist. */
  successor: string | null;
  verifiedTree: string | null;
  flags: Flag[];
  halt: Halt | null;
  commit: string | null;
  tokens: number | null;
  costUsd: number | null;
  /** Time in sessions and checks, without waits and stops. */
  workedMs: number;
}

export interface Wait {
  reason: 'limit' | 'backoff';
  message: string;
  startedAt: number;
  until: number;
}

/** The fold of the event log: everything that resume, the dashboard, `status` and the report know. */
export interface RunState {
  started: EventOf<'run.started'> | null;
  launch: EventOf<'run.launched'> | null;
  ended: EventOf<'run.ended'> | null;
  lastEventAt: number;
  /** Time during which a runner was alive, up to `lastEventAt`. */
  elapsedMs: number;
  waitedMs: number;
  listing: Listed[];
  tasks: Map<string, TaskRecord>;
  /** Records of tasks that were opened again under the same key. */
  superseded: TaskRecord[];
  tasksOpened: number;
  /** The task that was worked on last, until it is done or released. */
  current: TaskRecord | null;
  baseline: Measured | null;
  baselinesTaken: number;
  checkFiles: Set<string>;
  check: (EventOf<'check.started'> & { running: boolean }) | null;
  wait: Wait | null;
  pausedAt: number | null;
  /** By `agent:model`: when it may be tried again. */
  spent: Map<string, number>;
  /** From a session's start to its verdict, an edit of the checklist may be the agent's. */
  watchingChecklist: boolean;
  question: EventOf<'checklist.questioned'> | null;
  notices: EventOf<'notice'>[];
  /** The model that the last session turned out to use, when none was asked for. */
  defaultModel: string | null;
  merged: boolean;
  checksWereOff: boolean;
}

export const emptyState = (): RunState => ({
  started: null,
  launch: null,
  ended: null,
  lastEventAt: 0,
  elapsedMs: 0,
  waitedMs: 0,
  listing: [],
  tasks: new Map(),
  superseded: [],
  tasksOpened: 0,
  current: null,
  baseline: null,
  baselinesTaken: 0,
  checkFiles: new Set(),
  check: null,
  wait: null,
  pausedAt: null,
  spent: new Map(),
  watchingChecklist: false,
  question: null,
  notices: [],
  defaultModel: null,
  merged: false,
  checksWereOff: false,
});

export const idOf = ({ number, line }: Listed): string => number ?? `line:${line}`;

/** The attempt under way or last made, unless `--retry-failed` has since granted fresh ones. */
export const currentAttempt = (task: TaskRecord): AttemptRecord | undefined =>
  task.attempts.length > task.spentAttempts ? task.attempts.at(-1) : undefined;

export const lastSession = (task: TaskRecord): SessionRecord | undefined => task.attempts.at(-1)?.sessions.at(-1);

export const isUnfinished = ({ state }: TaskRecord): boolean =>
  state === 'open' || state === 'verified' || state === 'failed';

export const unfinishedTasks = (state: RunState): TaskRecord[] => [...state.tasks.values()].filter(isUnfinished);

/** Every task that the run has opened, in the order of opening. */
export const allRecords = (state: RunState): TaskRecord[] =>
  [...state.superseded, ...state.tasks.values()].sort((one, other) =>
    one.folder.localeCompare(other.folder, 'en', { numeric: true }),
  );

/** Whether the next launch carries this run on. */
export const isResumable = (state: RunState): boolean =>
  state.ended?.outcome !== 'completed' ||
  unfinishedTasks(state).length > 0 ||
  Boolean(state.baseline?.owed.length) ||
  Boolean(state.started?.worktree && !state.merged);
