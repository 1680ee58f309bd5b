import { withMarks } from '../checklist/marks.ts';
import type { Failure } from '../log/evidence.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { activeTasks, currentAttempt, HEAD_LANE, taskOf, unfinishedTasks } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { archiveOf } from '../task/archive.ts';
import type { Assignment } from '../task/assignment.ts';
import { assertOnChosenBranch } from '../task/branch.ts';
import { failAttempt } from '../task/failures.ts';
import type { Workspace } from '../task/ports.ts';
import { isLastAttempt } from '../task/progress.ts';
import { oneLine, tailOf } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { filesToCommit } from './commit-files.ts';
import { commitMessages, trailerOf } from './commit-message.ts';
import { CommitWatch } from './commit-watch.ts';
import { installIfDue } from './install.ts';
import { advanceHead, takeOffHead } from './move-head.ts';
import { applyDifference } from './move-work.ts';
import type { CommitRequest, CommitResult, IntegratorServices, RefusedPart, StepResult } from './ports.ts';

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
  await advanceHead(services, task);
  if (workspace !== head) await installIfDue(services, head, task, signal);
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
    const headTree = await watch.treeAfterCommit();
    tree = workspace === head ? headTree : null;
  }
  // While other lanes are at work, a tick that is not in the accepted copy would be taken for an agent's.
  if (activeTasks(log.state).length > 1) checklist.acceptTick(task.key);
  log.record({ type: 'task.completed', task: task.key, commit });
  return { outcome: 'completed', tree };
}

async function commitRequest(
  services: IntegratorServices,
  task: TaskRecord,
  watch: CommitWatch,
  signal: AbortSignal,
): Promise<CommitRequest> {
  const { log, secrets, settings } = services;
  const { state } = log;
  if (!state.commitsOn) throw new Error('a task was to be committed before a branch was chosen');
  const files = await filesToCommit(services, task, watch.verifiedTree);
  return {
    messages: commitMessages(state, task, settings).map(secrets.mask),
    trailer: trailerOf(state, task),
    branch: state.commitsOn.branch,
    files,
    checklistText: withoutOtherLanes(services, task),
    checklistMovesTo: archiveOf(state, task.key),
    documents: services.planDocuments,
    skipsPreCommit: settings.git.skipPreCommitWhileRed && redOnPurpose(task).length > 0,
    beforeHooks: () => watch.beforeHooks(),
    confirm: () => watch.confirm(),
    notice: (message) => log.notice('warning', message),
    signal,
  };
}

/** The tasks that are in progress in other lanes have no work in this commit, so it shows them as open. */
function withoutOtherLanes({ log, checklist }: IntegratorServices, task: TaskRecord): string | null {
  if (task.lane === HEAD_LANE) return null;
  const current = checklist.read();
  const others = unfinishedTasks(log.state).flatMap(({ key }) => current.byKey.get(key) ?? []);
  const marks = others.filter(({ status }) => status === 'running').map((item) => ({ item, mark: ' ' }));
  return marks.length > 0 ? withMarks(current, marks) : null;
}

const redOnPurpose = ({ attempts }: TaskRecord): string[] => attempts.at(-1)?.checked?.baseline.expectedFailures ?? [];

/** A hook's refusal of the files goes to the agent as a failed attempt. What no attempt could mend halts the run. */
async function handleNoCommit(
  services: IntegratorServices,
  workspace: Workspace,
  task: TaskRecord,
  result: Exclude<CommitResult, { outcome: 'committed' }>,
): Promise<StepResult<'refused' | 'stale'>> {
  const { checklist, head, settings } = services;
  await assertOnChosenBranch(services);
  if (result.outcome === 'givenUp') {
    // What a hook has changed on the head is judged with the task.
    if (task.treeForHead !== null)
      await applyDifference(workspace.snapshots, task.treeForHead, await head.snapshots.take());
    await takeOffHead(services, task);
    return { outcome: 'stale', tree: null };
  }
  const attempt = currentAttempt(task);
  const output = tailOf(result.message, settings.build.maxCapturedOutputChars);
  const mayAgentMendIt = result.refused === 'files' && redOnPurpose(task).length === 0;
  if (!mayAgentMendIt || !attempt?.evidence || attempt.failure || isLastAttempt(attempt, settings))
    throw refusalHalt(services, task, result.refused, oneLine(tailOf(output, 600), 600));
  // The tick is taken back before the failure is logged. After a crash in between, the commit is simply tried again.
  checklist.untick(task.key);
  const failure: Failure = { kind: 'CommitFailed', message: 'a git hook refused the commit', output };
  failAttempt(services, task, failure, verdictOf(attempt.evidence, failed('Commit', failure)).evidence);
  await takeOffHead(services, task);
  return { outcome: 'refused', tree: null };
}

function refusalHalt(
  { log, resumeCommand }: IntegratorServices,
  task: TaskRecord,
  refused: RefusedPart,
  output: string,
): HaltError {
  const halt = (what: string, remedy: string): HaltError => {
    const reason = `The task is verified, but ${what}: ${output}`;
    const advice = `Nothing is lost. ${remedy}, then retry the commit alone:`;
    return new HaltError(haltWithCommand('CommitFailed', reason, advice, resumeCommand), task.key);
  };
  if (refused === 'message') {
    const remedy = 'Set git.commitMessage to a template that the hook accepts, such as "chore: {task}"';
    return halt('a git hook refused its commit message', remedy);
  }
  const red = redOnPurpose(task);
  if (refused !== 'files' || red.length === 0) return halt('git refused its commit', 'Put that right');
  const otherwise = log.state.started?.worktree ? '' : ' (or go on with --no-commit)';
  return halt(
    `the pre-commit hook refused it while tests are red on purpose (${listSome(red, 3)})`,
    `To leave that hook out until they pass, set git.skipPreCommitWhileRed: true${otherwise}`,
  );
}
