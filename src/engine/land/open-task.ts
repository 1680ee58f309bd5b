import { quote } from '../checklist/edits.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { allowComment, allows } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import type { BaselineSummary } from '../log/events.ts';
import { currentAttempt, taskOf, unfinishedRecord, unfinishedTasks } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { sandboxAdvice } from '../session/sandbox-advice.ts';
import type { Assignment } from '../task/assignment.ts';
import { digestOfPolicy } from '../task/assignment.ts';
import { bringBack } from '../task/set-aside.ts';
import { tailOf } from '../text/clean.ts';
import { type CheckResult, describeResult } from '../verify/checks.ts';
import { mayBeAboutFolders } from '../verify/meaningful.ts';
import { baselineOfHead } from './baseline.ts';
import type { LandPorts } from './ports.ts';
import { changedSince } from './rejudge.ts';
import { remeasureIfChecksChanged } from './remeasure.ts';
import { installIfDue } from './trial.ts';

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
  if (workspace.side) await installIfDue(ports, workspace, taskOf(log.state, item.key), signal);
}

async function takeBase(
  ports: LandPorts,
  { item, policy, workspace }: Assignment,
  signal: AbortSignal,
): Promise<BaselineSummary> {
  const { snapshots, side } = workspace;
  const { summary, broken } = await baselineOfHead(ports, { isForSideLane: side !== null }, signal);
  // Other work may well not build without what was taken out.
  const mayStartBroken =
    allows(policy.permissions, 'broken-start') || ports.log.state.reopened.get(item.key)?.wasUndone;
  if (broken && !mayStartBroken) throw brokenStartError(broken, item, ports.settings);
  if (side) await Promise.all([snapshots.checkOut(await snapshots.take(), summary.tree), side.followBranch()]);
  return summary;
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
  await remeasureIfChecksChanged(ports, workspace, task, signal);
  const attempt = currentAttempt(task);
  if (!attempt?.submission || attempt.failure) return;
  const changed = await changedSince(snapshots, log.state, task, task.tree, await snapshots.take());
  if (changed.length > 0 || attempt.submission.policy !== digestOfPolicy(policy))
    log.record({ type: 'task.unverified', task: task.key });
}

/** The unfinished task of which `item` is a rewording. */
export const taskRewordedAs = (state: RunState, { byKey }: Checklist, item: ChecklistItem): TaskRecord | undefined =>
  unfinishedTasks(state).find(({ key, successor }) => successor === item.key && !byKey.has(key));

function brokenStartError(broken: CheckResult, item: ChecklistItem, settings: Settings): UserError {
  const namesNoTests = broken.stage === 'test' && broken.tests === null;
  const failure = `${broken.name} ${describeResult(broken)}${namesNoTests ? ' and names no tests' : ''}`;
  const paragraphs = [
    `No task could pass, because the checks fail before any work is done: ${failure}.`,
    tailOf(broken.output, 2000).trimEnd(),
    `${sandboxAdvice(settings, broken.output)}Mend that first, or name another command with --test. If ${quote(item)} is meant to mend it, add ` +
      `${allowComment('broken-start')} to line ${item.line}.`,
  ];
  return new UserError(paragraphs.join('\n\n'));
}
