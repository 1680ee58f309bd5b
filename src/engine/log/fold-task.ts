import type { BaselineSummary, EventOf, RunEvent, TaskStatus, Update } from './events.ts';
import type { Failure } from './evidence.ts';
import { stampFlag } from './evidence.ts';
import { nextAttemptFolder, taskFolder } from './file-names.ts';
import { countAsStopped } from './fold-person.ts';
import {
  isAtGitsMerge,
  lastSession,
  nextAttemptNumber,
  noteWithDoubts,
  sessionsOf,
  taskOf,
  unfinishedTasks,
  workOf,
} from './queries.ts';
import { type AttemptRecord, idleActivity, type RunState, type TaskRecord, type Trial } from './state.ts';

type TaskEvent = Exclude<Extract<RunEvent, { task: string }>, { type: 'task.undone' | 'task.reopened' }>;

const MAX_FILES_OF_NOTE = 20;

/** The part of the fold for a task's progress from opened to done. */
export function applyTaskEvent(state: RunState, event: TaskEvent, at: number): void {
  if (event.type === 'task.opened') {
    addTask(state, event, at);
    return;
  }
  if (event.type === 'task.released' || event.type === 'task.rolledBack') {
    abandonTask(state, taskOf(state, event.task), event);
    return;
  }
  if (event.type === 'task.returning') startReturn(taskOf(state, event.task), event);
  const task = occupyLane(state, event.task);
  const attempt = task.attempts.at(-1);

  switch (event.type) {
    case 'task.retried':
      task.state = 'open';
      task.halt = null;
      task.attemptsBeforeRetry = task.attempts.length;
      task.limitsInARow = 0;
      task.pausesInARow = 0;
      if (attempt?.failure?.isUnjudged) judgeAgain(task, attempt);
      break;
    case 'update.resubmitted':
      task.attempts.push(newAttempt(nextAttemptNumber(task), nextAttemptFolder(task), at));
      task.tree = event.tree;
      task.wait = null;
      break;
    case 'task.asked':
      task.exchanges.push({ session: lastSession(task)?.files ?? '', question: event.question, answer: null });
      break;
    case 'task.settingAside':
      task.setAside = {
        stage: 'leaving',
        lane: task.lane,
        treeWith: event.tree,
        treeWithout: null,
        patch: event.patch,
      };
      break;
    case 'task.setAside':
      if (task.setAside) task.setAside = { ...task.setAside, stage: 'away', treeWithout: event.tree };
      leaveLane(state, task);
      break;
    case 'task.returning':
      takeNewBase(state, task, event.baseline);
      if (attempt) attempt.submission = null;
      break;
    case 'task.rebasing':
      task.rebasing = { baseline: event.baseline, conflicts: event.conflicts };
      break;
    case 'task.rebased':
      noteRebase(state, task, event.tree);
      break;
    case 'lane.borrowed':
      task.borrowed = { held: event.held, tree: event.tree };
      break;
    case 'lane.returned':
      task.borrowed = null;
      break;
    case 'task.returned':
      task.setAside = null;
      noteMove(task, 'return', event.tree, event.conflicts);
      break;
    case 'task.remeasured':
      task.baseline = event.baseline;
      state.baselinesTaken++;
      break;
    case 'attempt.inspected':
      task.watchesChecklist = true;
      task.tree = event.candidate.tree;
      if (!attempt) break;
      attempt.evidence = event.evidence;
      attempt.submission = { ...event, sequence: ++state.candidatesSubmitted, proof: null, reviews: [] };
      break;
    case 'attempt.proved':
      if (attempt?.submission) attempt.submission.proof = event.proof;
      break;
    case 'attempt.checked':
      if (!attempt) break;
      attempt.evidence = event.evidence;
      trialOf(attempt, event.trial).passed = event;
      break;
    case 'attempt.failed':
      reopen(state, task);
      if (!attempt) break;
      if (task.update && isAtGitsMerge(task)) noteFailedMerge(state, task.update, event.failure);
      attempt.failure = event.failure;
      attempt.evidence = event.evidence;
      attempt.endedAt = at;
      attempt.retryAt = event.retryAt === null ? null : Date.parse(event.retryAt);
      break;
    case 'task.verified':
      task.state = 'verified';
      task.flags = event.flags;
      task.verifiedTree = event.tree;
      task.verifiedBy = attempt && event.trial !== null ? trialOf(attempt, event.trial).passed : null;
      task.halt = null;
      showStatus(state, task, 'done');
      if (!attempt || attempt.failure) break;
      attempt.evidence = event.evidence;
      attempt.endedAt = at;
      break;
    case 'task.unverified':
      reopen(state, task);
      if (!attempt) break;
      attempt.submission = null;
      attempt.endedAt = null;
      if (event.changed) attempt.rejudgedFor.push(event.changed);
      break;
    case 'task.stamped':
      attempt?.stamps.push(...event.paths);
      if (task.state === 'verified') task.flags = [...task.flags, stampFlag(event.paths)];
      break;
    case 'task.completed':
      completeTask(state, task, event.commit);
      break;
    case 'task.failed':
      task.state = 'failed';
      task.halt = event.halt;
      state.launch?.failedTasks.add(task.key);
      task.wait = null;
      task.watchesChecklist = false;
      showStatus(state, task, 'failed');
  }
}

/** A task that is being worked on holds its lane. Another may have held it meanwhile, through `--task`. */
export function occupyLane(state: RunState, key: string): TaskRecord {
  const task = taskOf(state, key);
  if (task.setAside?.stage !== 'away') state.lanes.set(task.lane, task);
  return task;
}

/** The listing follows the runner's own marks at once, without waiting for the checklist to be read again. */
export function showStatus(state: RunState, task: TaskRecord, status: TaskStatus): void {
  const listed = state.listing.find(({ key }) => key === task.key);
  if (listed) listed.status = status;
}

export const newAttempt = (number: number, folder: string, startedAt: number): AttemptRecord => ({
  number,
  folder,
  startedAt,
  endedAt: null,
  sessions: [],
  evidence: null,
  submission: null,
  trials: [],
  wasRebased: false,
  rejudgedFor: [],
  stamps: [],
  failure: null,
  retryAt: null,
});

function addTask(state: RunState, event: EventOf<'task.opened'>, at: number): void {
  state.firstBaseline ??= event.baseline;
  const earlier = state.tasks.get(event.task);
  if (earlier) state.superseded.push(earlier);
  const replaced = event.replaces === undefined ? undefined : state.tasks.get(event.replaces);
  if (replaced) state.tasks.delete(replaced.key);
  for (const hint of state.hints) if (hint.task === replaced?.key) hint.task = event.task;
  state.tasks.set(event.task, {
    ...idleActivity(),
    key: event.task,
    id: event.id,
    line: event.line,
    text: event.text,
    folder: replaced?.folder ?? taskFolder(++state.tasksOpened, event.id),
    lane: event.lane,
    state: 'open',
    baseline: event.baseline,
    tree: replaced?.tree ?? event.baseline.tree,
    emptyFoldersBefore: event.folders,
    attempts: replaced?.attempts ?? [],
    history: replaced?.history ?? [],
    // Rewording a task is one way to answer it.
    exchanges: replaced?.exchanges.filter(({ answer }) => answer !== null) ?? [],
    reopened: replaced?.reopened ?? state.reopened.get(event.task) ?? null,
    setAside: replaced?.setAside ?? null,
    rebasing: null,
    borrowed: null,
    update: null,
    undone: null,
    attemptsBeforeRetry: replaced?.attempts.length ?? 0,
    watchesChecklist: false,
    tasksAdded: 0,
    otherTasksTrees: replaced?.otherTasksTrees ?? [],
    successor: null,
    verifiedTree: null,
    verifiedBy: null,
    lostUserFiles: [...(replaced?.lostUserFiles ?? []), ...state.lostUserFiles.splice(0)],
    flags: [],
    halt: null,
    commit: null,
    completedAs: 0,
    tokens: replaced?.tokens ?? null,
    costUsd: replaced?.costUsd ?? null,
    workedMs: replaced?.workedMs ?? 0,
  });
  // A lane that has had no task yet was made from the same commit.
  for (let lane = 1; lane <= (state.launch?.jobs ?? 0); lane++)
    if (!state.laneBases.has(lane)) state.laneBases.set(lane, event.baseline.tree);
  state.laneBases.set(event.lane, event.baseline.tree);
  const task = occupyLane(state, event.task);
  if (state.updateToOpen && event.start) {
    task.update = { ...state.updateToOpen, start: event.start };
    task.tree = event.start;
    // Git's own merge is its first attempt, which has no session.
    task.attempts.push(newAttempt(1, nextAttemptFolder(task), at));
    state.updateToOpen = null;
  }
  state.own.check = null;
  state.hasUncheckedUndo = false;
}

function noteFailedMerge(state: RunState, update: Update, { message }: Failure): void {
  const { branch, commit, work, commitsAhead, conflicts } = update;
  if (branch === state.started?.worktree?.base)
    state.base = { commit, work, commitsAhead, conflicts, failure: conflicts.length > 0 ? null : message };
}

/** The work was not at fault, so it is the first of the fresh attempts. */
function judgeAgain(task: TaskRecord, attempt: AttemptRecord): void {
  task.attemptsBeforeRetry--;
  Object.assign(attempt, { number: 1, failure: null, endedAt: null, submission: null });
}

function startReturn(task: TaskRecord, { lane = task.lane }: EventOf<'task.returning'>): void {
  if (task.setAside) task.setAside.stage = 'returning';
  task.lane = lane;
}

function takeNewBase(state: RunState, task: TaskRecord, baseline: BaselineSummary): void {
  state.hasUncheckedUndo = false;
  state.laneBases.set(task.lane, baseline.tree);
  task.baseline = baseline;
  task.otherTasksTrees = [];
}

function noteRebase(state: RunState, task: TaskRecord, tree: string): void {
  if (!task.rebasing) return;
  const attempt = task.attempts.at(-1);
  if (attempt && !attempt.failure) attempt.wasRebased = true;
  noteMove(task, 'rebase', tree, task.rebasing.conflicts);
  takeNewBase(state, task, task.rebasing.baseline);
  task.rebasing = null;
}

function noteMove(task: TaskRecord, by: 'rebase' | 'return', tree: string, conflicts: string[]): void {
  task.tree = tree;
  task.history.push({ by, conflicts });
  // What is in these files now is another task's work.
  for (const { seen } of sessionsOf(task)) if (seen) seen.except = [...seen.except, ...conflicts];
}

function trialOf({ trials }: AttemptRecord, id: number): Trial {
  const trial = trials.find((each) => each.id === id);
  if (!trial) throw new Error(`the attempt has had no trial ${id}`);
  return trial;
}

function keepNote(state: RunState, task: TaskRecord): void {
  const text = noteWithDoubts(task);
  const files = task.attempts.at(-1)?.evidence?.files.slice(0, MAX_FILES_OF_NOTE) ?? [];
  state.notes.delete(task.key);
  if (text !== '') state.notes.set(task.key, { task: task.key, text, files: files.map(({ path }) => path) });
}

function reopen(state: RunState, task: TaskRecord): void {
  task.state = 'open';
  task.flags = [];
  showStatus(state, task, 'running');
}

function completeTask(state: RunState, task: TaskRecord, commit: string | null): void {
  task.state = 'done';
  task.commit = commit;
  task.completedAs = ++state.tasksCompleted;
  leaveLane(state, task);
  state.laneBases.set(task.lane, workOf(task));
  state.undoneSinceMerge.delete(task.key);
  state.merged = false;
  state.total = null;
  state.base = null;
  if (!task.update) state.audits.isApproved = false;
  state.reopened.delete(task.key);
  keepNote(state, task);
  if (state.launch && !task.update) state.launch.tasksCompleted++;
  // A task that was accepted despite a failure says nothing about the checks.
  if (task.verifiedBy) state.baseline = task.verifiedBy.baseline;
  const trees = { before: task.baseline.tree, after: task.verifiedTree ?? task.baseline.tree };
  for (const other of unfinishedTasks(state)) {
    if (other.lane === task.lane) other.otherTasksTrees.push(trees);
  }
}

function abandonTask(state: RunState, task: TaskRecord, event: EventOf<'task.released' | 'task.rolledBack'>): void {
  leaveLane(state, task);
  if (state.archive?.task === task.key) state.archive = null;
  if (event.type === 'task.released') {
    task.state = 'released';
    state.undoneSinceMerge.delete(task.key);
    state.reopened.delete(task.key);
    if (event.toPerson) showStatus(state, task, 'open');
    else if (state.launch) state.launch.tasksReleased++;
    return;
  }
  task.state = 'rolledBack';
  showStatus(state, task, 'open');
  countAsStopped(state);
}

function leaveLane(state: RunState, task: TaskRecord): void {
  if (state.lanes.get(task.lane) === task) state.lanes.delete(task.lane);
  task.wait = null;
  task.check = null;
  task.watchesChecklist = false;
}
