import type { TaskRecord } from '../log/state.ts';
import { loadBaseline, saveBaseline } from '../task/baseline-files.ts';
import type { Workspace } from '../task/ports.ts';
import { touchedPaths } from '../task/task-changes.ts';
import type { Overrides } from '../verify/changes.ts';
import { type Baseline, type Check, digestOfChoice, withoutOutput } from '../verify/checks.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import { filesOfChangedScripts } from '../verify/tampering/check-scripts.ts';
import { WorkspaceCheckRunner } from './check-runner.ts';
import type { IntegratorServices } from './ports.ts';

/**
 * If the user has changed the checks while a task was unfinished, the new ones are run on a copy of the tree that it
 * began from. Otherwise the task would be blamed for tests that they do not run. Returns whether they were.
 */
export async function remeasureIfChecksChanged(
  services: IntegratorServices,
  workspace: Workspace,
  task: TaskRecord,
  signal: AbortSignal,
): Promise<boolean> {
  const { log, files, settings } = services;
  const old = loadBaseline(services, task.baseline);
  const detected = workspace.checks.detect();
  const usersScripts = await scriptsChangedByUser(workspace, task, old, detected);
  const chosenBy = digestOfChoice(settings);
  if (old.chosenBy === chosenBy && Object.keys(usersScripts).length === 0) return false;

  log.notice('info', 'The checks have changed, so they are run on the files as they were before this task.');
  const { tree } = task.baseline;
  const checks = await workspace.checks.inCopy(tree, usersScripts, async (root) => workspace.checks.detect(root));
  const name = `baselines/${log.state.baselinesTaken + 1}`;
  const options = { task: null, previous: null, outputFile: `${name}.log`, signal };
  const runner = new WorkspaceCheckRunner(services, workspace, await workspace.snapshots.take(), options);
  const onBase = (list: Check[], overrides: Overrides = {}) =>
    runner.runInCopy(
      {
        purpose: 'baseline',
        description: 'with the files as they were before the task',
        overrides: { ...usersScripts, ...overrides },
      },
      list,
      tree,
    );
  const { baseline } = await measureBaseline(checks, old, {
    run: onBase,
    runInCopy: ({ overrides }, list) => onBase(list, overrides),
  });
  await runner.collect();
  const results = baseline.results.map(withoutOutput);
  const summary = saveBaseline(files, `${name}.json`, tree, { ...baseline, results, chosenBy });
  log.record({ type: 'task.remeasured', task: task.key, baseline: summary });
  return true;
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
  for (const { rewritten } of task.checkRuns) for (const path of rewritten) touched.add(path);
  const changes = await snapshots.changes(task.baseline.tree, await snapshots.take());
  const usersChanges = changes.filter(({ path }) => holders.includes(path) && !touched.has(path));
  return Object.fromEntries(usersChanges.map(({ path, after }) => [path, after === null ? null : { blob: after }]));
}
