import { isChecklistWatched, reviewEdits } from '../checklist/edit-review.ts';
import { readAndLogChecklist } from '../checklist/listing.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { permissionsFor } from '../checklist/permissions.ts';
import { settleAudit } from '../goal/audit.ts';
import { taskRewordedAs } from '../land/open-task.ts';
import { HaltError, questionHalt } from '../log/halt.ts';
import {
  activeTasks,
  HEAD_LANE,
  haltToResume,
  kindsOf,
  openQuestion,
  resumeCommandOf,
  unfinishedRecord,
  unfinishedTasks,
  unfinishedUpdate,
} from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { workspaceOf } from '../manage/ports.ts';
import type { Assignment } from '../task/assignment.ts';
import type { WorkerEnded } from '../task/messages.ts';
import { policyOfUpdate } from '../task/update.ts';
import { listSome } from '../text/format.ts';
import { unclassifiedTasks } from './classify.ts';
import { releaseClosedTasks, releaseToPerson } from './hand-over.ts';
import { assertNeedsCanBeMet, isBlocked, mostPressing, obstacleTo, tasksInTheWay } from './obstacles.ts';
import type { RunPorts } from './ports.ts';
import { isOnlyUpdate } from './ports.ts';
import { readyTasks } from './task-order.ts';

/** What the coordinator remembers during one launch. */
export interface Schedule {
  /** The assignments that have a worker. */
  working: Assignment[];
  /** The key of the box that `--task` chose. Its id may be a line number, which edits would move. */
  scope: string | null;
  /** By key: each task as it was worded when it was taken up. An agent's notes under it must not widen what counts. */
  wording: Record<string, ChecklistItem>;
  /** The keys of the tasks whose verdicts wait for their kinds. */
  awaitingKinds: string[];
}

export const EMPTY_SCHEDULE: Schedule = { working: [], scope: null, wording: {}, awaitingKinds: [] };

export interface NextStep {
  next: 'work' | 'pause' | 'ask' | 'classify' | 'reopen' | 'setAside' | 'awaitAnswer' | 'finish';
  start: Assignment[];
  toSetAside?: TaskRecord[];
}

/** While any worker is busy, the coordinator goes on supervising it. */
const startNothing = ({ working }: Schedule, whenIdle: NextStep['next']): NextStep => ({
  next: working.length === 0 ? whenIdle : 'work',
  start: [],
});

const WAITS_TO_CLASSIFY =
  'A verdict waits for the other lanes to finish, because the kind of its task must be asked. --classify asks at the start.';

const keysOf = (assignments: Assignment[]): string[] => assignments.map(({ item }) => item.key);

/** Reads the checklist again, and decides which tasks get a worker. An open box runs, whatever the log says of it. */
export async function planNext(ports: RunPorts, schedule: Schedule): Promise<NextStep> {
  const { log } = ports;
  const isIdle = schedule.working.length === 0;
  if (reviewEdits(ports)) {
    if (isIdle && !ports.options.attended) throw checklistChangedHalt(ports);
    return startNothing(schedule, 'ask');
  }
  if (isIdle) await settleAudit(ports);
  // While an agent's edits are being watched for, the user's would be taken for those.
  const said = isIdle && !isChecklistWatched(log.state) ? await ports.takeUsersEdits(log.state) : null;
  if (said !== null) log.notice('info', said);
  const checklist = readAndLogChecklist(ports);

  const update = unfinishedUpdate(log.state);
  if (update) return isIdle ? carryOnUpdate(ports, update) : startNothing(schedule, 'work');

  // A task that was verified before a crash is ticked before anything else can move the head.
  const verified = activeTasks(log.state).find((task) => task.state === 'verified' && checklist.byKey.has(task.key));
  const verifiedItem = verified && checklist.byKey.get(verified.key);
  if (isIdle && verifiedItem)
    return { next: 'work', start: [assignmentFor(ports, schedule, verifiedItem, verified.lane)] };

  if (isOnlyUpdate(ports.options)) return startNothing(schedule, 'finish');
  if (log.state.reopenings.length > 0) return startNothing(schedule, 'reopen');
  releaseClosedTasks(ports, schedule.working, checklist);
  if (mustClassify(ports, schedule, checklist)) {
    if (!isIdle) log.notice('info', WAITS_TO_CLASSIFY);
    return startNothing(schedule, log.state.pauseRequested ? 'pause' : 'classify');
  }
  releaseToPerson(ports, schedule.working, checklist);
  const toSetAside = tasksInTheWay(ports, checklist, schedule.scope, keysOf(schedule.working));
  if (toSetAside.length > 0) return { ...startNothing(schedule, 'setAside'), toSetAside };
  // In a worktree run, no agent is at work on the user's own files.
  if (isIdle || log.state.started?.worktree) ports.approval?.assertCurrent(log.state.annotated);
  const step = chooseTasks(ports, schedule, checklist);
  // With one lane no agent is at work now, and with more they edit only the copies in their own lanes.
  if (step.start.length > 0) ports.approval?.assertCopyCurrent();
  return step;
}

/** Nothing else is done until an update has landed or is rolled back. Each launch gives it fresh attempts. */
function carryOnUpdate({ log, settings, rules, head, options }: RunPorts, task: TaskRecord): NextStep {
  const { update, key } = task;
  if (!update) throw new Error('a task was taken for an update');
  const asked = openQuestion(task);
  if (asked && options.waitsForAnswers) return { next: 'awaitAnswer', start: [] };
  if (asked) throw new HaltError(questionHalt(asked.question, null, resumeCommandOf(log.state)), key);
  if (log.state.pauseRequested) return { next: 'pause', start: [] };
  if (task.state === 'failed') log.record({ type: 'task.retried', task: key });
  const policy = policyOfUpdate(update, settings, rules.allow);
  return { next: 'work', start: [{ item: policy.task, policy, workspace: head }] };
}

/** Throws the halt if no task is under way, and the next one cannot be given to an agent. */
function chooseTasks(
  ports: Pick<RunPorts, 'log' | 'settings' | 'rules' | 'lanes' | 'hasUsersEdits' | 'options'>,
  schedule: Schedule,
  checklist: Checklist,
): NextStep {
  const { log, settings, options } = ports;
  const start: Assignment[] = [];
  const obstacles: HaltError[] = [];
  let isShortOfLanes = false;
  // The user's edits are taken over once the tasks that are under way have ended, and may take a new one away.
  const areEditsPending =
    (schedule.working.length > 0 || isChecklistWatched(log.state)) && ports.hasUsersEdits(log.state);
  for (const item of readyTasks(log.state, checklist, schedule.scope, keysOf(schedule.working))) {
    // Nothing new starts beyond an obstacle, but a task that is under way in another lane goes on.
    const isUnderWay = activeTasks(log.state).some(({ key, state }) => key === item.key && state === 'open');
    if (obstacles.length > 0 && !settings.keepGoing && !isUnderWay) break;
    const busy = [...schedule.working, ...start];
    if (areEditsPending && busy.length > 0 && !isUnderWay) break;
    const hasRoom = hasRoomForMore(ports, busy);
    if (!hasRoom && (busy.length > 0 || !settings.keepGoing)) break;
    // A task that was set aside decides how the launch ends, even once `--max-tasks` is reached.
    if (!hasRoom && !unfinishedRecord(log.state, item.key)?.setAside) continue;
    const obstacle = obstacleTo(ports, checklist, item, schedule.scope);
    if (obstacle) obstacles.push(obstacle);
    if (obstacle || !hasRoom) continue;
    if (log.state.pauseRequested) return startNothing(schedule, 'pause');
    const lane = laneFor(ports, checklist, item, busy);
    isShortOfLanes ||= lane === undefined;
    if (lane === undefined) continue;
    grantFreshAttempts(log, item);
    start.push(assignmentFor(ports, schedule, item, lane));
  }
  if (start.length > 0 || schedule.working.length > 0) return { next: 'work', start };

  const toSetAside = laneHolders(log.state).filter(({ lane }) => lane !== HEAD_LANE);
  if (isShortOfLanes && toSetAside.length > 0) return { next: 'setAside', start, toSetAside };
  const obstacle = mostPressing(obstacles);
  const mayGoOn = hasRoomForMore(ports, []);
  if (obstacle?.halt.kind === 'NeedsInput' && options.waitsForAnswers && mayGoOn) return { next: 'awaitAnswer', start };
  if (obstacle) throw obstacle;
  if (mayGoOn) assertNeedsCanBeMet(log, checklist, schedule.scope);
  return { next: 'finish', start };
}

export function afterStarting({ working, wording }: Schedule, started: Assignment[]): Partial<Schedule> {
  const newWording = Object.fromEntries(started.map(({ item, policy }) => [item.key, policy.task]));
  return { working: [...working, ...started], wording: { ...wording, ...newWording } };
}

export function afterWorkerEnded(
  log: RunLog,
  { working, wording, awaitingKinds }: Schedule,
  { task: key, needsKind }: WorkerEnded,
): Partial<Schedule> {
  const isDone = log.state.tasks.get(key)?.state === 'done';
  const otherWording = Object.fromEntries(Object.entries(wording).filter(([other]) => other !== key));
  return {
    working: working.filter(({ item }) => item.key !== key),
    wording: isDone ? otherWording : wording,
    awaitingKinds: needsKind ? [key, ...awaitingKinds] : awaitingKinds,
  };
}

function mustClassify(
  ports: Pick<RunPorts, 'log' | 'settings' | 'options'>,
  { awaitingKinds }: Schedule,
  checklist: Checklist,
): boolean {
  const { classifyFirst } = ports.options;
  if (!classifyFirst && awaitingKinds.length === 0) return false;
  return unclassifiedTasks(ports, checklist).some(({ key }) => classifyFirst || awaitingKinds.includes(key));
}

function hasRoomForMore(
  { log, settings, options }: Pick<RunPorts, 'log' | 'settings' | 'options'>,
  busy: Assignment[],
): boolean {
  const completed = log.state.launch?.tasksCompleted ?? 0;
  const isWithinMaxTasks = options.maxTasks === null || completed + busy.length < options.maxTasks;
  return busy.length < settings.jobs && isWithinMaxTasks;
}

function assignmentFor(
  ports: Pick<RunPorts, 'log' | 'settings' | 'rules' | 'lanes'>,
  { wording }: Schedule,
  item: ChecklistItem,
  lane: number,
): Assignment {
  const { log, settings, rules } = ports;
  const task = { ...(wording[item.key] ?? item), options: item.options };
  const kinds = settings.checklist.inferPermissions ? kindsOf(log.state, item.key) : null;
  const permissions = permissionsFor(task, rules.allow, kinds);
  return { item, workspace: workspaceOf(ports.lanes, { lane }), policy: { task, permissions, settings } };
}

function grantFreshAttempts(log: RunLog, item: ChecklistItem): void {
  const record = unfinishedRecord(log.state, item.key);
  if (record && (record.state === 'failed' || isBlocked(log.state, item))) {
    log.record({ type: 'task.retried', task: record.key });
  }
}

function checklistChangedHalt({ log, checklist }: Pick<RunPorts, 'log' | 'checklist'>): HaltError {
  const edits = listSome(log.state.checklistQuestion?.questions ?? []);
  const reason = `The checklist was edited during a session: ${edits}. The earlier copy is saved at ${checklist.copyPath}`;
  const advice = `If the edit is not yours, copy the earlier one back over ${checklist.file.path}. Then run:`;
  return haltToResume(log.state, 'ChecklistChanged', reason, advice);
}

/** The unfinished tasks whose work lies in a lane. */
export const laneHolders = (state: RunState): TaskRecord[] =>
  unfinishedTasks(state).filter(({ setAside }) => setAside?.stage !== 'away');

/**
 * Undefined if none is free. A task that has begun stays where its work is. The head and the side lanes are never in use
 * together, so a run that is resumed with another `--jobs` first finishes what lies in the lanes that it had.
 */
function laneFor(
  { log, lanes, settings }: Pick<RunPorts, 'log' | 'settings' | 'lanes'>,
  checklist: Checklist,
  item: ChecklistItem,
  busy: Assignment[],
): number | undefined {
  const withWorker = busy.map(({ workspace }) => workspace.lane);
  const ifNoWorker = (lane: number): number | undefined => (withWorker.includes(lane) ? undefined : lane);
  const begun = unfinishedRecord(log.state, item.key) ?? taskRewordedAs(log.state, checklist, item);
  if (begun && !begun.setAside) return ifNoWorker(begun.lane);
  const taken = [...withWorker, ...laneHolders(log.state).map(({ lane }) => lane)];
  if (taken.includes(HEAD_LANE) || (taken.length === 0 && settings.jobs === 1)) return ifNoWorker(HEAD_LANE);
  return [...lanes.keys()].find((lane) => lane !== HEAD_LANE && !taken.includes(lane));
}
