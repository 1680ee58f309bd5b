import { readAndLogChecklist } from '../checklist/listing.ts';
import { needsOf } from '../checklist/needs.ts';
import { permissionsFor, whenManual } from '../checklist/permissions.ts';
import { findItem } from '../checklist/select.ts';
import { UserError } from '../errors.ts';
import { logRequirements } from '../goal/audit.ts';
import { baselineToStartFrom } from '../land/open-task.ts';
import { setUpWorktrees } from '../land/set-up.ts';
import { allRecords, kindsOf, sessionsOf, uncommittedRounds, unfinishedTasks } from '../log/queries.ts';
import { noteSpentQuota, resolveTargets } from '../session/limits.ts';
import { allTargets } from '../session/targets.ts';
import { assertOnChosenBranch, chooseBranch } from '../task/branch.ts';
import { touchedPaths } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { isOutside } from '../text/paths.ts';
import { LOCK_FILE } from '../verify/file-kinds.ts';
import { isAmong } from '../verify/globs.ts';
import { warningsOnJobs } from './parallelism.ts';
import type { RunPorts } from './ports.ts';
import { isOnlyUpdate } from './ports.ts';
import { readyTasks, tasksLeft } from './task-order.ts';

/** Finds out now, while somebody is watching, all that would stop the first session. */
export async function prepare(ports: RunPorts, signal: AbortSignal): Promise<{ scope: string | null }> {
  const { log, settings, options } = ports;
  await chooseBranch(ports);
  if (ports.repository && uncommittedRounds(log.state).length > 0)
    log.notice('warning', 'Earlier tasks of this run have no commit. "agy-runner commit" gives each its own.');
  // A checklist that is in question is read once it has been decided on.
  if (log.state.checklistQuestion && options.task === null) return { scope: null };
  const checklist = readAndLogChecklist(ports);
  for (const warning of [...checklist.warnings, ...needsOf(checklist).warnings]) log.notice('warning', warning);
  if (!isOnlyUpdate(options)) ports.approval?.assertCurrent(log.state.annotated);
  if (ports.approval?.isGenerated) logRequirements(ports, checklist);
  const scope = options.task === null ? null : findItem(checklist, options.task).key;
  const left = tasksLeft(log.state, checklist, scope);
  if (left.length > 0 && !ports.repository && allRecords(log.state).some(({ commit }) => commit !== null))
    log.notice('warning', 'Earlier tasks of this run were committed. Without --commit, the rest are not.');
  const hasUpdate = isOnlyUpdate(options) || unfinishedTasks(log.state).some(({ update }) => update);
  if (left.length === 0 && log.state.tasksOpened > 0 && !hasUpdate) log.notice('info', 'No task is left to do.');
  for (const warning of warningsOnJobs(settings.jobs, checklist)) log.notice('warning', warning);
  const [next] = readyTasks(log.state, checklist, scope);
  const isBlocked = next?.status === 'failed' && !settings.retryFailedTasks && options.accept !== next.key;
  const haltsAtOnce = !settings.keepGoing && (isBlocked || (next && whenManual(next, kindsOf(log.state, next.key))));
  if (isOnlyUpdate(options)) return { scope };
  if ((!next || haltsAtOnce) && log.state.reopenings.length === 0) return { scope };

  ports.checklist.file.assertWritable();
  await assertCommittable(ports);
  const targets = await resolveTargets(ports, allTargets(left, settings), signal);
  if (settings.modelConfig.fallbackModels.length > 0) await noteSpentQuota(ports, targets, signal);
  if (!settings.build.enabled) log.notice('warning', 'Build validation is off: no build or tests will run.');
  await setUpWorktrees(ports, ports.lanes, signal);
  // A start that is refused must not have cost a session.
  if (options.classifyFirst && next && log.state.tasks.size === 0) {
    const permissions = permissionsFor(next, ports.rules.allow, settings.checklist.inferPermissions ? [] : null);
    await baselineToStartFrom(ports, { item: next, permissions, isForSideLane: false }, signal);
  }
  return { scope };
}

async function assertCommittable(ports: Pick<RunPorts, 'log' | 'rules' | 'head' | 'repository'>): Promise<void> {
  const { repository, head, rules } = ports;
  const { state } = ports.log;
  if (!repository) return;
  await repository.assertCanCommit();
  await assertOnChosenBranch(ports);
  if (rules.allowDirty || state.started?.worktree) return;
  let dirty = (await repository.dirtyPaths()).filter(
    (path) => !isOutside(path) && !isAmong(path, state.checkOutput) && !rules.isOtherPlan(path),
  );
  const leftByChecks = new Set(await head.checks.leftBehind(dirty));
  dirty = dirty.filter((path) => !leftByChecks.has(path));
  for (const task of allRecords(state).reverse()) {
    if (dirty.length === 0) break;
    const touched = await touchedPaths(head.snapshots, task);
    for (const { seen } of sessionsOf(task)) for (const { path } of seen?.formerlyIgnored ?? []) touched.add(path);
    dirty = dirty.filter((path) => !touched.has(path));
  }
  // An install that the runner ran may have written the lock file.
  if (state.baseline) dirty = dirty.filter((path) => !LOCK_FILE.test(path));
  // The remedy for a halt may be a setting.
  if (state.tasks.size > 0) dirty = dirty.filter((path) => path !== rules.settingsFile);
  if (dirty.length === 0) return;
  throw new UserError(
    `--commit needs a clean working tree, and these have uncommitted changes: ${listSome(dirty, 20)}. ` +
      'Commit them, or pass --allow-dirty to keep them out of the commits.',
  );
}
