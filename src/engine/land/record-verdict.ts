import { isDeepStrictEqual } from 'node:util';
import { verifyCommandsOf } from '../checklist/model.ts';
import { type Evidence, type Flag, NO_EVIDENCE, stampFlag } from '../log/evidence.ts';
import { taskOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { TaskRecord } from '../log/state.ts';
import { type Assignment, isAssignmentCurrent } from '../task/assignment.ts';
import { savePatch } from '../task/inspect-work.ts';
import type { Workspace } from '../task/ports.ts';
import { attemptUnderWay } from '../task/progress.ts';
import { changesOfTask } from '../task/task-changes.ts';
import { evidenceOfChanges } from '../verify/changes.ts';
import { flagged, NOTHING_FOUND, passed, verdictOf } from '../verify/judgement.ts';
import type { IntegratorServices, StepResult } from './ports.ts';
import { verdictStands } from './rejudge.ts';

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
  const { checked } = attempt;
  if (!checked || !attempt.evidence) throw new Error('there is no checked attempt to confirm');
  const tree = knownTree ?? (await snapshots.take());
  const stands = await verdictStands(services, snapshots, task, { judged: checked.baseline.tree, tree });
  if (!stands) return { outcome: 'stale', tree };
  const evidence = await finalEvidence(services, assignment.workspace, task, attempt.evidence, checked);
  signal.throwIfAborted();

  if (!isAssignmentCurrent(services, assignment)) {
    const isDecided = log.state.checklistQuestion === null;
    const now = isDecided ? checklist.read().byKey.get(task.key) : undefined;
    const hasOtherCommand =
      isDecided && !isDeepStrictEqual(now ? verifyCommandsOf(now) : [], verifyCommandsOf(assignment.item));
    if (hasOtherCommand) log.record({ type: 'task.unverified', task: task.key });
    return { outcome: 'reassigned', tree };
  }
  log.record({ type: 'task.verified', task: task.key, evidence, flags: evidence.flags, tree: checked.tree });
  return { outcome: 'verified', tree };
}

/** The operator takes a halted task as it is. */
export async function acceptUnverified(log: RunLog, { snapshots }: Workspace, task: TaskRecord): Promise<void> {
  const flags: Flag[] = [{ kind: 'operatorAccepted', message: `accepted despite ${task.halt?.kind ?? 'the halt'}` }];
  const evidence = task.attempts.at(-1)?.evidence ?? NO_EVIDENCE;
  log.record({ type: 'task.verified', task: task.key, evidence, flags, tree: await snapshots.take() });
}

async function finalEvidence(
  services: IntegratorServices,
  { snapshots }: Workspace,
  task: TaskRecord,
  evidence: Evidence,
  { tree, needsReview }: { tree: string; needsReview: boolean },
): Promise<Evidence> {
  const { stamps } = attemptUnderWay(task);
  const approval = needsReview ? passed('Review', 'approved') : NOTHING_FOUND;
  const judged = verdictOf(evidence, approval, flagged(stamps.length > 0 ? [stampFlag(stamps)] : [])).evidence;
  // Some of what the session changed may have turned out to be the checks' output.
  const changes = await changesOfTask(services, snapshots, task, tree);
  if (changes.length === evidence.fileCount) return judged;
  await savePatch(services, snapshots, task, tree);
  const { files, fileCount, added, removed } = evidenceOfChanges(changes);
  return { ...judged, files, fileCount, added, removed };
}
