import { posix } from 'node:path';
import { quote } from '../checklist/edits.ts';
import { withMarks } from '../checklist/marks.ts';
import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import type { Failure } from '../log/evidence.ts';
import type { HaltError } from '../log/halt.ts';
import {
  activeTasks,
  currentAttempt,
  HEAD_LANE,
  haltToResume,
  lastTreeOf,
  sessionsOf,
  unfinishedTasks,
  workOf,
} from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { archiveOf } from '../task/archive.ts';
import { assertOnChosenBranch } from '../task/branch.ts';
import { assertDiskIsNotFull, failAttempt, isLastAttempt } from '../task/failures.ts';
import type { Snapshots, Workspace } from '../task/ports.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { endInOneLine, tailOf } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { isAmong } from '../verify/globs.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { noteCollision } from './blame.ts';
import { filesToCommit } from './commit-files.ts';
import { commitMessages, trailerOf } from './commit-message.ts';
import { overwriteWorktree } from './overwrite.ts';
import type { CommitRequest, CommitResult, LandPorts, RefusedPart, Repository } from './ports.ts';
import { changedSinceJudged, sendBack } from './rejudge.ts';
import { installIfDue } from './set-up.ts';
import { runTrial } from './trial.ts';

/**
 * Ticks the box and commits, unless a hook refuses or files change meanwhile. Each part may be done again after a crash,
 * and has its effect once.
 */
export async function tickAndCommit(
  ports: LandPorts,
  workspace: Workspace,
  task: TaskRecord,
  signal: AbortSignal,
): Promise<void> {
  const { log, checklist, head, repository } = ports;
  await putOnHead(ports, task);
  if (workspace.side) await installIfDue(ports, { workspace: head, task }, signal);
  checklist.tick(task.key);
  const ticked = checklist.read().source;

  let changed: string[] = [];
  const confirm = async (): Promise<boolean> => {
    // What the operator has accepted is committed as it was then, and there is no verdict to make again.
    if (task.verifiedBy)
      changed = await changedSinceJudged(log, head.snapshots, task, lastTreeOf(task), await head.snapshots.take());
    return changed.length === 0;
  };
  const result = repository && (await commitPastOtherLanes(ports, repository, task, confirm, signal));
  if (result) checklist.undoRespacing(ticked);
  if (result && result.outcome !== 'committed') {
    // A hook that was stopped has refused nothing.
    signal.throwIfAborted();
    await assertOnChosenBranch(ports);
    if (result.outcome === 'refused') assertDiskIsNotFull(head, result.message);
    if (result.outcome === 'refused') return failOnRefusal(ports, task, result);
    await carryToLane(head, workspace, task);
    await takeOffHead(ports, task, workspace);
    sendBack(ports, task, changed);
    return;
  }
  // While other lanes are at work, a tick that is not in the accepted copy would be taken for an agent's.
  if (activeTasks(log.state).length > 1) checklist.acceptTick(task.key);
  log.record({ type: 'task.completed', task: task.key, commit: result?.commit ?? null });
}

/** Hooks often run the tests, so one that refuses beside other lanes' checks is asked again alone. */
async function commitPastOtherLanes(
  ports: LandPorts,
  repository: Repository,
  task: TaskRecord,
  confirm: CommitRequest['confirm'],
  signal: AbortSignal,
): Promise<CommitResult> {
  const { log, head, slots } = ports;
  const request = { ...(await commitRequest(ports, task, signal)), confirm };
  const runHooks: CommitRequest['tryHooks'] = async (run) => {
    const plan = { purpose: 'hooks', task, tree: await head.snapshots.take(), workspace: head };
    await runTrial(ports, plan, async () => ({ judged: null, isGreen: await run(), hasRun: true }));
  };
  let hasOverlapped = false;
  const first = await repository.commit({
    ...request,
    tryHooks: (run) =>
      slots.share(signal, async (wasAlone) => {
        await runHooks(run);
        hasOverlapped ||= !wasAlone();
      }),
  });
  if (first.outcome !== 'refused' || !hasOverlapped) return first;
  const second = await repository.commit({ ...request, tryHooks: (run) => slots.alone(signal, () => runHooks(run)) });
  if (second.outcome === 'committed') noteCollision(log);
  return second;
}

/** A side lane's verified work goes onto the head for its commit. */
async function putOnHead({ log, head }: Pick<LandPorts, 'log' | 'head'>, task: TaskRecord): Promise<void> {
  if (task.lane === HEAD_LANE) return;
  const held = await head.snapshots.take();
  const { tree, conflicts } = await head.snapshots.mergeTrees(task.baseline.tree, workOf(task), held);
  const stamps = task.attempts.at(-1)?.stamps ?? [];
  const inSource = conflicts.filter((path) => !isAmong(path, log.state.checkOutput) && !stamps.includes(path));
  if (inSource.length > 0) {
    const remedy = `Take that edit back, or drop the task's work with "agy-runner rollback --task ${task.id}".`;
    const problem = `${listSome(inSource)} changed in ${head.path} while ${quote(task)} was being checked.`;
    throw new UserError(`${problem} ${remedy}`);
  }
  await head.snapshots.checkOut(held, tree);
}

/** Call it before logging that a task is no longer verified, so that only a verified task's work is ever on the head. `lane` is given if the head's changes have been carried there. */
export async function takeOffHead(
  { log, head }: Pick<LandPorts, 'log' | 'head'>,
  task: TaskRecord,
  lane?: Workspace,
): Promise<void> {
  const { snapshots } = head;
  if (task.lane === HEAD_LANE || task.state !== 'verified') return;
  const held = await snapshots.take();
  const base = task.baseline.tree;
  // A task that was accepted as it stood has a base that the head may have left behind.
  const to = task.verifiedBy ? base : (await snapshots.mergeTrees(workOf(task), held, base)).tree;
  const elsewhere = lane ? await lane.snapshots.take() : workOf(task);
  await overwriteWorktree(
    log,
    head,
    { from: held, to },
    await sourceChangedSince(snapshots, log.state, elsewhere, held),
  );
}

/** What a hook has changed on the head is judged with the task. */
async function carryToLane(head: Workspace, { side, snapshots }: Workspace, task: TaskRecord): Promise<void> {
  if (!side) return;
  const held = await snapshots.take();
  await snapshots.checkOut(held, (await snapshots.mergeTrees(workOf(task), held, await head.snapshots.take())).tree);
}

async function commitRequest(
  ports: LandPorts,
  task: TaskRecord,
  signal: AbortSignal,
): Promise<Omit<CommitRequest, 'confirm' | 'tryHooks'>> {
  const { log, secrets, settings, rules, head } = ports;
  const { state } = log;
  if (!state.commitsOn) throw new Error('a task was to be committed before a branch was chosen');
  return {
    messages: commitMessages(state, task, settings).map(secrets.mask),
    trailer: trailerOf(state, task),
    branch: state.commitsOn.branch,
    merges: task.update ? { commit: task.update.commit, tree: task.update.merged } : undefined,
    files: await filesToCommit(ports, task, lastTreeOf(task)),
    othersIgnoreRules: await ignoreRulesSinceStart(head.snapshots, task),
    checklistText: withoutOtherLanes(ports, task),
    checklistMovesTo: archiveOf(state, task.key),
    documents: rules.planDocuments,
    skipsPreCommit: skipsPreCommit(task, settings),
    notice: (message) => log.notice('warning', message),
    signal,
  };
}

/** The lines that other tasks have added to a `.gitignore` since this one began. */
async function ignoreRulesSinceStart(snapshots: Snapshots, task: TaskRecord): Promise<string[]> {
  const start = sessionsOf(task)[0]?.tree;
  const hasMoved = task.history.some(({ by }) => by === 'rebase' || by === 'return');
  if (start === undefined || !hasMoved) return [];
  const changes = (await snapshots.changes(start, task.baseline.tree)).filter(
    ({ path }) => posix.basename(path) === '.gitignore',
  );
  const texts = snapshots.texts(changes);
  const linesOf = (text: string | null): string[] => (text ?? '').split('\n').map((line) => line.trim());
  const rules: string[] = [];
  for (const change of changes) {
    const { before, after } = await texts(change);
    const old = new Set(linesOf(before));
    rules.push(...linesOf(after).filter((line) => !old.has(line)));
  }
  return rules;
}

/** The tasks that are in progress in other lanes have no work in this commit, so it shows them as open. */
function withoutOtherLanes({ log, checklist }: Pick<LandPorts, 'log' | 'checklist'>, task: TaskRecord): string | null {
  if (task.lane === HEAD_LANE) return null;
  const current = checklist.read();
  const others = unfinishedTasks(log.state).flatMap(({ key }) => current.byKey.get(key) ?? []);
  const marks = others.filter(({ status }) => status === 'running').map((item) => ({ item, mark: ' ' }));
  return marks.length > 0 ? withMarks(current, marks) : null;
}

const expectedFailuresOf = ({ verifiedBy }: TaskRecord): string[] => verifiedBy?.baseline.expectedFailures ?? [];

export const skipsPreCommit = (task: TaskRecord, { git }: Settings): boolean =>
  git.skipPreCommitWhileRed && expectedFailuresOf(task).length > 0;

/** A hook's refusal of the files goes to the agent as a failed attempt. What no attempt could mend halts the run. */
async function failOnRefusal(
  ports: Pick<LandPorts, 'log' | 'clock' | 'settings' | 'checklist' | 'head'>,
  task: TaskRecord,
  { message, refused }: Extract<CommitResult, { outcome: 'refused' }>,
): Promise<void> {
  const { log, checklist, settings } = ports;
  const attempt = currentAttempt(task);
  const output = tailOf(message, settings.build.maxCapturedOutputChars);
  const mayAgentMendIt = refused === 'files' && expectedFailuresOf(task).length === 0;
  if (!mayAgentMendIt || !attempt?.evidence || attempt.failure || isLastAttempt(attempt, settings))
    throw refusalHalt(log.state, task, refused, endInOneLine(output));

  // The failure is logged last. After a crash before that, the commit is simply tried again.
  await takeOffHead(ports, task);
  checklist.untick(task.key);
  const failure: Failure = { kind: 'CommitFailed', message: 'a git hook refused the commit', output };
  failAttempt(ports, task, failure, verdictOf(attempt.evidence, failed('Commit', failure)).evidence);
}

function refusalHalt(state: RunState, task: TaskRecord, refused: RefusedPart, output: string): HaltError {
  const halt = (what: string, remedy: string): HaltError => {
    const reason = `The task is verified, but ${what}: ${output}`;
    const advice = `Nothing is lost. ${remedy}, then retry the commit alone:`;
    return haltToResume(state, 'CommitFailed', reason, advice, task.key);
  };
  if (refused === 'message') {
    const remedy = 'Set git.commitMessage to a template that the hook accepts, such as "chore: {task}"';
    return halt('a git hook refused its commit message', remedy);
  }
  const red = expectedFailuresOf(task);
  if (refused !== 'files' || red.length === 0) return halt('git refused its commit', 'Put that right');
  const otherwise = state.started?.worktree ? '' : ' (or go on with --no-commit)';
  const remedy = `To leave that hook out until they pass, set git.skipPreCommitWhileRed: true${otherwise}`;
  return halt(`the pre-commit hook refused it while tests are red on purpose (${listSome(red, 3)})`, remedy);
}
