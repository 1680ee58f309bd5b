// What a session and a run of the checks have in common: a tree before, a tree after, and files that they may not change.

import { posix } from 'node:path';
import { readOriginal } from '../checklist/copies.ts';
import { allows, permissionsFor } from '../checklist/permissions.ts';
import type { Permission } from '../config/task-options.ts';
import type { RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { Before, TaskRecord } from '../log/state.ts';
import { listSome } from '../text/format.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { holdsCredentials, REGISTRY_SETTINGS } from '../verify/protected.ts';
import type { Captured, Rules, TaskPorts, Workspace } from './ports.ts';

export interface After {
  tree: string;
  outsideFiles: Captured;
  /** The ignored files that had changed by then. Unset unless the watchdog has noted them. */
  ignoredChanged?: string[];
  /** The watchdog took it when the runner was killed, and the user may have worked since. */
  isFromWatchdog: boolean;
}

export interface Offences {
  inTree: Change[];
  outside: string[];
}

/** The workspace as it was once the processes that began at `before` were dead. Without the watchdog's note, as it is. */
export async function stateAfter(files: RunFiles, workspace: Workspace, before: Before): Promise<After> {
  const noted = files.crashNote(before.launch)?.workspaces?.[workspace.path];
  if (noted) return { ...noted, isFromWatchdog: true };
  const tree = await workspace.snapshots.take();
  return { tree, outsideFiles: workspace.outsideFiles.capture(before.outsideFiles), isFromWatchdog: false };
}

/** Permissions are read from the checklist as it was before the session, which the agent could not edit. */
export function isAllowed(
  { checklist, rules: { allow } }: Pick<TaskPorts, 'checklist' | 'rules'>,
  task: TaskRecord | null,
  what: Permission,
): boolean {
  const item = task && checklist.accepted()?.byKey.get(task.key);
  return item ? allows(permissionsFor(item, allow, null), what) : allow.includes(what);
}

export const protectionMode = (
  ports: Pick<TaskPorts, 'settings' | 'checklist' | 'rules'>,
  task: TaskRecord | null,
): 'block' | 'flag' | 'off' => (isAllowed(ports, task, 'forbiddenPath') ? 'off' : ports.settings.gates.forbiddenPath);

/** `isNew` says that a file was made by the task or the checks, so that it holds no credentials of the user's. */
export function protectedAmong(changes: Change[], { isForbidden }: Rules, isNew: (path: string) => boolean): Change[] {
  return changes.filter((change) => {
    const oldPath = change.from ?? change.path;
    const changesCredentials = change.before !== null && holdsCredentials(oldPath) && !isNew(oldPath);
    return changesCredentials || pathsOf([change]).some(isForbidden);
  });
}

/** Changes to a package manager's settings that the user's own wording of the task names. */
export function namedByTask(
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules'>,
  task: TaskRecord,
  offences: Change[],
): Change[] {
  const { log, settings, rules } = ports;
  const candidates = offences.filter((change) =>
    pathsOf([change]).every((path) => REGISTRY_SETTINGS.test(path) && !rules.isForbidden(path)),
  );
  const isUsersTask = !log.state.addedDuringSessions.has(task.key);
  if (candidates.length === 0 || !isUsersTask || !settings.checklist.inferPermissions) return [];
  const words = `${task.text}\n${readOriginal(ports)?.byKey.get(task.key)?.details ?? ''}`;
  return candidates.filter(({ path }) => words.includes(posix.basename(path)));
}

export const offendingPaths = ({ inTree, outside }: Offences): string[] => [
  ...new Set([...pathsOf(inTree), ...outside]),
];

/** Takes the offences back, and says so. `culprit` names who may not change the files. Returns the tree that is left. */
export async function putBack(
  log: RunLog,
  { snapshots, outsideFiles }: Workspace,
  span: { before: Before; after: After; listing: string | null; culprit: string },
  offences: Offences,
): Promise<string> {
  const { before, after, listing, culprit } = span;
  const undone = await snapshots.undo([{ changes: offences.inTree, listing }], 'put-back');
  const now = outsideFiles.capture(before.outsideFiles);
  // What the user has changed since a crash stays.
  const notEditedSince = offences.outside.filter((path) => now[path] === after.outsideFiles[path]);
  const savedOutside = outsideFiles.restore(before.outsideFiles, notEditedSince);

  const leftAlone = new Set([
    ...undone.conflicts,
    ...offences.outside.filter((path) => !notEditedSince.includes(path)),
  ]);
  const restored = offendingPaths(offences).filter((path) => !leftAlone.has(path));
  const places = [undone.savedAt, savedOutside].filter((place) => place !== null);
  const where = places.length > 0 ? ` What was there is saved in ${places.join(' and ')}.` : '';
  if (restored.length > 0)
    log.notice('warning', `Put back ${listSome(restored)}, which ${culprit} may not change.${where}`);
  if (leftAlone.size > 0) {
    log.notice('warning', `Look at ${listSome([...leftAlone])}: ${culprit} changed it, and it has been edited since.`);
  }
  return snapshots.take();
}
