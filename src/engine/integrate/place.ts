import { quote } from '../checklist/edits.ts';
import { UserError } from '../errors.ts';
import { type Failure, NO_EVIDENCE } from '../log/evidence.ts';
import { patchFile } from '../log/file-names.ts';
import { taskOf } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { failAttempt } from '../task/failures.ts';
import type { Snapshots, Workspace } from '../task/ports.ts';
import { attemptUnderWay } from '../task/progress.ts';
import { listSome } from '../text/format.ts';
import { pathsOf } from '../verify/changes.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { baselineOfHead } from './baseline.ts';
import type { IntegratorServices, StepResult } from './ports.ts';

/**
 * Puts a candidate on the head. If other tasks were integrated while this one was worked on, their changes are merged
 * into its workspace, and the head becomes its base. A file that both changed in the same place gets the head's text.
 */
export async function placeOnHead(
  services: IntegratorServices,
  { item, workspace }: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'placed' | 'conflict'>> {
  const { log, files, head } = services;
  if (workspace === head) return { outcome: 'placed', tree: knownTree };
  const { snapshots } = workspace;
  const task = taskOf(log.state, item.key);
  const { summary } = await baselineOfHead(services, null, signal);
  if (summary.tree === task.baseline.tree) return { outcome: 'placed', tree: knownTree };

  const conflicts = await applyDifference(snapshots, task.baseline.tree, summary.tree);
  if (conflicts.length > 0) {
    const differences = await snapshots.changes(summary.tree, await snapshots.take());
    const changes = differences.filter((change) => pathsOf([change]).some((path) => conflicts.includes(path)));
    await snapshots.undo([{ changes, listing: null }], 'integrate');
  }
  log.record({ type: 'task.rebased', task: task.key, baseline: summary });
  if (conflicts.length === 0) return { outcome: 'placed', tree: null };

  const attempt = attemptUnderWay(task);
  const failure: Failure = {
    kind: 'MergeConflict',
    message:
      `another task changed the same lines of ${listSome(conflicts)}, and its text was kept. ` +
      `This attempt's changes are saved at ${files.locate(patchFile(attempt))}`,
  };
  const { evidence } = verdictOf(attempt.evidence ?? NO_EVIDENCE, failed('Merge', failure));
  failAttempt(services, task, failure, evidence);
  return { outcome: 'conflict', tree: null };
}

/** Brings a verified task's work from its own workspace to the head. It may be done again after a crash. */
export async function advanceHead(head: Workspace, task: TaskRecord, verifiedTree: string): Promise<void> {
  const conflicts = await applyDifference(head.snapshots, task.baseline.tree, verifiedTree);
  if (conflicts.length > 0) {
    throw new UserError(`${listSome(conflicts)} changed in ${head.path} while ${quote(task)} was being checked.`);
  }
}

/** Makes in a workspace the changes that lead from one tree to another. Returns the paths where that conflicts. */
export async function applyDifference(snapshots: Snapshots, from: string, to: string): Promise<string[]> {
  // Making a change is the same as undoing its opposite.
  const changes = await snapshots.changes(to, from);
  return changes.length > 0 ? (await snapshots.undo([{ changes, listing: null }], 'integrate')).conflicts : [];
}
