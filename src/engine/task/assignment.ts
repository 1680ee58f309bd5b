import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type ChecklistAccess, reviewEdits } from '../checklist/edit-review.ts';
import { readAndLogChecklist } from '../checklist/listing.ts';
import { ancestorsOf, type ChecklistItem, verifyCommandsOf } from '../checklist/model.ts';
import type { Policy } from '../verify/judgement.ts';
import type { Workspace } from './ports.ts';

/** What one worker is given. If any of it changes in the checklist, the worker ends and a new one is started. */
export interface Assignment {
  /** The task as the checklist has it now. */
  item: ChecklistItem;
  policy: Policy;
  workspace: Workspace;
}

/**
 * Looks at the checklist again, and says whether the assignment still stands. It does not if an edit waits for a
 * decision, or if the task was closed, moved or given other options or details.
 */
export function isAssignmentCurrent(access: ChecklistAccess, { item }: Assignment): boolean {
  if (reviewEdits(access)) return false;
  if (access.log.state.tasks.get(item.key)?.update) return true;
  const now = readAndLogChecklist(access).byKey.get(item.key);
  if (!now) return false;
  const isStillToDo = now.status === 'running' || now.status === item.status;
  return isStillToDo && isDeepStrictEqual(contentOf(now), contentOf(item));
}

function contentOf(item: ChecklistItem): object {
  const { line, details, quoted, options, isGroup, section } = item;
  const groups = ancestorsOf(item).map((group) => [group.text, group.details]);
  return { line, details, quoted, options, isGroup, section, groups };
}

/** A digest of all in `policy` that bears on a verdict. That a task is code is what the verdict assumes anyway. */
export function digestOfPolicy({ task, permissions, settings }: Policy): string {
  const kinds = permissions.kinds.filter((kind) => kind !== 'code');
  const { gates, verification, phases } = settings;
  const { concurrency: _, ...build } = settings.build;
  const ofTask = [task.text, task.details, task.options.paths, verifyCommandsOf(task), { ...permissions, kinds }];
  return createHash('sha256')
    .update(JSON.stringify([ofTask, build, gates, verification, phases.review]))
    .digest('hex');
}
