import { isDeepStrictEqual } from 'node:util';
import { type ChecklistAccess, reviewEdits } from '../checklist/edit-review.ts';
import type { ChecklistKeeper } from '../checklist/keeper.ts';
import { readAndLogChecklist } from '../checklist/listing.ts';
import { ancestorsOf, type ChecklistItem } from '../checklist/model.ts';
import type { Permission } from '../config/task-options.ts';
import type { SessionServices } from '../session/job.ts';
import type { Policy } from '../verify/judgement.ts';
import type { Secrets, Syntax } from '../verify/ports.ts';
import type { Protection } from '../verify/protected.ts';
import type { Branch, Workspace } from './ports.ts';

/** What one worker is given. If any of it changes in the checklist, the worker ends and a new one is started. */
export interface Assignment {
  /** The task as the checklist has it now. */
  item: ChecklistItem;
  policy: Policy;
  workspace: Workspace;
}

/** What the workers and the integrator of one launch have in common. */
export interface TaskServices extends SessionServices {
  checklist: ChecklistKeeper;
  syntax: Syntax;
  secrets: Secrets;
  protection: Protection;
  isOtherPlan(path: string): boolean;
  /** The paths in the workspace of a generated plan's requirements and research. */
  planDocuments: string[];
  /** The permissions that `--allow` gives to every task. */
  allow: Permission[];
  /** Null unless tasks are committed. */
  branch: Branch | null;
}

/**
 * Looks at the checklist again, and says whether the assignment still stands. It does not if an edit waits for a
 * decision, or if the task was closed, moved or given other options or details.
 */
export function isAssignmentCurrent(access: ChecklistAccess, { item }: Assignment): boolean {
  if (reviewEdits(access)) return false;
  const now = readAndLogChecklist(access).byKey.get(item.key);
  if (!now) return false;
  const isStillToDo = now.status === 'running' || now.status === item.status;
  return isStillToDo && isDeepStrictEqual(contentOf(now), contentOf(item));
}

function contentOf(item: ChecklistItem): object {
  const { line, details, options, isGroup, section } = item;
  const groups = ancestorsOf(item).map((group) => [group.text, group.details]);
  return { line, details, options, isGroup, section, groups };
}
