import { allows, permissionsFor } from '../../checklist/permissions.ts';
import type { Change } from '../../ports.ts';
import { listSome } from '../../text/format.ts';
import { holdsCredentials, isPrivate } from '../../verify/protected.ts';
import type { Run } from '../context.ts';
import { lastSession, type TaskRecord } from '../state.ts';
import { pathsOf, sessionChanges, withoutCheckFiles } from '../work.ts';

/** File times come from a coarser clock than the log's. */
const CLOCK_SLACK_MS = 20;

/**
 * Notes what the last session changed, and takes back what it had no right to. This is done session by session, so
 * that the user's own edits between sessions are never blamed on the agent. After a crash, `diedAt` tells the two
 * apart. Returns the paths that were put back.
 */
export async function collectWork(run: Run, task: TaskRecord, diedAt?: number): Promise<string[]> {
  const session = lastSession(task);
  if (!session || session.seen) return [];
  const { snapshots, outsideFiles, files } = run.ports;
  const tree = await run.currentTree();
  const all = await snapshots.changes(session.tree, tree);
  const late = diedAt === undefined ? [] : pathsOf(all).filter((path) => snapshots.touchedAt(path) > diedAt);
  // A file that was there all along looks new once the agent has taken away the rule that ignored it.
  const rulesChanged = all.some(({ path }) => path.endsWith('.gitignore'));
  const unveiled = all.filter(
    ({ kind, path }) =>
      rulesChanged && kind === 'added' && snapshots.touchedAt(path) < session.startedAt - CLOCK_SLACK_MS,
  );
  const except = [...late, ...pathsOf(unveiled)];
  const excepted = new Set(except);
  const changes = all.filter(({ path }) => !excepted.has(path));

  const readOnly = session.role !== 'implement';
  const mode = readOnly ? 'block' : protectionMode(run, task);
  const offences = readOnly ? withoutCheckFiles(changes, run.state) : await protectedAmong(run, task, changes);
  const outside = outsideFiles.changedSince(session.outsideFiles, diedAt);
  const offending = mode === 'off' ? [] : [...pathsOf(offences), ...outside];
  const restored = mode === 'block' ? offending : [];

  if (restored.length > 0) {
    // What is undone is kept. Credentials are left out, unless a power cut means that the edit may be the user's.
    const kept = run.crashed && diedAt === undefined ? offences : offences.filter(({ path }) => !isPrivate(path));
    const saved = files.locate(`${session.files}.undone.diff`);
    if (kept.length > 0) await snapshots.savePatch(session.tree, tree, kept, saved);
    await snapshots.undo(offences);
    outsideFiles.restore(session.outsideFiles, outside);
    run.touch();
    run.notice(
      'warning',
      `Put back ${listSome(restored)}, which the ${session.role} session may not change.${kept.length > 0 ? ` The change is saved at ${saved}.` : ''}`,
    );
  }
  run.record({ type: 'work.seen', task: task.key, tree: await run.currentTree(), except, offending });
  return restored;
}

/** Permissions are read from the checklist as it was before the session, which the agent could not edit. */
function protectionMode({ checklist, options, settings }: Run, { key }: TaskRecord): 'block' | 'flag' | 'off' {
  const box = checklist.accepted()?.byKey.get(key);
  return box && allows(permissionsFor(box, options.allow, false), 'forbiddenPath')
    ? 'off'
    : settings.gates.forbiddenPath;
}

async function protectedAmong({ ports, protection }: Run, task: TaskRecord, changes: Change[]): Promise<Change[]> {
  const earlier = (await sessionChanges(ports.snapshots, task)).flat();
  const created = new Set(earlier.filter(({ kind }) => kind === 'added').map(({ path }) => path));
  return changes.filter((change) => {
    const old = change.from ?? change.path;
    return (
      pathsOf([change]).some(protection.isForbidden) ||
      (change.before !== null && holdsCredentials(old) && !created.has(old))
    );
  });
}
