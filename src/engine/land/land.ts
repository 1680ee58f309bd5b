import {
  describeProof,
  type Evidence,
  type Flag,
  NO_EVIDENCE,
  type Proof,
  stampFlag,
  userFilesFlag,
} from '../log/evidence.ts';
import { attemptUnderWay, proofOf, taskOf } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { isReadyToLand, passingTrial } from '../log/stage.ts';
import type { Passed, Submission, TaskRecord } from '../log/state.ts';
import { type Assignment, isAssignmentCurrent } from '../task/assignment.ts';
import { savePatch } from '../task/inspect-work.ts';
import type { Workspace } from '../task/ports.ts';
import { changesOfTask } from '../task/task-changes.ts';
import { evidenceOfChanges } from '../verify/changes.ts';
import { flagged, type Judgement, NOTHING_FOUND, passed, skipped, verdictOf } from '../verify/judgement.ts';
import { tickAndCommit } from './complete.ts';
import type { LandPorts } from './ports.ts';
import { rebaseOnHead } from './rebase.ts';

/**
 * Lands the candidate if it has passed a trial on the present head. `needsTrial`: it has not, and its workspace is ready
 * for one. The log says what has become of it otherwise.
 */
export async function land(
  ports: LandPorts,
  assignment: Assignment,
  submission: Submission,
  signal: AbortSignal,
): Promise<'needsTrial' | 'judged' | 'reassigned'> {
  const { log } = ports;
  const task = taskOf(log.state, assignment.item.key);
  if (!(await rebaseOnHead(ports, assignment, submission, signal))) return 'judged';
  const trial = passingTrial(attemptUnderWay(task), submission, task.baseline.tree);
  if (!trial) return 'needsTrial';
  if (!isReadyToLand(submission, trial)) return 'judged';
  const evidence = await finalEvidence(ports, assignment.workspace, task, trial);
  // The last look before the point of no return: the task must still be the one that was judged.
  signal.throwIfAborted();
  if (!isAssignmentCurrent(ports, assignment)) return 'reassigned';
  const { flags } = evidence;
  log.record({ type: 'task.verified', task: task.key, trial: trial.trial, evidence, flags, tree: trial.tree });
  await tickAndCommit(ports, assignment.workspace, task, signal);
  return 'judged';
}

/** The operator takes a halted task as it is. */
export async function acceptUnverified(log: RunLog, { snapshots }: Workspace, task: TaskRecord): Promise<void> {
  const flags: Flag[] = [
    { kind: 'operatorAccepted', message: `accepted despite ${task.halt?.kind ?? 'the halt'}` },
    ...task.lostUserFiles.map(userFilesFlag),
  ];
  const evidence = task.attempts.at(-1)?.evidence ?? NO_EVIDENCE;
  log.record({ type: 'task.verified', task: task.key, trial: null, evidence, flags, tree: await snapshots.take() });
}

async function finalEvidence(
  ports: Pick<LandPorts, 'log' | 'files' | 'settings' | 'secrets' | 'rules'>,
  { snapshots }: Workspace,
  task: TaskRecord,
  { tree, evidence, needsReview }: Passed,
): Promise<Evidence> {
  const { stamps } = attemptUnderWay(task);
  const approval = needsReview ? passed('Review', 'approved') : NOTHING_FOUND;
  const judged = verdictOf(
    evidence,
    judgeProof(proofOf(task)),
    approval,
    flagged(stamps.length > 0 ? [stampFlag(stamps)] : []),
  ).evidence;
  // Some of what the session changed may have turned out to be the checks' output.
  const changes = await changesOfTask(ports, snapshots, task, tree);
  if (changes.length === evidence.fileCount) return judged;
  await savePatch(ports, snapshots, task, tree);
  const { files, fileCount, added, removed } = evidenceOfChanges(changes);
  return { ...judged, files, fileCount, added, removed };
}

function judgeProof(proof: Proof | null): Judgement {
  if (proof === null) return NOTHING_FOUND;
  if (proof.result === 'tested') return passed('Proof', proof.detail);
  const flags = proof.result === 'unproven' ? [{ kind: 'unproven', message: proof.detail }] : [];
  return skipped('Proof', describeProof(proof), { flags });
}
