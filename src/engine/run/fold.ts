import { posix } from 'node:path';
import type { TaskStatus } from '../checklist/model.ts';
import type { EventOf, RunEvent } from './events.ts';
import { currentAttempt, emptyState, lastSession, type RunState, type TaskRecord, unfinishedTasks } from './state.ts';

export function fold(events: Iterable<RunEvent>): RunState {
  const state = emptyState();
  for (const event of events) apply(state, event);
  return state;
}

/** One step of the fold. It updates `state` in place, so that a long run stays linear. */
export function apply(state: RunState, event: RunEvent): void {
  const at = Date.parse(event.at);
  if (state.launch && !state.ended && event.type !== 'run.launched') {
    const passed = Math.max(0, at - state.lastEventAt);
    state.elapsedMs += passed;
    if (state.wait) state.waitedMs += passed;
    else if (state.current?.state === 'open' && state.pausedAt === null) state.current.workedMs += passed;
  }
  state.lastEventAt = at;
  if (event.type === 'task.opened') openTask(state, event);
  else if ('task' in event) applyToTask(state, event, at);
  else applyToRun(state, event, at);
}

type TaskEvent = Exclude<Extract<RunEvent, { task: string }>, { type: 'task.opened' }>;

function applyToRun(state: RunState, event: Exclude<RunEvent, { task: string }>, at: number): void {
  switch (event.type) {
    case 'run.started':
      state.started = event;
      break;
    case 'run.launched':
      Object.assign(state, { launch: event, ended: null, pausedAt: null, check: null, notices: [] });
      state.checksWereOff ||= !event.checksEnabled;
      break;
    case 'notice':
      state.notices.push(event);
      break;
    case 'checklist.read':
      spliceTasks(state, event);
      break;
    case 'checklist.questioned':
      state.question = event;
      break;
    case 'checklist.decided':
      state.question = null;
      break;
    case 'checks.left':
      for (const path of event.paths) state.checkFiles.add(path);
      break;
    case 'baseline.taken':
      state.baseline = event.baseline;
      state.baselinesTaken++;
      break;
    case 'check.started':
      state.check = { ...event, running: true };
      break;
    case 'check.ended':
      if (state.check) state.check.running = false;
      break;
    case 'wait.ended':
      state.wait = null;
      if (event.early) state.spent.clear();
      if (state.current) state.current.limitedAt = null;
      for (const attempt of state.current?.attempts ?? []) attempt.retryAt = null;
      break;
    case 'quota.spent':
      state.spent.set(event.target, Date.parse(event.until));
      break;
    case 'run.paused':
    case 'run.unpaused':
      state.pausedAt = event.type === 'run.paused' ? at : null;
      state.watchingChecklist = false;
      break;
    case 'run.merged':
      state.merged = true;
      break;
    case 'run.ended':
      endLaunch(state, event);
  }
}

function spliceTasks(state: RunState, { start, remove, insert, shift }: EventOf<'checklist.read'>): void {
  const removed = state.listing.slice(start, start + remove);
  const known = new Set(removed.map(({ key }) => key));
  const arrivals = insert.filter(({ key }) => !known.has(key));
  for (const task of unfinishedTasks(state)) {
    const old = removed.find(({ key }) => key === task.key);
    if (!old || insert.some(({ key }) => key === task.key)) continue;
    const inItsPlace = arrivals.find(
      ({ number, line, status }) =>
        status === 'failed' || status === 'running' || (old.number ? number === old.number : line === old.line),
    );
    task.successor = (inItsPlace ?? (arrivals.length === 1 ? arrivals[0] : undefined))?.key ?? null;
  }
  const after = state.listing.slice(start + remove);
  for (const task of after) task.line += shift;
  state.listing = [...state.listing.slice(0, start), ...insert.map((task) => ({ ...task })), ...after];
}

function endLaunch(state: RunState, event: EventOf<'run.ended'>): void {
  Object.assign(state, { ended: event, pausedAt: null, check: null, watchingChecklist: false });
  const kind = event.halt?.kind;
  // Whoever runs again has read the report, and may well have changed the account or the checklist.
  if (kind === 'ChecklistChanged') state.question = null;
  if (kind === 'CapacityLimit') {
    state.spent.clear();
    state.wait = null;
    if (state.current) Object.assign(state.current, { limits: 0, pauses: 0 });
  }
}

function openTask(state: RunState, event: EventOf<'task.opened'>): void {
  const { task: key, id, line, text, baseline, folders } = event;
  const earlier = state.tasks.get(key);
  if (earlier) state.superseded.push(earlier);
  const replaced = event.replaces === undefined ? undefined : state.tasks.get(event.replaces);
  if (replaced) state.tasks.delete(replaced.key);
  state.current = {
    ...{ key, id, line, text, baseline, folders },
    folder: replaced?.folder ?? taskFolder(++state.tasksOpened, id),
    state: 'open',
    attempts: replaced?.attempts ?? [],
    spentAttempts: replaced?.attempts.length ?? 0,
    limits: 0,
    pauses: 0,
    limitedAt: null,
    othersFiles: replaced?.othersFiles ?? [],
    successor: null,
    verifiedTree: null,
    flags: [],
    halt: null,
    commit: null,
    tokens: replaced?.tokens ?? null,
    costUsd: replaced?.costUsd ?? null,
    workedMs: replaced?.workedMs ?? 0,
  };
  state.tasks.set(key, state.current);
  state.check = null;
}

const taskFolder = (ordinal: number, id: string): string =>
  `tasks/${String(ordinal).padStart(3, '0')}-${id.replace(/[^\w.]+/g, '-')}`;

function applyToTask(state: RunState, event: TaskEvent, at: number): void {
  const task = state.tasks.get(event.task);
  if (!task) throw new Error(`${event.type} is about a task that was never opened`);
  const attempt = task.attempts.at(-1);
  const session = lastSession(task);
  const show = (status: TaskStatus): void => {
    const listed = state.listing.find(({ key }) => key === task.key);
    if (listed) listed.status = status;
  };
  state.current = task;

  switch (event.type) {
    case 'task.retried':
      Object.assign(task, { state: 'open', halt: null, spentAttempts: task.attempts.length, limits: 0, pauses: 0 });
      break;
    case 'session.started':
      startSession(task, event, at);
      Object.assign(state, { watchingChecklist: true, wait: null, check: null });
      show('running');
      break;
    case 'session.ended':
      endSession(state, task, event);
      break;
    case 'work.seen':
      if (session) session.seen = { tree: event.tree, except: event.except, offending: event.offending };
      break;
    case 'attempt.inspected':
      if (attempt) Object.assign(attempt, { evidence: event.evidence, inspected: { unchanged: event.unchanged } });
      state.watchingChecklist = true;
      break;
    case 'attempt.checked':
      if (!attempt) break;
      attempt.evidence = event.evidence;
      attempt.checked = { baseline: event.baseline, needsReview: event.needsReview, sessions: attempt.sessions.length };
      break;
    case 'attempt.failed': {
      const retryAt = event.retryAt === null ? null : Date.parse(event.retryAt);
      if (attempt) Object.assign(attempt, { failure: event.failure, evidence: event.evidence, endedAt: at, retryAt });
      Object.assign(task, { state: 'open', flags: [] });
      show('running');
      break;
    }
    case 'wait.started':
      state.wait = { reason: event.reason, message: event.message, startedAt: at, until: Date.parse(event.until) };
      state.watchingChecklist = false;
      if (event.reason === 'limit') task.pauses++;
      break;
    case 'task.verified':
      Object.assign(task, { state: 'verified', flags: event.flags, verifiedTree: event.tree, halt: null });
      if (attempt && !attempt.failure) Object.assign(attempt, { evidence: event.evidence, endedAt: at });
      show('done');
      break;
    case 'task.unverified':
      Object.assign(task, { state: 'open', flags: [] });
      if (attempt) Object.assign(attempt, { inspected: null, checked: null, endedAt: null });
      show('running');
      break;
    case 'task.completed':
      Object.assign(task, { state: 'done', commit: event.commit });
      state.baseline = (attempt?.failure ? null : attempt?.checked?.baseline) ?? state.baseline;
      for (const other of unfinishedTasks(state))
        other.othersFiles.push(...(attempt?.evidence?.files ?? []).map(({ path }) => path));
      Object.assign(state, { current: null, watchingChecklist: false, check: null, merged: false });
      break;
    case 'task.failed':
      Object.assign(task, { state: 'failed', halt: event.halt });
      Object.assign(state, { wait: null, watchingChecklist: false });
      show('failed');
      break;
    case 'task.released':
    case 'task.rolledBack':
      task.state = event.type === 'task.released' ? 'released' : 'rolledBack';
      Object.assign(state, { current: null, wait: null, watchingChecklist: false });
      if (event.type === 'task.released') break;
      show('open');
      if (state.ended) state.ended = { ...state.ended, outcome: 'stopped', halt: null };
  }
}

function startSession(task: TaskRecord, event: EventOf<'session.started'>, at: number): void {
  const { type: _type, at: _at, task: _task, attempt: number, ...session } = event;
  if (currentAttempt(task)?.number !== number) {
    task.attempts.push({
      number,
      folder: posix.dirname(event.files),
      startedAt: at,
      endedAt: null,
      sessions: [],
      evidence: null,
      inspected: null,
      checked: null,
      failure: null,
      retryAt: null,
    });
  }
  task.attempts.at(-1)?.sessions.push({ ...session, startedAt: at, end: null, seen: null });
}

function endSession(
  state: RunState,
  task: TaskRecord,
  { at, end, tokens, costUsd, model }: EventOf<'session.ended'>,
): void {
  const session = lastSession(task);
  state.defaultModel = session?.model ? null : model;
  task.limitedAt = end.kind === 'limited' ? Date.parse(at) : null;
  if (session) Object.assign(session, { end, model: session.model ?? model });
  if (tokens !== null) task.tokens = (task.tokens ?? 0) + tokens;
  if (costUsd !== null) task.costUsd = (task.costUsd ?? 0) + costUsd;
  if (end.kind === 'limited') {
    task.limits++;
    for (const target of end.targets) state.spent.set(target, Date.parse(end.until));
  } else Object.assign(task, { limits: 0, pauses: 0 });
}
