import { haltToResume } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Snapshots } from '../task/ports.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { afterChange } from '../verify/by-products.ts';
import type { LandPorts } from './ports.ts';

// A verdict is about a tree. If the workspace comes to hold another, the work is judged again.

/** The files in which two trees of the task's workspace differ, other than the checks' output and known stamps. */
export async function changedSince(
  snapshots: Snapshots,
  state: RunState,
  task: TaskRecord,
  earlier: string,
  tree: string,
): Promise<string[]> {
  const stamps = new Set(task.attempts.at(-1)?.stamps);
  return (await sourceChangedSince(snapshots, state, earlier, tree)).filter((path) => !stamps.has(path));
}

/** The same, but files that change whenever the work is judged become stamps. */
export async function changedSinceJudged(
  log: RunLog,
  snapshots: Snapshots,
  task: TaskRecord,
  judged: string,
  tree: string,
): Promise<string[]> {
  const changed = await changedSince(snapshots, log.state, task, judged, tree);
  if (changed.length === 0 || afterChange(changed, task.attempts.at(-1)?.rejudgedFor ?? []) !== 'stamp') return changed;
  log.record({ type: 'task.stamped', task: task.key, paths: changed });
  return [];
}

/** Has the work inspected again if any file has `changed`, and says whether. The run halts if other files change every time. */
export function sendBack(
  { log, checklist }: Pick<LandPorts, 'log' | 'checklist'>,
  task: TaskRecord,
  changed: string[],
): boolean {
  if (changed.length === 0) return false;
  const next = afterChange(changed, task.attempts.at(-1)?.rejudgedFor ?? []);
  // The tick is taken back before that is logged. A crash in between leaves a verified task, which recovery checks.
  if (task.state === 'verified') checklist.untick(task.key);
  log.record({ type: 'task.unverified', task: task.key, changed });
  if (next !== 'halt') return true;
  const reason = `Other files changed each time that the work was judged, last ${listSome(changed)}.`;
  const advice = 'Stop what writes them, or list them in .gitignore or workspace.excludePatterns. Then run:';
  throw haltToResume(log.state, 'FilesKeepChanging', reason, advice, task.key);
}
