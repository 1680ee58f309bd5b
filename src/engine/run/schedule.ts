import { readyTasks } from '../checklist/dependencies.ts';
import { isChecklistWatched, reviewEdits } from '../checklist/edit-review.ts';
import { quote } from '../checklist/edits.ts';
import { readAndLogChecklist, withLoggedStatus } from '../checklist/listing.ts';
import { isSignOff, whenManual } from '../checklist/manual.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { permissionsFor } from '../checklist/permissions.ts';
import { remainingTasks } from '../checklist/select.ts';
import { taskRewordedAs } from '../integrate/open-task.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { activeTasks, currentAttempt, isUnfinished, kindsOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import type { WorkerEnded } from '../task/messages.ts';
import { listSome } from '../text/format.ts';
import { unclassifiedTasks } from './classify.ts';
import { manualHalt, releaseClosedTasks, releaseToPerson } from './hand-over.ts';
import { type RunServices, workspaceOf } from './options.ts';

/** What the coordinator remembers during one launch. */
export interface Schedule {
  /** The assignments that have a worker. */
  working: Assignment[];
  /** The key of the box that `--task` chose. Its id may be a line number, which edits would move. */
  scope: string | null;
  /** By key: each task as it was worded when it was taken up. An agent's notes under it must not widen what counts. */
  wording: Record<string, ChecklistItem>;
  /** The head's content as the last worker left it, or null if something may have changed it since. */
  headTree: string | null;
  /** The keys of the tasks whose verdicts wait for their kinds. */
  awaitingKinds: string[];
}

export const EMPTY_SCHEDULE: Schedule = { working: [], scope: null, wording: {}, headTree: null, awaitingKinds: [] };

export interface NextStep {
  next: 'work' | 'pause' | 'ask' | 'classify' | 'finish';
  start: Assignment[];
}

/** Reads the checklist again, and decides which tasks get a worker. An open box runs, whatever the log says of it. */
export async function planNext(services: RunServices, schedule: Schedule): Promise<NextStep> {
  const { log } = services;
  const isIdle = schedule.working.length === 0;
  // While any worker is busy, the coordinator goes on supervising it.
  const startNothing = (whenIdle: NextStep['next']): NextStep => ({ next: isIdle ? whenIdle : 'work', start: [] });
  if (reviewEdits(services)) {
    if (isIdle && !services.options.attended) throw checklistChangedHalt(services);
    return startNothing('ask');
  }
  // While an agent's edits are being watched for, the user's would be taken for those.
  const said = isIdle && !isChecklistWatched(log.state) ? await services.takeUsersEdits(log.state) : null;
  if (said !== null) log.notice('info', said);
  const checklist = readAndLogChecklist(services);

  // A task that was verified before a crash is ticked before anything else can move the head.
  const verified = activeTasks(log.state).find((task) => task.state === 'verified' && checklist.byKey.has(task.key));
  const verifiedItem = verified && checklist.byKey.get(verified.key);
  if (isIdle && verifiedItem)
    return { next: 'work', start: [assignmentFor(services, schedule, verifiedItem, verified.lane)] };

  releaseClosedTasks(services, schedule.working, checklist);
  if (mustClassify(services, schedule, checklist)) return startNothing(log.state.pauseRequested ? 'pause' : 'classify');
  releaseToPerson(services, schedule.working, checklist);
  const start: Assignment[] = [];
  for (const item of candidates(services, schedule, checklist)) {
    const busy = [...schedule.working, ...start];
    if (!hasRoomForMore(services, busy)) break;
    const obstacle = obstacleTo(services, withLoggedStatus(log.state, checklist, item));
    if (obstacle && busy.length === 0) throw obstacle;
    if (obstacle) break;
    if (log.state.pauseRequested) return startNothing('pause');
    const lane = laneFor(services, checklist, item, busy);
    if (lane === undefined) continue;
    grantFreshAttempts(log, item);
    start.push(assignmentFor(services, schedule, item, lane));
  }
  return start.length > 0 ? { next: 'work', start } : startNothing('finish');
}

export function afterStarting({ working, wording }: Schedule, started: Assignment[]): Partial<Schedule> {
  const newWording = Object.fromEntries(started.map(({ item, policy }) => [item.key, policy.task]));
  return { working: [...working, ...started], wording: { ...wording, ...newWording }, headTree: null };
}

export function afterWorkerEnded(
  { log, head }: RunServices,
  { working, wording, awaitingKinds }: Schedule,
  { task: key, tree, needsKind }: WorkerEnded,
): Partial<Schedule> {
  const wasInHead = working.some(({ item, workspace }) => item.key === key && workspace === head);
  const isDone = log.state.tasks.get(key)?.state === 'done';
  const otherWording = Object.fromEntries(Object.entries(wording).filter(([other]) => other !== key));
  return {
    working: working.filter(({ item }) => item.key !== key),
    wording: isDone ? otherWording : wording,
    headTree: wasInHead ? tree : null,
    awaitingKinds: needsKind ? [key, ...awaitingKinds] : awaitingKinds,
  };
}

/** What is left to do before the sign-offs, in the order in which it is taken up: tasks that were under way, and then the rest. */
export function tasksInOrder(state: RunState, checklist: Checklist, scope: string | null): ChecklistItem[] {
  const remaining = tasksInScope(checklist, scope).filter((task) => !isSignOff(state, task));
  const openTasks = activeTasks(state).filter((task) => task.state === 'open');
  const underWay = new Set(openTasks.map(({ key }) => key));
  return [...remaining.filter(({ key }) => underWay.has(key)), ...remaining.filter(({ key }) => !underWay.has(key))];
}

export function tasksInScope(checklist: Checklist, scope: string | null): ChecklistItem[] {
  const only = scope === null ? null : checklist.byKey.get(scope);
  return only === undefined ? [] : remainingTasks(checklist, only);
}

function mustClassify(services: RunServices, { awaitingKinds }: Schedule, checklist: Checklist): boolean {
  const { classifyFirst } = services.options;
  if (!classifyFirst && awaitingKinds.length === 0) return false;
  return unclassifiedTasks(services, checklist).some(({ key }) => classifyFirst || awaitingKinds.includes(key));
}

/** The tasks that have no worker and wait for no other task. */
function* candidates(
  { log, options }: RunServices,
  schedule: Schedule,
  checklist: Checklist,
): Generator<ChecklistItem> {
  const remaining = tasksInOrder(log.state, checklist, schedule.scope);
  // A task that is being committed is ticked already, but those that need it must still wait.
  const committing = schedule.working
    .map(({ item }) => item)
    .filter(({ key }) => !remaining.some((item) => item.key === key));
  for (const item of readyTasks([...committing, ...remaining], options.dependencies)) {
    if (!schedule.working.some((assignment) => assignment.item.key === item.key)) yield item;
  }
}

function hasRoomForMore({ log, lanes, options }: RunServices, busy: Assignment[]): boolean {
  const completed = log.state.launch?.tasksCompleted ?? 0;
  const isWithinMaxTasks = options.maxTasks === null || completed + busy.length < options.maxTasks;
  return busy.length < lanes.length && isWithinMaxTasks;
}

/** A task that has begun stays where its work is. A new one avoids a lane that holds another task's only work. */
function laneFor(
  services: RunServices,
  checklist: Checklist,
  item: ChecklistItem,
  busy: Assignment[],
): number | undefined {
  const { log, lanes, head } = services;
  const hasWorker = (lane: number): boolean => busy.some((assignment) => assignment.lane === lane);
  const begun = unfinishedRecord(log.state, item) ?? taskRewordedAs(log.state, checklist, item);
  if (begun) return hasWorker(begun.lane) ? undefined : begun.lane;
  const holdsOthersWork = (lane: number): boolean => lanes[lane] !== head && log.state.lanes.has(lane);
  return [...lanes.keys()].find((lane) => !hasWorker(lane) && !holdsOthersWork(lane));
}

function assignmentFor(services: RunServices, { wording }: Schedule, item: ChecklistItem, lane: number): Assignment {
  const { log, settings, allow } = services;
  const task = { ...(wording[item.key] ?? item), options: item.options };
  const permissions = permissionsFor(
    task,
    allow,
    settings.checklist.inferPermissions ? kindsOf(log.state, item.key) : null,
  );
  return { item, lane, workspace: workspaceOf(services, { lane }), policy: { task, permissions, settings } };
}

function unfinishedRecord(state: RunState, { key }: ChecklistItem): TaskRecord | undefined {
  const record = state.tasks.get(key);
  return record && isUnfinished(record) ? record : undefined;
}

/** A `[!]` stays in the checklist from the moment fresh attempts are granted until the first of them starts. */
function isBlocked(state: RunState, item: ChecklistItem): boolean {
  const record = unfinishedRecord(state, item);
  const wasJustRetried = record?.state === 'open' && record.attempts.length > 0 && !currentAttempt(record);
  return item.status === 'failed' && !wasJustRetried;
}

function grantFreshAttempts(log: RunLog, item: ChecklistItem): void {
  const record = unfinishedRecord(log.state, item);
  if (record && (record.state === 'failed' || isBlocked(log.state, item))) {
    log.record({ type: 'task.retried', task: record.key });
  }
}

/** The halt that this task causes when its turn comes, if it cannot be given to an agent. */
function obstacleTo({ log, settings, resumeCommand }: RunServices, item: ChecklistItem): HaltError | null {
  const where = `${quote(item)} on line ${item.line}`;
  if (whenManual(item, kindsOf(log.state, item.key)) === 'now') return manualHalt([item], resumeCommand);
  if (settings.retryFailedTasks || !isBlocked(log.state, item)) return null;
  const earlierHalt = unfinishedRecord(log.state, item)?.halt;
  const reason = `${where} ${item.mark === '!' ? 'is marked [!]' : 'has failed'}${earlierHalt ? `: ${earlierHalt.reason}` : '.'}`;
  const advice = 'Mark it done or skipped yourself, or give it fresh attempts:';
  const halt = haltWithCommand('BlockedByFailedTask', reason, advice, `${resumeCommand} --retry-failed`);
  return new HaltError(halt, item.key);
}

function checklistChangedHalt({ log, checklist, resumeCommand }: RunServices): HaltError {
  const edits = listSome(log.state.checklistQuestion?.questions ?? []);
  const reason = `The checklist was edited during a session: ${edits}. The earlier copy is saved at ${checklist.copyPath}`;
  const advice = `If the edit is not yours, copy the earlier one back over ${checklist.file.path}. Then run:`;
  return new HaltError(haltWithCommand('ChecklistChanged', reason, advice, resumeCommand));
}
