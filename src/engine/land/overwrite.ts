import type { RunLog } from '../log/run-log.ts';
import type { Workspace } from '../task/ports.ts';
import { listSome } from '../text/format.ts';

/**
 * Brings a worktree from the tree `from`, which it holds, to `to`. A person may have written there, so whatever is
 * replaced is saved first if its path is among `onlyHere`. Returns the tree that it holds then.
 */
export async function overwriteWorktree(
  log: RunLog,
  { snapshots, lane }: Workspace,
  { from, to }: { from: string; to: string },
  onlyHere: string[],
): Promise<string> {
  const paths = new Set(onlyHere);
  const replaced = paths.size > 0 ? await snapshots.changes(from, to) : [];
  const lost = replaced.filter(({ path, from: oldPath = path, before }) => before !== null && paths.has(oldPath));
  if (lost.length > 0) {
    const savedAt = await snapshots.saveEarlier(lost, 'lane');
    const names = listSome(lost.map(({ path, from: oldPath = path }) => oldPath));
    log.notice('warning', `Lane ${lane} is needed for other work, so what it had of ${names} is saved in ${savedAt}.`);
  }
  return snapshots.checkOut(from, to);
}
