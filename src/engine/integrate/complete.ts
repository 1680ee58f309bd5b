import { posix } from 'node:path';
import type { Failure } from '../log/evidence.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { activeTasks, currentAttempt, taskOf } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { failAttempt } from '../task/failures.ts';
import type { Workspace } from '../task/ports.ts';
import { isLastAttempt } from '../task/progress.ts';
import { changesOfTask, touchedPaths } from '../task/task-changes.ts';
import { oneLine, tailOf } from '../text/clean.ts';
import { LOCK_FILE } from '../verify/file-kinds.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { isPrivate } from '../verify/protected.ts';
import { advanceHead } from './place.ts';
import type { CommitRequest, IntegratorServices, StepResult } from './ports.ts';

/** Ticks the box and commits. Each part may be done again after a crash, and has its effect once. */
export async function tickAndCommit(
  services: IntegratorServices,
  { item, workspace }: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'completed' | 'refused'>> {
  const { log, checklist, head, repository } = services;
  const task = taskOf(log.state, item.key);
  const { verifiedTree } = task;
  if (verifiedTree === null) throw new Error('a task was to be ticked that is not verified');
  if (workspace !== head) await advanceHead(head, task, verifiedTree);
  checklist.tick(task.key);

  const result = repository
    ? await repository.commit(await commitRequest(services, task, verifiedTree, signal))
    : { commit: null };
  if ('refused' in result) {
    // A hook that was stopped has refused nothing.
    signal.throwIfAborted();
    await handleRefusal(services, workspace, task, result);
    return { outcome: 'refused', tree: null };
  }
  // While other lanes are at work, a tick that is not in the accepted copy would be taken for an agent's.
  if (activeTasks(log.state).length > 1) checklist.acceptTick(task.key);
  log.record({ type: 'task.completed', task: task.key, commit: result.commit });
  return { outcome: 'completed', tree: repository ? null : knownTree };
}

export const trailerOf = ({ started }: RunState, { folder }: TaskRecord): string =>
  `Agy-Runner-Task: ${started?.runId}/${posix.basename(folder)}`;

async function commitRequest(
  services: IntegratorServices,
  task: TaskRecord,
  verifiedTree: string,
  signal: AbortSignal,
): Promise<CommitRequest> {
  const { log, secrets, head, allowDirty } = services;
  const touched = await touchedPaths(head.snapshots, task);
  const verified = await changesOfTask(services, head.snapshots, task, verifiedTree);
  // A fix that the user made after a halt was verified with the task, so it is committed too, but not with --allow-dirty.
  const isCommitted = (path: string): boolean => !allowDirty || touched.has(path) || LOCK_FILE.test(path);
  const findings = task.attempts.at(-1)?.evidence?.findings ?? [];
  const body = [
    ...findings.map(({ name, result, detail }) => `${name} ${result}: ${detail}`),
    ...task.flags.map(({ kind, message }) => `Flag ${kind}: ${message}`),
  ];
  return {
    subject: oneLine(task.text.replaceAll('**', ''), 72),
    body: secrets.mask(body.map((line) => `- ${oneLine(line, 200)}`).join('\n')),
    trailer: trailerOf(log.state, task),
    changes: verified.filter(({ path }) => isCommitted(path) && !isPrivate(path)),
    signal,
  };
}

/** A hook's refusal goes to the agent as a failed attempt. Any other, or one with no attempt left, halts the run. */
async function handleRefusal(
  services: IntegratorServices,
  workspace: Workspace,
  task: TaskRecord,
  { refused, byHook }: { refused: string; byHook: boolean },
): Promise<void> {
  const { checklist, head, settings, resumeCommand } = services;
  const attempt = currentAttempt(task);
  const output = tailOf(refused, settings.build.maxCapturedOutputChars);
  if (!byHook || !attempt?.evidence || attempt.failure || isLastAttempt(attempt, settings)) {
    const reason = `The task is verified, but git refused its commit: ${oneLine(tailOf(output, 600), 600)}`;
    const advice = 'Nothing is lost. Put that right, then retry the commit alone:';
    throw new HaltError(haltWithCommand('CommitFailed', reason, advice, resumeCommand), task.key);
  }
  // The box comes first. A crash between the two then leaves a verified task, which is ticked and refused again.
  checklist.untick(task.key);
  if (workspace !== head)
    await head.snapshots.undo(await head.snapshots.changes(task.baseline.tree, await head.snapshots.take()));
  const failure: Failure = { kind: 'CommitFailed', message: 'a git hook refused the commit', output };
  failAttempt(services, task, failure, verdictOf(attempt.evidence, failed('Commit', failure)).evidence);
}
