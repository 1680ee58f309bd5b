import { allows, permissionsFor } from '../checklist/permissions.ts';
import { lastSession } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { listSome } from '../text/format.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { holdsCredentials, isPrivate, type Protection } from '../verify/protected.ts';
import type { TaskServices } from './assignment.ts';
import type { Snapshots, Workspace } from './ports.ts';
import { changesBySession, withoutCheckFiles } from './task-changes.ts';

/** File times come from a coarser clock than the log's. */
const CLOCK_SLACK_MS = 20;

export type CollectServices = Pick<TaskServices, 'log' | 'files' | 'checklist' | 'settings' | 'protection' | 'allow'>;

/** The previous launch was killed. `at` is unknown if its watchdog died too. */
export interface Crash {
  at: number | undefined;
}

export const hasUnseenSession = (task: TaskRecord): boolean => lastSession(task)?.seen === null;

/**
 * Notes what the last session changed, and takes back what it had no right to. This is done session by session, so
 * that the user's own edits between sessions are never blamed on the agent.
 */
export async function collectWork(
  services: CollectServices,
  { snapshots, outsideFiles }: Workspace,
  task: TaskRecord,
  crash: Crash | null,
): Promise<{ tree: string; restored: string[] }> {
  const { log, files } = services;
  const session = lastSession(task);
  if (!session) throw new Error('there is no session to collect');
  const diedAt = crash?.at;
  let tree = await snapshots.take();
  const all = await snapshots.changes(session.tree, tree);
  const late = diedAt === undefined ? [] : pathsOf(all).filter((path) => snapshots.touchedAt(path) > diedAt);
  // A file that was there all along looks new once the agent has taken away the rule that ignored it.
  const rulesChanged = all.some(({ path }) => path.endsWith('.gitignore'));
  const newlyUnignored = all.filter(
    ({ kind, path }) =>
      rulesChanged && kind === 'added' && snapshots.touchedAt(path) < session.startedAt - CLOCK_SLACK_MS,
  );
  const except = [...late, ...pathsOf(newlyUnignored)];
  const excepted = new Set(except);
  const changes = all.filter(({ path }) => !excepted.has(path));

  const isReadOnly = session.role !== 'implement';
  const mode = isReadOnly ? 'block' : protectionMode(services, task);
  const offences = isReadOnly
    ? withoutCheckFiles(changes, log.state)
    : await protectedAmong(snapshots, services.protection, task, changes);
  const outside = outsideFiles.changedSince(session.outsideFiles, diedAt);
  const offending = mode === 'off' ? [] : [...pathsOf(offences), ...outside];
  const restored = mode === 'block' ? offending : [];

  if (restored.length > 0) {
    const kept = crash && diedAt === undefined ? offences : offences.filter(({ path }) => !isPrivate(path));
    const saved = files.locate(`${session.files}.undone.diff`);
    if (kept.length > 0) await snapshots.savePatch(session.tree, tree, kept, saved);
    await snapshots.undo(offences);
    outsideFiles.restore(session.outsideFiles, outside);
    tree = await snapshots.take();
    const where = kept.length > 0 ? ` The change is saved at ${saved}.` : '';
    log.notice('warning', `Put back ${listSome(restored)}, which the ${session.role} session may not change.${where}`);
  }
  log.record({ type: 'work.seen', task: task.key, tree, except, offending });
  return { tree, restored };
}

/** Permissions are read from the checklist as it was before the session, which the agent could not edit. */
function protectionMode(
  { checklist, allow, settings }: CollectServices,
  { key }: TaskRecord,
): 'block' | 'flag' | 'off' {
  const item = checklist.accepted()?.byKey.get(key);
  const isAllowed = item !== undefined && allows(permissionsFor(item, allow, false), 'forbiddenPath');
  return isAllowed ? 'off' : settings.gates.forbiddenPath;
}

async function protectedAmong(
  snapshots: Snapshots,
  protection: Protection,
  task: TaskRecord,
  changes: Change[],
): Promise<Change[]> {
  const earlier = (await changesBySession(snapshots, task)).flat();
  const created = new Set(pathsOf(earlier.filter(({ kind }) => kind === 'added')));
  return changes.filter((change) => {
    const oldPath = change.from ?? change.path;
    const changesCredentials = change.before !== null && holdsCredentials(oldPath) && !created.has(oldPath);
    return changesCredentials || pathsOf([change]).some(protection.isForbidden);
  });
}
