import { posix } from 'node:path';
import type { EventOf, SessionEnd } from './events.ts';
import { newAttempt, occupyLane, showStatus } from './fold-task.ts';
import { attemptUnderWay, currentAttempt, lastSession } from './queries.ts';
import type { Activity, RunState, SessionRecord, TaskRecord, Trial } from './state.ts';

type ActivityEvent = EventOf<
  `${'session' | 'trial' | 'check' | 'wait'}.${'started' | 'ended'}` | `session.${'hinted' | 'showed' | 'seen'}`
>;

/** The part of the fold for sessions, trials, checks and waits, which may belong to a task or to the run itself. */
export function applyActivityEvent(state: RunState, event: ActivityEvent, at: number): void {
  const task = event.task === null ? null : occupyLane(state, event.task);
  const activity = task ?? state.own;

  switch (event.type) {
    case 'session.started':
      activity.wait = null;
      activity.check = null;
      state.awaitingSince = null;
      noteHintsGiven(state, event.hints ?? []);
      if (state.launch) state.launch.sessionsStarted++;
      if (task) startTaskSession(state, task, event, at);
      else state.own.sessions.push(sessionRecord(state, event, at));
      break;
    case 'session.ended':
      endSession(state, task, event);
      noteLimit(state, activity, event.end, at);
      break;
    case 'session.hinted':
      noteHintsGiven(state, event.hints);
      break;
    case 'session.showed': {
      const session = task && lastSession(task);
      if (session) session.agentEvidence = event.evidence;
      break;
    }
    case 'session.seen':
      noteSeen(state, task, event);
      break;
    case 'trial.started':
      startTrial(state, task, event);
      break;
    case 'trial.ended':
      endTrial(state, task, event);
      break;
    case 'check.started': {
      const { name, stage, file, inCopy } = event;
      activity.check = { name, stage, file, inCopy, startedAt: at, running: true };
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

function noteHintsGiven({ hints }: RunState, places: number[]): void {
  for (const [index, hint] of hints.entries()) if (places.includes(index)) hint.isNew = false;
}

function startTaskSession(state: RunState, task: TaskRecord, event: EventOf<'session.started'>, at: number): void {
  const last = currentAttempt(task);
  if (last?.number !== event.attempt || last.failure)
    task.attempts.push(newAttempt(event.attempt, posix.dirname(event.files), at));
  const session = sessionRecord(state, event, at);
  const attempt = attemptUnderWay(task);
  attempt.sessions.push(session);
  if (session.role === 'review') attempt.submission?.reviews.push(session);
  else attempt.submission = null;
  task.history.push({ by: 'session', session });
  task.watchesChecklist = true;
  showStatus(state, task, 'running');
}

function sessionRecord(state: RunState, event: EventOf<'session.started'>, at: number): SessionRecord {
  const { role, agent, model, files, timeoutMinutes, tree, outsideFiles, listing } = event;
  const before = { tree, outsideFiles, launch: state.launch?.id ?? null };
  const outcome = { end: null, conversation: null, tokens: 0, costUsd: 0, seen: null };
  return { ...before, role, agent, model, files, timeoutMinutes, listing, startedAt: at, ...outcome };
}

function noteSeen(state: RunState, task: TaskRecord | null, seen: EventOf<'session.seen'>): void {
  const session = task ? lastSession(task) : state.own.sessions.at(-1);
  if (session) session.seen = { ...seen };
  if (task && session?.role !== 'review') task.tree = seen.tree;
}

function startTrial(state: RunState, task: TaskRecord | null, event: EventOf<'trial.started'>): void {
  const { trial: id, purpose, tree, place, takesBack } = event;
  const watched = event.watched && { ...event.watched, launch: state.launch?.id ?? null };
  const trial: Trial = { id, task: event.task, purpose, tree, place, takesBack, watched, result: null, passed: null };
  state.trialsStarted = id;
  state.openTrials.set(id, trial);
  task?.attempts.at(-1)?.trials.push(trial);
}

function endTrial(state: RunState, task: TaskRecord | null, event: EventOf<'trial.ended'>): void {
  const { tree, rewritten, offending } = event;
  const trial = state.openTrials.get(event.trial);
  if (!trial) throw new Error(`the trial ${event.trial} is not under way`);
  state.openTrials.delete(trial.id);
  trial.result = event.result;
  if (event.putBack) state.putBackInCheckout.push(event.putBack);
  for (const path of rewritten) state.rewrittenByChecks.add(path);
  if (!task) for (const path of offending) state.protectedChangedAtBaseline.add(path);
  else if (trial.watched) task.history.push({ by: 'checks', before: trial.watched.tree, after: tree, rewritten });
}

function endSession(state: RunState, task: TaskRecord | null, event: EventOf<'session.ended'>): void {
  const { end, tokens, costUsd, model } = event;
  const session = task ? lastSession(task) : state.own.sessions.at(-1);
  state.defaultModel = session?.model ? null : model;
  if (session) {
    session.end = end;
    session.conversation = event.conversation ?? null;
    session.tokens = tokens ?? 0;
    session.costUsd = costUsd ?? 0;
    session.metFullDisk = event.metFullDisk;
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
  // On a busy machine, a very short limit can be over by the time that it is logged.
  activity.limitedAt = Math.min(at, Date.parse(end.until) - 1);
  activity.limitsInARow++;
  for (const target of end.targets) state.quotaResetAt.set(target, Date.parse(end.until));
}
