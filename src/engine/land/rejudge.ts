import { HaltError, haltWithCommand } from '../log/halt.ts';
import type { TaskRecord } from '../log/state.ts';
import type { TaskServices } from '../task/assignment.ts';
import type { Snapshots } from '../task/ports.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { afterChange } from '../verify/by-products.ts';

/**
 * Whether a verdict on the tree `judged` still stands now that the workspace holds `tree`. If it does not, that is
 * logged, and the work is to be judged again. The run halts if other files change every time.
 */
export async function verdictStands(
  { log, checklist, resumeCommand }: Pick<TaskServices, 'log' | 'checklist' | 'resumeCommand'>,
  snapshots: Snapshots,
  task: TaskRecord,
  { judged, tree }: { judged: string; tree: string },
): Promise<boolean> {
  const { stamps = [], rejudgedFor = [] } = task.attempts.at(-1) ?? {};
  const knownStamps = new Set(stamps);
  const changed = (await sourceChangedSince(snapshots, log.state, judged, tree)).filter(
    (path) => !knownStamps.has(path),
  );
  if (changed.length === 0) return true;
  const next = afterChange(changed, rejudgedFor);
  if (next === 'stamp') {
    log.record({ type: 'task.stamped', task: task.key, paths: changed });
    return true;
  }
  // The tick is taken back before that is logged. A crash in between leaves a verified task, which recovery checks.
  if (task.state === 'verified') checklist.untick(task.key);
  log.record({ type: 'task.unverified', task: task.key, changed });
  if (next === 'judgeAgain') return false;
  const reason = `Other files changed each time that the work was judged, last ${listSome(changed)}.`;
  const advice = 'Stop what writes them, or list them in .gitignore or workspace.excludePatterns. Then run:';
  throw new HaltError(haltWithCommand('FilesKeepChanging', reason, advice, resumeCommand), task.key);
}
