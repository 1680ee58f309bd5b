import { isSignOff } from '../checklist/permissions.ts';
import { remainingTasks } from '../checklist/select.ts';
import type { Settings } from '../config/schema.ts';
import type { RunState } from '../log/state.ts';
import type { Verdict } from '../verify/judgement.ts';
import type { TaskPorts } from './ports.ts';

// When a verdict would rest on a task's wording, a model that has seen none of the work is asked what the task means.

/** The permissions that a kind can stand in for. */
const GRANTED_BY_KINDS = ['docs', 'no-change', 'failing-tests', 'test-changes'];

/** Whether the classifier may still be asked about this task. It is never shown one that a session wrote. */
export const isUnclassified = (state: RunState, { checklist }: Settings, key: string): boolean =>
  checklist.inferPermissions &&
  !state.launch?.couldNotClassify &&
  !state.kinds.has(key) &&
  !state.addedDuringSessions.has(key);

/** Whether this verdict must wait for the task's kind. */
export function waitsForKind(
  { log: { state }, settings }: Pick<TaskPorts, 'log' | 'settings'>,
  key: string,
  { evidence, failure }: Verdict,
): boolean {
  if (!isUnclassified(state, settings, key)) return false;
  if (failure) return failure.kind === 'AgentReportedFailure' || GRANTED_BY_KINDS.includes(failure.needs ?? '');
  return state.archive?.task === key || evidence.flags.some(({ kind }) => kind === 'inferredPermission');
}

/** Whether nothing is left after this task but sign-offs. */
export function isLastTask({ log, checklist }: Pick<TaskPorts, 'log' | 'checklist'>, key: string): boolean {
  return remainingTasks(checklist.read(), null).every((task) => task.key === key || isSignOff(log.state, task));
}
