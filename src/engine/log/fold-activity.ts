import { posix } from 'node:path';
import type { EventOf, SessionEnd } from './events.ts';
import { occupyLane, showStatus } from './fold-task.ts';
import { currentAttempt, HEAD_LANE, lastSession, sessionsOf } from './queries.ts';
import type { Activity, RunState, SessionRecord, TaskRecord } from './state.ts';

type ActivityEvent = EventOf<
  | `session.${'started' | 'ended'}`
  | `check.${'started' | 'ended'}`
  | `checks.${'began' | 'seen'}`
  | `wait.${'started' | 'ended'}`
>;

/** The part of the fold for sessions, checks and waits, which may belong to a task or to the run itself. */
export function applyActivityEvent(state: RunState, event: ActivityEvent, at: number): void {
  const task = event.task === null ? null : occupyLane(state, event.task);
  const activity = task ?? state.own;

  switch (event.type) {
    case 'session.started':
      activity.wait = null;
      activity.check = null;
      state.awaitingSince = null;
      if (event.role !== 'classify') for (const hint of state.hints) hint.isNew = false;
      if (state.launch) state.launch.sessionsStarted++;
      if (task) startTaskSession(state, task, event, at);
      else state.own.sessions.push(sessionRecord(state, event, at));
      break;
    case 'session.ended':
      endSession(state, task, event);
      noteLimit(state, activity, event.end, at);
      break;
    case 'checks.began':
      activity.unseenChecks = {
        tree: event.tree,
        outsideFiles: event.outsideFiles,
        launch: state.launch?.id ?? null,
        lane: event.lane ?? HEAD_LANE,
      };
      break;
    case 'checks.seen':
      noteCheckRun(state, task, event);
      activity.unseenChecks = null;
      break;
    case 'check.started': {
      const { name, stage, file, replay } = event;
      activity.check = { name, stage, file, replay, startedAt: at, running: true };
      if (task) state.freshNotice = null;
      break;
    }
    case 'check.ended':
      if (activity.check) activity.check.running = false;
      break;
    case 'wait.started':
      activity.wait = { reason: event.reason, message: event.message, startedAt: at, until: Date.parse(event.until) };
      if (event.reason === 'limit') activity.pausesInARow++;
      if (task) task.watchesChecklist = false;
      break;
    case 'wait.ended':
      activity.wait = null;
      activity.limitedAt = null;
      if (event.early) state.quotaResetAt.clear();
      for (const attempt of task?.attempts ?? []) attempt.retryAt = null;
  }
}

function startTaskSession(state: RunState, task: TaskRecord, event: EventOf<'session.started'>, at: number): void {
  const last = currentAttempt(task);
  if (last?.number !== event.attempt || last.failure) {
    task.attempts.push({
      number: event.attempt,
      folder: posix.dirname(event.files),
      startedAt: at,
      endedAt: null,
      sessions: [],
      evidence: null,
      inspected: null,
      checked: null,
      wasRebased: false,
      approvedAfter: null,
      rejudgedFor: [],
      stamps: [],
      failure: null,
      retryAt: null,
    });
  }
  task.attempts.at(-1)?.sessions.push(sessionRecord(state, event, at));
  task.watchesChecklist = true;
  task.queuedAt = null;
  showStatus(state, task, 'running');
}

function sessionRecord(state: RunState, event: EventOf<'session.started'>, at: number): SessionRecord {
  const { role, agent, model, files, timeoutMinutes, tree, outsideFiles, listing } = event;
  const before = { tree, outsideFiles, launch: state.launch?.id ?? null };
  const outcome = { end: null, conversation: null, tokens: 0, seen: null };
  return { ...before, role, agent, model, files, timeoutMinutes, listing, startedAt: at, ...outcome };
}

function noteCheckRun(state: RunState, task: TaskRecord | null, event: EventOf<'checks.seen'>): void {
  const { tree, rewritten, offending } = event;
  for (const path of rewritten) state.rewrittenByChecks.add(path);
  if (task) {
    const before = task.unseenChecks?.tree ?? tree;
    task.checkRuns.push({ before, after: tree, rewritten, sessions: sessionsOf(task).length });
  } else {
    for (const path of offending) state.protectedChangedAtBaseline.add(path);
  }
}

function endSession(state: RunState, task: TaskRecord | null, event: EventOf<'session.ended'>): void {
  const { end, tokens, costUsd, model } = event;
  const session = task ? lastSession(task) : state.own.sessions.at(-1);
  state.defaultModel = session?.model ? null : model;
  if (session) {
    session.end = end;
    session.conversation = event.conversation ?? null;
    session.tokens = tokens ?? 0;
    session.model ??= model;
  }
  if (state.launch) state.launch.tokens += tokens ?? 0;
  if (!task) state.own.tokens += tokens ?? 0;
  if (task && tokens !== null) task.tokens = (task.tokens ?? 0) + tokens;
  if (task && costUsd !== null) task.costUsd = (task.costUsd ?? 0) + costUsd;
}

function noteLimit(state: RunState, activity: Activity, end: SessionEnd, at: number): void {
  if (end.kind !== 'limited') {
    activity.limit = null;
    activity.limitedAt = null;
    activity.limitsInARow = 0;
    activity.pausesInARow = 0;
    return;
  }
  activity.limit = { cause: end.cause, message: end.message };
  activity.limitedAt = at;
  activity.limitsInARow++;
  for (const target of end.targets) state.quotaResetAt.set(target, Date.parse(end.until));
}
