import { reviewEdits } from '../checklist/edit-review.ts';
import { collectOwnSession } from '../goal/own-session.ts';
import type { Failure } from '../log/evidence.ts';
import type { HaltError } from '../log/halt.ts';
import { activeTasks, currentAttempt } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { collectWork, hasUnseenSession } from '../task/collect.ts';
import { failAttempt, haltOnTask } from '../task/failures.ts';
import { savePatch } from '../task/inspect-work.ts';
import { takeChecklistEdits } from '../task/side-lane.ts';
import { evidenceOfChanges } from '../verify/changes.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { type RunServices, workspaceOf } from './options.ts';
import { collectCutChecks } from './recover.ts';

/** Why the coordinator has stopped working. */
export type Ending =
  | { outcome: 'completed' | 'stopped' }
  /** The launch read settings that an agent wrote, so it must be made again. */
  | { outcome: 'relaunch' }
  /** `task` is the key of the task that was being worked on when the error arose, if that is known. */
  | { outcome: 'halted'; error: unknown; task: string | null }
  | { outcome: 'skipped'; task: string };

/**
 * Ends every step, and leaves nothing of an interrupted session or check unaccounted for, so that later edits are known to be
 * the user's. Returns how the launch ends. It never rejects.
 */
export async function windDown(
  services: RunServices,
  ending: Ending,
  reportFault: (error: unknown) => void,
): Promise<Ending> {
  await services.steps.stopAll();
  await collectCutChecks(services, null).catch(reportFault);
  await collectOwnSession(services).catch(reportFault);
  for (const task of activeTasks(services.log.state)) await accountFor(services, task).catch(reportFault);
  try {
    reviewEdits(services);
  } catch (error) {
    reportFault(error);
  }
  if (ending.outcome !== 'skipped') return ending;
  const error = await giveUp(services, ending.task).catch((fault: unknown) => fault);
  return { outcome: 'halted', error, task: ending.task };
}

async function accountFor(services: RunServices, task: TaskRecord): Promise<void> {
  const workspace = workspaceOf(services, task);
  const collected = hasUnseenSession(task) ? await collectWork(services, workspace, task) : null;
  await collectCutChecks(services, task);
  await takeChecklistEdits(services.log, workspace);
  const attempt = currentAttempt(task);
  if (task.state !== 'open' || !attempt || attempt.evidence) return;
  // For `agy-runner diff`.
  await savePatch(services, workspace.snapshots, task, collected?.tree ?? (await workspace.snapshots.take()));
}

/** Skip to halt: the operator gives up the task's remaining attempts. */
async function giveUp(services: RunServices, key: string): Promise<HaltError> {
  const failure: Failure = { kind: 'OperatorHalt', message: 'the operator gave up on this task', final: true };
  const task = services.log.state.tasks.get(key);
  const attempt = task?.state === 'open' ? currentAttempt(task) : undefined;
  if (task && attempt && !attempt.failure) {
    const { snapshots } = workspaceOf(services, task);
    const { changes } = await savePatch(services, snapshots, task, await snapshots.take());
    failAttempt(services, task, failure, verdictOf(evidenceOfChanges(changes), failed('Operator', failure)).evidence);
  }
  return haltOnTask(services, key, failure);
}
