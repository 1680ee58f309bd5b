import { type Evidence, type Flag, NO_EVIDENCE } from '../log/evidence.ts';
import { taskOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { TaskRecord } from '../log/state.ts';
import { type Assignment, isAssignmentCurrent } from '../task/assignment.ts';
import type { Workspace } from '../task/ports.ts';
import { attemptUnderWay } from '../task/progress.ts';
import { treeUnchangedSince } from '../task/task-changes.ts';
import { passed, verdictOf } from '../verify/judgement.ts';
import type { IntegratorServices, StepResult } from './ports.ts';

/** The last look before the point of no return: the task and the files must still be the ones that were judged. */
export async function recordVerdict(
  services: IntegratorServices,
  assignment: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'verified' | 'stale' | 'reassigned'>> {
  const { log, checklist } = services;
  const { snapshots } = assignment.workspace;
  const task = taskOf(log.state, assignment.item.key);
  const attempt = attemptUnderWay(task);
  if (!attempt.checked || !attempt.evidence) throw new Error('there is no checked attempt to confirm');
  const tree = knownTree ?? (await snapshots.take());
  const isSameTree = await treeUnchangedSince(snapshots, log.state, attempt.checked.baseline.tree, tree);
  signal.throwIfAborted();

  if (!isAssignmentCurrent(services, assignment)) {
    const isDecided = log.state.checklistQuestion === null;
    const verifyNow = isDecided ? checklist.read().byKey.get(task.key)?.options.verify : undefined;
    const hasOtherCommand = isDecided && verifyNow !== assignment.item.options.verify;
    if (hasOtherCommand) log.record({ type: 'task.unverified', task: task.key });
    return { outcome: 'reassigned', tree };
  }
  if (!isSameTree) {
    log.record({ type: 'task.unverified', task: task.key });
    return { outcome: 'stale', tree };
  }
  const evidence = withApproval(attempt.evidence, attempt.checked.needsReview);
  log.record({ type: 'task.verified', task: task.key, evidence, flags: evidence.flags, tree });
  return { outcome: 'verified', tree };
}

/** The operator takes a halted task as it is. */
export async function acceptUnverified(log: RunLog, { snapshots }: Workspace, task: TaskRecord): Promise<void> {
  const flags: Flag[] = [{ kind: 'operatorAccepted', message: `accepted despite ${task.halt?.kind ?? 'the halt'}` }];
  const evidence = task.attempts.at(-1)?.evidence ?? NO_EVIDENCE;
  log.record({ type: 'task.verified', task: task.key, evidence, flags, tree: await snapshots.take() });
}

const withApproval = (evidence: Evidence, wasReviewed: boolean): Evidence =>
  wasReviewed ? verdictOf(evidence, passed('Review', 'approved')).evidence : evidence;
