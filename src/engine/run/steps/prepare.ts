import { findBox } from '../../checklist/select.ts';
import { UserError } from '../../errors.ts';
import { listSome } from '../../text/format.ts';
import { isAmong, LOCK_FILE } from '../../verify/paths.ts';
import type { Run } from '../context.ts';
import { allRecords } from '../state.ts';
import { allTargets } from '../targets.ts';
import { touchedPaths } from '../work.ts';
import { noteSpentQuota } from './ready.ts';
import { readChecklist, tasksLeft } from './select.ts';

/** Finds out now, while somebody is watching, all that would stop the first session. */
export async function prepare(run: Run, signal: AbortSignal): Promise<'prepared'> {
  const { options, ports, settings } = run;
  // A checklist in question is read once it has been decided on.
  if (run.state.question && options.task === null) return 'prepared';
  const checklist = readChecklist(run);
  for (const warning of checklist.warnings) run.notice('warning', warning);
  if (options.task !== null) run.scope = findBox(checklist, options.task).key;
  const left = tasksLeft(run, checklist);
  const [next] = left;
  const blocked = next?.status === 'failed' && !settings.retryFailedTasks && options.accept !== next.key;
  if (!next || blocked || next.options.manual) return 'prepared';

  ports.checklist.assertWritable();
  await assertCommittable(run);
  const targets = [];
  for (const target of allTargets(left, settings)) targets.push(await ports.agents.resolve(target, signal));
  if (settings.modelConfig.fallbackModels.length > 0) await noteSpentQuota(run, targets, signal);
  if (!settings.build.enabled) run.notice('warning', 'Build validation is off: no build or tests will run.');
  return 'prepared';
}

async function assertCommittable({ ports, options, state }: Run): Promise<void> {
  if (!ports.repository) return;
  await ports.repository.assertCanCommit();
  if (options.allowDirty || options.worktree) return;
  let dirty = (await ports.repository.dirtyPaths()).filter((path) => !isAmong(path, state.checkFiles));
  for (const task of allRecords(state).reverse()) {
    if (dirty.length === 0) break;
    const own = await touchedPaths(ports.snapshots, task);
    dirty = dirty.filter((path) => !own.has(path));
  }
  // An install that the runner ran may have written the lock file.
  if (state.baseline) dirty = dirty.filter((path) => !LOCK_FILE.test(path));
  if (dirty.length === 0) return;
  throw new UserError(
    `--commit needs a clean working tree, and these have uncommitted changes: ${listSome(dirty, 20)}. ` +
      'Commit them, or pass --allow-dirty to keep them out of the commits.',
  );
}
