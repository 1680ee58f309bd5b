import { quote } from '../checklist/edits.ts';
import { withLoggedStatus } from '../checklist/listing.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { needsOf } from '../checklist/needs.ts';
import { isSignOff, whenManual } from '../checklist/permissions.ts';
import { UserError } from '../errors.ts';
import { HaltError, haltWithCommand, questionHalt } from '../log/halt.ts';
import {
  activeTasks,
  currentAttempt,
  haltToResume,
  isFinished,
  kindsOf,
  openQuestion,
  resumeCommandOf,
  unfinishedRecord,
} from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { workspaceOf } from '../manage/ports.ts';
import { setAside } from '../task/set-aside.ts';
import { manualHalt } from './hand-over.ts';
import type { RunPorts } from './ports.ts';
import { isHeld, readyTasks, tasksLeft } from './task-order.ts';

type ObstaclePorts = Pick<RunPorts, 'log' | 'settings'>;

// Why a task whose turn has come cannot be given to an agent.

/** The halt that this task causes, if it cannot be given to an agent. */
export function obstacleTo(
  ports: ObstaclePorts,
  checklist: Checklist,
  listed: ChecklistItem,
  scope: string | null,
): HaltError | null {
  const { log, settings } = ports;
  const resumeCommand = resumeCommandOf(log.state);
  const item = withLoggedStatus(log.state, checklist, listed);
  if (whenManual(item, kindsOf(log.state, item.key)) === 'now') return manualHalt(log.state, [item]);
  const record = unfinishedRecord(log.state, item.key);
  const exchange = record && openQuestion(record);
  if (exchange) return new HaltError(questionHalt(exchange.question, item.id, resumeCommand), item.key);
  if (!isBlocked(log.state, item)) return isHeld(log.state, item, scope) ? heldHalt(log.state, item) : null;
  // `--retry-failed` grants fresh attempts once in a launch.
  if (record?.halt && log.state.launch?.failedTasks.has(item.key)) return new HaltError(record.halt, item.key);
  if (settings.retryFailedTasks) return null;
  const what = item.hold ?? (item.mark === '!' ? 'is marked [!]' : 'has failed');
  const reason = `${quote(item)} on line ${item.line} ${what}${record?.halt ? `: ${record.halt.reason}` : '.'}`;
  const advice = 'Mark it done or skipped yourself, or give it fresh attempts:';
  const halt = haltWithCommand('BlockedByFailedTask', reason, advice, `${resumeCommand} --retry-failed`);
  return new HaltError(halt, item.key);
}

function heldHalt(state: RunState, item: ChecklistItem): HaltError {
  const reason = `${quote(item)} on line ${item.line} ${item.hold}.`;
  const advice = `Change that in the plan, or do this task all the same with --task ${item.id}. Then run:`;
  return haltToResume(state, 'ManualTask', reason, advice);
}

/** A `[!]` stays in the checklist from the moment fresh attempts are granted until the first of them starts. */
export function isBlocked(state: RunState, item: ChecklistItem): boolean {
  const record = unfinishedRecord(state, item.key);
  const wasJustRetried = record?.state === 'open' && record.attempts.length > 0 && !currentAttempt(record);
  return item.status === 'failed' && !wasJustRetried;
}

/** Of several, the one that the run halts with. The report lists them all. */
export function mostPressing(obstacles: HaltError[]): HaltError | undefined {
  const rankOf = ({ halt }: HaltError): number => {
    if (halt.kind === 'NeedsInput') return 0;
    if (halt.kind === 'ManualTask') return 3;
    return halt.kind === 'BlockedByFailedTask' ? 2 : 1;
  };
  return [...obstacles].sort((one, other) => rankOf(one) - rankOf(other))[0];
}

/** Throws if a task's `after` names one that this launch will never do. */
export function assertNeedsCanBeMet(log: RunLog, checklist: Checklist, scope: string | null): void {
  const left = new Set(tasksLeft(log.state, checklist, scope));
  for (const task of left) {
    const { given = [] } = needsOf(checklist).byKey.get(task.key) ?? {};
    const need = given.find((other) => !isFinished(other) && !left.has(other));
    if (!need) continue;
    if (isSignOff(log.state, need)) throw manualHalt(log.state, [need]);
    throw new UserError(
      `${quote(task)} comes after ${quote(need)}, which is not done. Run that first with --task ${need.id}, or mark it skipped.`,
    );
  }
}

// Which unfinished tasks must give up their lanes.

/** `working` are the keys of the tasks that have a worker. */
export function tasksInTheWay(
  ports: ObstaclePorts,
  checklist: Checklist,
  scope: string | null,
  working: string[],
): TaskRecord[] {
  const { log, settings } = ports;
  const { state } = log;
  const idle = activeTasks(state).filter(
    (task) => task.state !== 'verified' && !task.setAside && !working.includes(task.key),
  );
  // They were begun on work that has since been taken out.
  if (idle.length === 0 || state.hasUncheckedUndo) return idle;
  const isReopenedTaskDue =
    state.reopened.size > 0 &&
    [...readyTasks(state, checklist, scope, working)].some(
      (item) => state.reopened.has(item.key) && !obstacleTo(ports, checklist, item, scope),
    );
  return idle.filter(({ key }) => {
    const item = checklist.byKey.get(key);
    const isStuck = item !== undefined && obstacleTo(ports, checklist, item, scope) !== null;
    return isStuck ? settings.keepGoing || isReopenedTaskDue : isReopenedTaskDue && !state.reopened.has(key);
  });
}

export async function setTasksAside(
  ports: Pick<RunPorts, 'log' | 'files' | 'lanes'>,
  tasks: TaskRecord[],
): Promise<void> {
  for (const task of tasks) await setAside(ports, workspaceOf(ports.lanes, task), task);
}
