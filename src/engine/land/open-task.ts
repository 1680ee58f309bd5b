import { quote } from '../checklist/edits.ts';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { allowComment, allows } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import type { BaselineSummary } from '../log/events.ts';
import { taskOf, unfinishedTasks } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { sandboxAdvice } from '../session/sandbox-advice.ts';
import type { Assignment } from '../task/assignment.ts';
import type { Workspace } from '../task/ports.ts';
import { bringBack } from '../task/set-aside.ts';
import { tailOf } from '../text/clean.ts';
import { type CheckResult, describeResult } from '../verify/checks.ts';
import { mayBeAboutFolders } from '../verify/meaningful.ts';
import { baseAndLane } from './base-of-lanes.ts';
import { baselineOfHead } from './baseline.ts';
import { installIfDue } from './install.ts';
import { moveTo } from './move-work.ts';
import type { IntegratorServices, StepResult } from './ports.ts';
import { remeasureIfChecksChanged } from './remeasure.ts';

/** Fixes the base that the task will be held to, and brings its workspace to that base. A task that has begun keeps its own. */
export async function openTask(
  services: IntegratorServices,
  { item, policy, workspace }: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'opened'>> {
  const { log, checklist } = services;
  const { lane, side } = workspace;
  const identity = { task: item.key, id: item.id, line: item.line, text: item.text, lane };
  const takeBase = async (): Promise<{ summary: BaselineSummary; tree: string | null }> => {
    const { summary, broken, laneTree } = side
      ? await baseAndLane(services, workspace, signal)
      : { ...(await baselineOfHead(services, knownTree, signal)), laneTree: null };
    // Other work may well not build without what was taken out.
    const mayStartBroken = allows(policy.permissions, 'broken-start') || log.state.reopened.get(item.key)?.wasUndone;
    if (broken && !mayStartBroken) throw brokenStartError(broken, item, services.settings);
    if (laneTree === null) return { summary, tree: summary.tree };
    const [tree] = await Promise.all([moveLane(workspace, laneTree, summary.tree), side?.followBranch()]);
    return { summary, tree };
  };
  const confirmBase = async (): Promise<StepResult<'opened'>> => {
    const task = taskOf(log.state, item.key);
    if (task.setAside) {
      log.record({ type: 'task.returning', task: task.key, lane, baseline: (await takeBase()).summary });
      await bringBack(services, workspace, task);
      if (side) await installIfDue(services, workspace, task, signal);
      return { outcome: 'opened', tree: null };
    }
    const didChecksRun = await remeasureIfChecksChanged(services, workspace, task, signal);
    const didInstall = side !== null && (await installIfDue(services, workspace, task, signal));
    return { outcome: 'opened', tree: didChecksRun || didInstall ? null : knownTree };
  };
  if (unfinishedTasks(log.state).some(({ key }) => key === item.key)) return confirmBase();
  const reworded = taskRewordedAs(log.state, checklist.read(), item);
  if (reworded) {
    const { baseline, emptyFoldersBefore: folders, key: replaces } = reworded;
    log.record({ type: 'task.opened', ...identity, baseline, folders, replaces });
    return confirmBase();
  }

  const { summary, tree } = await takeBase();
  const folders = mayBeAboutFolders(item) ? await workspace.snapshots.emptyFolders() : null;
  log.record({ type: 'task.opened', ...identity, baseline: summary, folders });
  const didInstall = side !== null && (await installIfDue(services, workspace, taskOf(log.state, item.key), signal));
  return { outcome: 'opened', tree: didInstall ? null : tree };
}

/** Returns the lane's new content, if that is known without another look. */
async function moveLane({ snapshots }: Workspace, from: string, to: string): Promise<string | null> {
  const tree = await snapshots.fastForward(from, to);
  if (tree === null) await moveTo(snapshots, to);
  return tree;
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
