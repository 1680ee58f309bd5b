import { rewrittenInTrials } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { loadBaseline, saveBaseline } from '../task/baseline-files.ts';
import type { Workspace } from '../task/ports.ts';
import { touchedPaths } from '../task/task-changes.ts';
import type { Overrides } from '../verify/changes.ts';
import { type Baseline, type Check, digestOfChoice, withoutOutput } from '../verify/checks.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import { filesOfChangedScripts } from '../verify/tampering/check-scripts.ts';
import type { LandPorts } from './ports.ts';
import { tryChecks } from './trial.ts';

/**
 * If the user has changed the checks while a task was unfinished, the new ones are run on a copy of the tree that it
 * began from. Otherwise the task would be blamed for tests that they do not run.
 */
export async function remeasureIfChecksChanged(
  ports: Pick<LandPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules'>,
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
  const name = `baselines/${log.state.baselinesTaken + 1}`;
  const copy = { description: 'with the files as they were before the task', watchedTree: await snapshots.take() };
  const plan = {
    purpose: 'baseline',
    task: null,
    tree,
    workspace,
    copy,
    previous: null,
    outputFile: `${name}.log`,
    signal,
  };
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
