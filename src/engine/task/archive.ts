// A last task may move the checklist to an archive. The runner needs the file until that task is ticked, so it brings
// the file back after the session, and makes the move itself when the run ends.

import { posix } from 'node:path';
import { remainingTasks } from '../checklist/select.ts';
import { kindsOf } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Change } from '../verify/changes.ts';
import type { TaskPorts, Workspace } from './ports.ts';

/** Returns where the session had moved the checklist to. Null if it did not, or if other tasks are still open. */
export async function bringChecklistBack(
  { log, checklist, settings }: Pick<TaskPorts, 'log' | 'settings' | 'checklist'>,
  { path: root, snapshots }: Workspace,
  task: TaskRecord,
  changes: Change[],
): Promise<string | null> {
  const accepted = checklist.accepted();
  if (!settings.checklist.inferPermissions || !accepted || checklist.file.exists()) return null;
  if (remainingTasks(accepted, null).some(({ key }) => key !== task.key)) return null;

  const extension = posix.extname(checklist.file.path);
  const candidates = changes.filter(({ kind, path }) => kind === 'added' && posix.extname(path) === extension);
  const texts = snapshots.texts(candidates);
  for (const change of candidates) {
    const { after } = await texts(change);
    const isChecklist = accepted.tasks.every(({ text }) => after?.includes(text));
    if (!isChecklist) continue;
    const folder = checklist.file.path.replaceAll('\\', '/').replace(/[^/]*$/, '');
    const withFolder = changes.some(({ from, path }) => {
      const cameFromThere = from !== undefined && folder.endsWith(`/${posix.dirname(from)}/`);
      return cameFromThere && posix.dirname(path) === posix.dirname(change.path);
    });
    log.record({ type: 'checklist.archived', task: task.key, to: change.path, withFolder });
    checklist.file.moveFrom(root, change.path);
    return change.path;
  }
  return null;
}

/**
 * Where this task has moved the checklist to, if the move is to stand: it is the task's work, or the plan would otherwise
 * be parted from its documents. The path is from the workspace.
 */
export function archiveOf(state: RunState, key: string): string | null {
  const { archive } = state;
  if (archive?.task !== key) return null;
  return archive.withFolder || kindsOf(state, key).includes('plan-edit') ? archive.to : null;
}
