import { quote } from '../checklist/edits.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { allowComment, allows, type Permissions } from '../checklist/permissions.ts';
import { UserError } from '../errors.ts';
import type { BaselineSummary } from '../log/events.ts';
import {
  allRecords,
  currentAttempt,
  lastSession,
  rewrittenInTrials,
  taskOf,
  unfinishedRecord,
  unfinishedTasks,
} from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { hasAsked, stageOf } from '../log/stage.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { sandboxAdvice } from '../session/sandbox-advice.ts';
import { allEnded } from '../steps.ts';
import { type Assignment, digestOfPolicy } from '../task/assignment.ts';
import { loadBaseline, nextBaselineName, saveBaseline } from '../task/baseline-files.ts';
import type { Workspace } from '../task/ports.ts';
import { hintsFor } from '../task/prompts/from-person.ts';
import { bringBack } from '../task/set-aside.ts';
import { touchedPaths } from '../task/task-changes.ts';
import { joined, tailOf } from '../text/clean.ts';
import type { Overrides } from '../verify/changes.ts';
import { pathsOf } from '../verify/changes.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  describeResult,
  digestOfChoice,
  withoutOutput,
} from '../verify/checks.ts';
import { isAmong } from '../verify/globs.ts';
import { mayBeAboutFolders } from '../verify/meaningful.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import { filesOfChangedScripts } from '../verify/tampering/check-scripts.ts';
import { baselineOfHead } from './baseline.ts';
import { calibrate, isBaselineInDoubt } from './calibrate.ts';
import { overwriteWorktree } from './overwrite.ts';
import type { LandPorts } from './ports.ts';
import { changedSince } from './rejudge.ts';
import { installIfDue } from './set-up.ts';
import type { TrialPorts } from './trial.ts';
import { tryChecks } from './trial.ts';

/** Fixes the base that the task will be held to, and brings its workspace to that base. A task that has begun keeps its own. */
export async function openTask(ports: LandPorts, assignment: Assignment, signal: AbortSignal): Promise<void> {
  const { log, checklist } = ports;
  const { item, workspace } = assignment;
  const identity = { task: item.key, id: item.id, line: item.line, text: item.text, lane: workspace.lane };
  const hasBegun = unfinishedRecord(log.state, item.key) !== undefined;
  const reworded = hasBegun ? undefined : taskRewordedAs(log.state, checklist.read(), item);
  if (reworded) {
    const { baseline, emptyFoldersBefore: folders, key: replaces } = reworded;
    log.record({ type: 'task.opened', ...identity, baseline, folders, replaces });
  }
  if (hasBegun || reworded) await takeUpAgain(ports, assignment, signal);
  else {
    const baseline = await takeBase(ports, assignment, signal);
    const folders = mayBeAboutFolders(item) ? await workspace.snapshots.emptyFolders() : null;
    log.record({ type: 'task.opened', ...identity, baseline, folders });
  }
  if (workspace.side) await installIfDue(ports, { workspace, task: taskOf(log.state, item.key) }, signal);
}

async function takeBase(
  ports: LandPorts,
  { item, policy, workspace }: Assignment,
  signal: AbortSignal,
): Promise<BaselineSummary> {
  const { side } = workspace;
  const summary = await baselineToStartFrom(
    ports,
    { item, permissions: policy.permissions, isForSideLane: side !== null },
    signal,
  );
  if (side) await allEnded<unknown>([clearLane(ports.log, workspace, summary.tree), side.followBranch()]);
  return summary;
}

/** The lane may hold the work of a task that was closed by hand, or a person's mends to one that was rolled back. */
async function clearLane(log: RunLog, workspace: Workspace, to: string): Promise<void> {
  const { snapshots, lane } = workspace;
  const { laneBases, checkOutput, rewrittenByChecks } = log.state;
  const from = await snapshots.take();
  const changed = pathsOf(await snapshots.changes(laneBases.get(lane) ?? to, from));
  // A new lane differs from the head in what the checks have written there.
  const isNew = changed.length > 0 && !allRecords(log.state).some((task) => task.lane === lane);
  const isOfChecks = (path: string): boolean => isAmong(path, checkOutput) || rewrittenByChecks.has(path);
  await overwriteWorktree(
    log,
    workspace,
    { from, to },
    changed.filter((path) => !(isNew && isOfChecks(path))),
  );
}

/** Throws if the checks could not tell whether this task's work is good. */
export async function baselineToStartFrom(
  ports: LandPorts,
  { item, permissions, isForSideLane }: { item: ChecklistItem; permissions: Permissions; isForSideLane: boolean },
  signal: AbortSignal,
): Promise<BaselineSummary> {
  // Other work may well not build without what was taken out.
  const mayStartBroken =
    allows(permissions, 'broken-start') || Boolean(ports.log.state.reopened.get(item.key)?.wasUndone);
  const measured = await baselineOfHead(ports, { isForSideLane, isAgain: isBaselineInDoubt(ports) }, signal);
  const { summary, broken } = await calibrate(ports, measured, { mayStartBroken }, signal);
  if (broken && !mayStartBroken) throw brokenStartError(broken, item, ports.log.state);
  return summary;
}

/** If the person may have mended an update, its files are judged first. After a hint or an answer, the agent goes first. */
async function resubmitIfMended(log: RunLog, { item, workspace }: Assignment, task: TaskRecord): Promise<void> {
  const { state } = log;
  const session = lastSession(task);
  const wasAnswered = session !== undefined && hasAsked(task, session);
  const hasHint = hintsFor(state, item).some(({ isNew }) => isNew);
  if (!['working', 'retrying'].includes(stageOf(task)) || session?.seen === null || wasAnswered || hasHint) return;
  const tree = await workspace.snapshots.take();
  const isSameAs = async (earlier: string): Promise<boolean> =>
    (await changedSince(workspace.snapshots, state, task, earlier, tree)).length === 0;
  const lastStep = task.history.at(-1);
  const isEdited = !(await isSameAs(lastStep?.by === 'checks' ? lastStep.after : task.tree));
  // What made a check fail on these very files may be in no tree, such as the checklist or a program that was missing.
  const { submission, failure } = task.attempts.findLast((attempt) => attempt.submission) ?? {};
  const haltedOnCheck = !currentAttempt(task) && (failure?.kind === 'BuildFailed' || failure?.kind === 'TestsFailed');
  if (isEdited || (haltedOnCheck && submission && (await isSameAs(submission.candidate.tree))))
    log.record({ type: 'update.resubmitted', task: task.key, tree });
}

/** While the task had no worker, the user may have changed its files, the checks, or the rules that it is judged by. */
async function takeUpAgain(ports: LandPorts, assignment: Assignment, signal: AbortSignal): Promise<void> {
  const { log } = ports;
  const { item, policy, workspace } = assignment;
  const { lane, snapshots } = workspace;
  const task = taskOf(log.state, item.key);
  if (task.setAside) {
    log.record({ type: 'task.returning', task: task.key, lane, baseline: await takeBase(ports, assignment, signal) });
    return bringBack(ports, workspace, task);
  }
  // An update's baseline is of two trees, and not of the one that it began from.
  if (task.update) await resubmitIfMended(log, assignment, task);
  else await remeasureIfChecksChanged(ports, workspace, task, signal);
  const attempt = currentAttempt(task);
  if (!attempt?.submission || attempt.failure) return;
  const changed = await changedSince(snapshots, log.state, task, task.tree, await snapshots.take());
  if (changed.length > 0 || attempt.submission.policy !== digestOfPolicy(policy))
    log.record({ type: 'task.unverified', task: task.key });
}

/** The unfinished task of which `item` is a rewording. */
export const taskRewordedAs = (state: RunState, { byKey }: Checklist, item: ChecklistItem): TaskRecord | undefined =>
  unfinishedTasks(state).find(({ key, successor }) => successor === item.key && !byKey.has(key));

function brokenStartError(broken: CheckResult, item: ChecklistItem, state: RunState): UserError {
  const namesNoTests = broken.stage === 'test' && broken.tests === null;
  const failure = `${broken.name} ${describeResult(broken)}${namesNoTests ? ' and names no tests' : ''}`;
  const paragraphs = [
    `No task could pass, because the checks fail before any work is done: ${failure}.`,
    tailOf(broken.output, 2000).trimEnd(),
    `${sandboxAdvice(state, broken.output)}Mend that first, or name another command with --test. If ${quote(item)} is meant to mend it, add ` +
      `${allowComment('broken-start')} to line ${item.line}.`,
  ];
  return new UserError(joined(paragraphs));
}

/**
 * If the user has changed the checks while a task was unfinished, the new ones are run on a copy of the tree that it
 * began from. Otherwise the task would be blamed for tests that they do not run.
 */
async function remeasureIfChecksChanged(
  ports: TrialPorts,
  workspace: Workspace,
  task: TaskRecord,
  signal: AbortSignal,
): Promise<void> {
  const { log, files, settings } = ports;
  const old = loadBaseline(ports, task.baseline);
  const detected = workspace.checks.detect();
  const usersScripts = await scriptsChangedByUser(workspace, task, old, detected);
  const chosenBy = digestOfChoice(settings);
  if (old.chosenBy === chosenBy && Object.keys(usersScripts).length === 0) return;

  log.notice('info', 'The checks have changed, so they are run on the files as they were before this task.');
  const { snapshots } = workspace;
  const tree = await snapshots.editTree(task.baseline.tree, usersScripts);
  const checks = await workspace.checks.inCopy(tree, async (root) => workspace.checks.detect(root));
  const name = nextBaselineName(log.state);
  const copy = { description: 'with the files as they were before the task', watchedTree: await snapshots.take() };
  const outputFile = `${name}.log`;
  const plan = { purpose: 'baseline', task: null, tree, workspace, copy, previous: null, outputFile, signal };
  const { baseline } = (await tryChecks(ports, plan, (runner) => measureBaseline(checks, old, runner))).judged;
  const results = baseline.results.map(withoutOutput);
  const summary = saveBaseline(files, `${name}.json`, task.baseline.tree, { ...baseline, results, chosenBy });
  log.record({ type: 'task.remeasured', task: task.key, baseline: summary });
}

/** The files that hold a changed script of a check, and that no session of the task has touched, as they are now. */
async function scriptsChangedByUser(
  { snapshots }: Workspace,
  task: TaskRecord,
  old: Baseline,
  detected: Check[],
): Promise<Overrides> {
  const holders = filesOfChangedScripts(old.checks, detected);
  if (holders.length === 0) return {};
  const touched = await touchedPaths(snapshots, task);
  for (const path of rewrittenInTrials(task)) touched.add(path);
  const changes = await snapshots.changes(task.baseline.tree, await snapshots.take());
  const usersChanges = changes.filter(({ path }) => holders.includes(path) && !touched.has(path));
  return Object.fromEntries(usersChanges.map(({ path, after }) => [path, after === null ? null : { blob: after }]));
}
