import type { Permission, TaskKind } from '../config/task-options.ts';
import { kindsOf } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import type { ChecklistItem } from './model.ts';

/** Whoever gives a task one of these means it for an agent. */
const FOR_AN_AGENT: Permission[] = ['docs', 'no-change', 'failing-tests', 'test-changes', 'broken-start', 'git'];

/** When a person has to do this task: `now` halts the run at it, and `later` lets the run go on. Null for an agent's. */
export function whenManual({ options }: ChecklistItem, kinds: readonly TaskKind[]): 'now' | 'later' | null {
  if (options.manual === 'later') return 'later';
  if (options.manual !== undefined) return options.manual ? 'now' : null;
  if (options.allow.some((permission) => FOR_AN_AGENT.includes(permission))) return null;
  if (kinds.includes('person')) return 'now';
  return kinds.includes('sign-off') ? 'later' : null;
}

export const isSignOff = (state: RunState, task: ChecklistItem): boolean =>
  whenManual(task, kindsOf(state, task.key)) === 'later';
