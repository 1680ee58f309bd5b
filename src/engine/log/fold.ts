import type { EventOf, ListedTask, RunEvent } from './events.ts';
import { userFilesFlag } from './evidence.ts';
import { applyActivityEvent } from './fold-activity.ts';
import { applyBaseEvent } from './fold-base.ts';
import { applyPersonEvent } from './fold-person.ts';
import { applyTaskEvent } from './fold-task.ts';
import { extendTimeline } from './fold-timeline.ts';
import type { HaltKind } from './halt.ts';
import { activeTasks, allActivities, openQuestion, runWait, taskOf, unfinishedTasks } from './queries.ts';
import { emptyState, type RunState } from './state.ts';

export function fold(events: Iterable<RunEvent>): RunState {
  const state = emptyState();
  for (const event of events) applyEvent(state, event);
  return state;
}

/** One step of the fold. It updates `state` in place, so that a long run stays linear. */
export function applyEvent(state: RunState, event: RunEvent): void {
  const at = Date.parse(event.at);
  if (event.type === 'run.launched') state.isOffline = false;
  if (event.type === 'command.accepted' && event.source === 'offline') state.isOffline = true;
  const wasRunning = state.launch !== null && state.ended === null && event.type !== 'run.launched';
  if (wasRunning && !state.isOffline) passTime(state, Math.max(0, at - state.lastEventAt));
  state.lastEventAt = at;
  state.eventCount++;
  applyByType(state, event, at);
  extendTimeline(state, event, at);
}

function applyByType(state: RunState, event: RunEvent, at: number): void {
  switch (event.type) {
    case 'run.started':
      state.started = {
        runId: event.runId,
        at: event.at,
        workspace: event.workspace,
        tasksFile: event.tasksFile,
        worktree: event.worktree,
        prefix: event.prefix ?? '',
        baseCommit: event.baseCommit,
        currentTag: event.currentTag,
        goal: event.goal ?? null,
      };
      break;
    case 'run.launched':
      startLaunch(state, event, at);
      break;
    case 'sandbox.chosen':
      state.sandbox = { isOn: event.isOn, whyOff: event.whyOff };
      if (event.whyOff) state.notices.push({ level: 'warning', message: event.whyOff, at });
      break;
    case 'notice':
      state.notices.push({ level: event.level, message: event.message, at });
      break;
    case 'command.accepted':
    case 'command.rejected':
    case 'reopening.refused':
    case 'task.undone':
    case 'task.reopened':
    case 'run.inherited':
    case 'checklist.adding':
    case 'checklist.added':
    case 'round.committed':
      applyPersonEvent(state, event, at);
      break;
    case 'session.failed':
    case 'plan.asked':
    case 'plan.advanced':
    case 'plan.sentBack':
    case 'plan.audited':
    case 'requirements.read':
    case 'checklist.extended':
      applyGoalEvent(state, event);
      break;
    case 'checklist.titled':
      state.title = event.title;
      break;
    case 'checklist.read':
      applySplice(state, event);
      break;
    case 'checklist.questioned':
      state.checklistQuestion = { questions: event.questions, copy: event.copy };
      break;
    case 'checklist.decided':
      state.checklistQuestion = null;
      break;
    case 'checklist.kept':
      state.originalDigest = event.digest;
      break;
    case 'checklist.grew':
      for (const key of event.tasks) state.addedDuringSessions.add(key);
      for (const task of activeTasks(state)) task.tasksAdded += event.tasks.length;
      break;
    case 'checklist.annotated':
      state.annotated.set(event.text, event.was);
      break;
    case 'checklist.archived':
      state.archive = { task: event.task, to: event.to, withFolder: event.withFolder ?? false };
      break;
    case 'tasks.classified':
      if (state.launch) state.launch.couldNotClassify = event.answers.length === 0;
      for (const { task, kinds } of event.answers) state.kinds.set(task, kinds);
      break;
    case 'checks.left':
      for (const path of event.paths) state.checkOutput.add(path);
      break;
    case 'checks.collided':
      state.haveChecksCollided = true;
      break;
    case 'userFiles.lost': {
      const task = event.task === null ? null : taskOf(state, event.task);
      (task ?? state).lostUserFiles.push(event);
      // The hooks of its commit have done it.
      if (task?.state === 'verified') task.flags = [...task.flags, userFilesFlag(event)];
      break;
    }
    case 'branch.chosen':
      state.commitsOn = { branch: event.branch };
      break;
    case 'baseline.taken':
      state.baseline = event.baseline;
      state.baselinesTaken++;
      state.hasUncheckedUndo = false;
      break;
    case 'baseline.calibrated':
      if (state.launch) state.launch.isCalibrated = true;
      state.gaps = {
        notChecked: event.notChecked,
        accepted: [...new Set([...state.gaps.accepted, ...event.accepted])],
      };
      break;
    case 'quota.spent':
      state.quotaResetAt.set(event.target, Date.parse(event.until));
      break;
    case 'run.halting':
      state.isHalting = true;
      break;
    case 'run.paused':
      state.pausedAt = at;
      for (const task of activeTasks(state)) task.watchesChecklist = false;
      break;
    case 'run.awaiting':
      state.awaitingSince = at;
      for (const task of activeTasks(state)) task.watchesChecklist = false;
      break;
    case 'run.unpaused':
      state.pausedAt = null;
      break;
    case 'work.totalled':
      state.total = event;
      break;
    case 'base.compared':
    case 'commit.measured':
    case 'update.began':
    case 'run.merged':
      applyBaseEvent(state, event);
      break;
    case 'run.ended':
      state.endedAt = at;
      endLaunch(state, event);
      break;
    case 'session.started':
    case 'session.ended':
    case 'session.hinted':
    case 'session.showed':
    case 'session.seen':
    case 'trial.started':
    case 'trial.ended':
    case 'check.started':
    case 'check.ended':
    case 'wait.started':
    case 'wait.ended':
      applyActivityEvent(state, event, at);
      break;
    default:
      applyTaskEvent(state, event, at);
  }
}

function passTime(state: RunState, milliseconds: number): void {
  state.elapsedMs += milliseconds;
  if (runWait(state) || state.awaitingSince !== null) state.waitedMs += milliseconds;
  if (state.pausedAt !== null) return;
  for (const task of state.lanes.values()) {
    if (task.state === 'open' && task.wait === null && !openQuestion(task)) task.workedMs += milliseconds;
  }
}

function startLaunch(state: RunState, event: EventOf<'run.launched'>, at: number): void {
  state.launch = {
    id: event.launch,
    startedAt: at,
    agent: event.agent,
    model: event.model,
    maxAttempts: event.maxAttempts,
    maxPauses: event.maxPauses,
    jobs: event.jobs,
    usesKinds: event.usesKinds,
    command: event.command,
    kept: event.kept,
    agentFlags: event.agentFlags ?? {},
    flagsDigest: event.flagsDigest,
    failedTasks: new Set(),
    refusal: null,
    sessionsStarted: 0,
    tasksCompleted: 0,
    tasksReleased: 0,
    updatesBegun: 0,
    couldNotClassify: false,
    isCalibrated: false,
    tokens: 0,
  };
  state.ended = null;
  state.notices = [];
  state.checksWereOff ||= !event.checksEnabled;
  forgetProgress(state);
}

function endLaunch(state: RunState, { outcome, exitCode, halt, task }: EventOf<'run.ended'>): void {
  state.ended = { outcome, exitCode, halt, task };
  forgetProgress(state);
  for (const active of activeTasks(state)) active.watchesChecklist = false;
  if (halt) grantFreshTries(state, halt.kind);
  // Whoever runs again has read the report, and may well have changed the checklist or the account.
  if (halt?.kind === 'ChecklistChanged') state.checklistQuestion = null;
  if (halt?.kind !== 'CapacityLimit') return;
  state.quotaResetAt.clear();
  for (const activity of allActivities(state)) {
    activity.wait = null;
    activity.limitsInARow = 0;
    activity.pausesInARow = 0;
  }
}

/** A pause, a running check and the count of verdicts made again do not outlive their launch. A wait does. */
function forgetProgress(state: RunState): void {
  state.isHalting = false;
  state.pauseRequested = false;
  state.pausedAt = null;
  state.awaitingSince = null;
  for (const activity of allActivities(state)) activity.check = null;
  for (const attempt of activeTasks(state).flatMap(({ attempts }) => attempts)) attempt.rejudgedFor = [];
}

function applySplice(state: RunState, { start, remove, insert, shift }: EventOf<'checklist.read'>): void {
  const removed = state.listing.slice(start, start + remove);
  const removedKeys = new Set(removed.map(({ key }) => key));
  const arrivals = insert.filter(({ key }) => !removedKeys.has(key));
  for (const task of unfinishedTasks(state)) {
    const old = removed.find(({ key }) => key === task.key);
    const isGone = old !== undefined && !insert.some(({ key }) => key === task.key);
    if (isGone) task.successor = successorAmong(arrivals, old)?.key ?? null;
  }
  for (const { key, kinds } of insert) if (kinds) state.kinds.set(key, kinds);
  const following = state.listing.slice(start + remove);
  for (const task of following) task.line += shift;
  state.listing = [...state.listing.slice(0, start), ...insert.map((task) => ({ ...task })), ...following];
}

/** The new task that is a rewording of `old`: one with its mark, its number or its line, or else the only new one. */
function successorAmong(arrivals: ListedTask[], old: ListedTask): ListedTask | undefined {
  const inItsPlace = arrivals.find(({ number, line, status }) => {
    const hasRunnersMark = status === 'failed' || status === 'running';
    return hasRunnersMark || (old.number ? number === old.number : line === old.line);
  });
  return inItsPlace ?? (arrivals.length === 1 ? arrivals[0] : undefined);
}

type GoalEvent = EventOf<
  | 'session.failed'
  | `plan.${'asked' | 'advanced' | 'sentBack' | 'audited'}`
  | 'requirements.read'
  | 'checklist.extended'
>;

/** The part of the fold for writing a plan, and for auditing its result. */
function applyGoalEvent(state: RunState, event: GoalEvent): void {
  const { own, planning, audits } = state;
  const session = own.sessions.at(-1);
  switch (event.type) {
    case 'requirements.read':
      state.requirements = event.requirements;
      return;
    case 'checklist.extended':
      audits.addition = null;
      state.hasUnmergedAdditions = true;
      return;
    case 'plan.asked':
      own.exchanges.push({ session: session?.files ?? '', question: event.question, answer: null });
      break;
    case 'plan.advanced':
      planning.phase = event.to;
      planning.rejections.runner = 0;
      break;
    case 'plan.sentBack':
      planning.phase = event.to;
      planning.sentBack.push(event);
      if (event.by !== 'person') planning.rejections[event.by]++;
      break;
    case 'plan.audited':
      audits.verdicts.push(event);
      audits.lastTree = session?.tree ?? null;
      audits.isApproved = event.approved;
      audits.addition = event.addition;
      if (!event.approved) audits.rejections++;
  }
  own.judged = own.sessions.length;
  own.failure = event.type === 'session.failed' ? event.failure : null;
  own.failuresInARow = own.failure ? own.failuresInARow + 1 : 0;
}

/** Whoever runs again after a halt has read why, and wants fresh tries. */
function grantFreshTries({ own, planning, audits }: RunState, halt: HaltKind): void {
  if (halt === own.failure?.kind) own.failuresInARow = 0;
  if (halt === 'PlanRejected') planning.rejections = { gate: 0, runner: 0 };
  if (halt === 'AuditRejected') audits.rejections = 0;
}
