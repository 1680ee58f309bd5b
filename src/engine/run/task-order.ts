// The order in which tasks are taken up.

import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { needsOf } from '../checklist/needs.ts';
import { isSignOff } from '../checklist/permissions.ts';
import { remainingTasks } from '../checklist/select.ts';
import { activeTasks, isFinished, unfinishedRecord } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';

export function tasksInScope(checklist: Checklist, scope: string | null): ChecklistItem[] {
  const only = scope === null ? null : checklist.byKey.get(scope);
  return only === undefined ? [] : remainingTasks(checklist, only);
}

/** What is left to do before the sign-offs. */
export const tasksLeft = (state: RunState, checklist: Checklist, scope: string | null): ChecklistItem[] =>
  tasksInScope(checklist, scope).filter((task) => !isSignOff(state, task));

/** Whether it is passed over for now, as its own tool would. Never if it has been begun, or chosen with `--task`. */
export const isHeld = (state: RunState, task: ChecklistItem, scope: string | null): boolean =>
  task.hold !== null && task.key !== scope && !unfinishedRecord(state, task.key);

/**
 * The tasks that wait for no other: those that were under way, the rest, and then the held ones. `working` are the
 * keys of the tasks that have a worker. One that is being committed is ticked already, but those that need it still wait.
 */
export function* readyTasks(
  state: RunState,
  checklist: Checklist,
  scope: string | null,
  working: string[] = [],
): Generator<ChecklistItem> {
  const { byKey } = needsOf(checklist);
  const left = tasksLeft(state, checklist, scope);
  const pending = new Set([...left.map(({ key }) => key), ...working]);
  const firstPending = Math.min(...[left[0]?.key ?? '', ...working].map((key) => byKey.get(key)?.index ?? Infinity));
  const underWay = new Set(activeTasks(state).flatMap((task) => (task.state === 'open' ? task.key : [])));
  const idle = left.filter(({ key }) => !working.includes(key));

  yield* idle.filter(({ key }) => underWay.has(key));
  const held: ChecklistItem[] = [];
  for (const task of idle) {
    const needs = byKey.get(task.key);
    if (!needs || underWay.has(task.key) || needs.allBefore > firstPending) continue;
    const waitsForGiven = needs.given.some((other) => !isFinished(other) || pending.has(other.key));
    if (waitsForGiven || needs.implied.some(({ key }) => pending.has(key))) continue;
    if (isHeld(state, task, scope)) held.push(task);
    else yield task;
  }
  yield* held;
}
