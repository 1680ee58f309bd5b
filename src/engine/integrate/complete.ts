import { posix } from 'node:path';
import type { Failure } from '../log/evidence.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { activeTasks, currentAttempt, taskOf } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { archiveOf } from '../task/archive.ts';
import type { Assignment } from '../task/assignment.ts';
import { assertOnChosenBranch } from '../task/branch.ts';
import { failAttempt } from '../task/failures.ts';
import type { Workspace } from '../task/ports.ts';
import { isLastAttempt } from '../task/progress.ts';
import { oneLine, tailOf } from '../text/clean.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { filesToCommit } from './commit-files.ts';
import { CommitWatch } from './commit-watch.ts';
import { advanceHead, applyDifference } from './place.ts';
import type { CommitRequest, CommitResult, IntegratorServices, StepResult } from './ports.ts';

/** Ticks the box and commits. Each part may be done again after a crash, and has its effect once. */
export async function tickAndCommit(
  services: IntegratorServices,
  { item, workspace }: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'completed' | 'refused' | 'stale'>> {
  const { log, checklist, head, repository } = services;
  const task = taskOf(log.state, item.key);
  const { verifiedTree } = task;
  if (verifiedTree === null) throw new Error('a task was to be ticked that is not verified');
  if (workspace !== head) await advanceHead(head, task, verifiedTree);
  checklist.tick(task.key);

  let tree = knownTree;
  let commit: string | null = null;
  if (repository) {
    const watch = new CommitWatch(services, task, verifiedTree, workspace === head ? knownTree : null);
    const result = await repository.commit(await commitRequest(services, task, watch, signal));
    // A hook that was stopped has refused nothing.
    if (result.outcome !== 'committed') signal.throwIfAborted();
    if (result.outcome !== 'committed') return handleNoCommit(services, workspace, task, result);
    commit = result.commit;
    tree = workspace === head ? await watch.treeAfterCommit() : null;
  }
  // While other lanes are at work, a tick that is not in the accepted copy would be taken for an agent's.
  if (activeTasks(log.state).length > 1) checklist.acceptTick(task.key);
  log.record({ type: 'task.completed', task: task.key, commit });
  return { outcome: 'completed', tree };
}

export const trailerOf = ({ started }: RunState, { folder }: TaskRecord): string =>
  `Agy-Runner-Task: ${started?.runId}/${posix.basename(folder)}`;

async function commitRequest(
  services: IntegratorServices,
  task: TaskRecord,
  watch: CommitWatch,
  signal: AbortSignal,
): Promise<CommitRequest> {
  const { log, secrets } = services;
  const { state } = log;
  const findings = task.attempts.at(-1)?.evidence?.findings ?? [];
  const body = [
    ...findings.map(({ name, result, detail }) => `${name} ${result}: ${detail}`),
    ...task.flags.map(({ kind, message }) => `Flag ${kind}: ${message}`),
  ];
  if (!state.commitsOn) throw new Error('a task was to be committed before a branch was chosen');
  const files = await filesToCommit(services, task, watch.verifiedTree);
  return {
    subject: oneLine(task.text.replaceAll('**', ''), 72),
    body: secrets.mask(body.map((line) => `- ${oneLine(line, 200)}`).join('\n')),
    trailer: trailerOf(state, task),
    branch: state.commitsOn.branch,
    files,
    checklistMovesTo: archiveOf(state, task.key),
    beforeHooks: () => watch.beforeHooks(),
    confirm: () => watch.confirm(),
    notice: (message) => log.notice('warning', message),
    signal,
  };
}

/** A hook's refusal goes to the agent as a failed attempt. Any other, or one with no attempt left, halts the run. */
async function handleNoCommit(
  services: IntegratorServices,
  workspace: Workspace,
  task: TaskRecord,
  result: Exclude<CommitResult, { outcome: 'committed' }>,
): Promise<StepResult<'refused' | 'stale'>> {
  const { checklist, head, settings, resumeCommand } = services;
  const takeOffHead = async (): Promise<void> => {
    if (workspace !== head) await applyDifference(head.snapshots, await head.snapshots.take(), task.baseline.tree);
  };
  await assertOnChosenBranch(services);
  if (result.outcome === 'givenUp') {
    await takeOffHead();
    return { outcome: 'stale', tree: null };
  }
  const attempt = currentAttempt(task);
  const output = tailOf(result.message, settings.build.maxCapturedOutputChars);
  if (!result.byHook || !attempt?.evidence || attempt.failure || isLastAttempt(attempt, settings)) {
    const reason = `The task is verified, but git refused its commit: ${oneLine(tailOf(output, 600), 600)}`;
    const advice = 'Nothing is lost. Put that right, then retry the commit alone:';
    throw new HaltError(haltWithCommand('CommitFailed', reason, advice, resumeCommand), task.key);
  }
  // The tick is taken back before the failure is logged. After a crash in between, the commit is simply tried again.
  checklist.untick(task.key);
  await takeOffHead();
  const failure: Failure = { kind: 'CommitFailed', message: 'a git hook refused the commit', output };
  failAttempt(services, task, failure, verdictOf(attempt.evidence, failed('Commit', failure)).evidence);
  return { outcome: 'refused', tree: null };
}
