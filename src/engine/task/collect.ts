import type { EventOf } from '../log/events.ts';
import { isWork, lastSession } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { SessionRecord, TaskRecord } from '../log/state.ts';
import { listSome } from '../text/format.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { isTestFile } from '../verify/file-kinds.ts';
import { isAmong } from '../verify/globs.ts';
import { sourceAmongIgnored } from '../verify/missing-files.ts';
import { bringChecklistBack } from './archive.ts';
import { followBranch } from './branch.ts';
import type { Captured, Refs, Rules, Snapshots, TaskPorts, Workspace } from './ports.ts';
import {
  isAllowed,
  namedByTask,
  offendingPaths,
  protectedAmong,
  protectionMode,
  putBack,
  stateAfter,
} from './protect.ts';
import { changesBySession } from './task-changes.ts';
import { saveLostUserFiles } from './user-files.ts';

/** How things stood outside the workspace before a session. Null for what was not looked at. */
export interface Surroundings {
  refs: Refs | null;
  /** The user's own, in a worktree run. */
  checkout: Captured | null;
}

export const hasUnseenSession = (task: TaskRecord): boolean => lastSession(task)?.seen === null;

/**
 * Notes what the last session changed, and takes back what it had no right to. This is done session by session, so
 * that the user's own edits between sessions are never blamed on the agent. Returns what it has put back.
 */
export async function collectWork(
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'rules' | 'repository'>,
  workspace: Workspace,
  task: TaskRecord,
  { refs: refsBefore, checkout }: Surroundings = { refs: null, checkout: null },
): Promise<string[]> {
  const { log } = ports;
  const { snapshots, outsideFiles } = workspace;
  const session = lastSession(task);
  if (!session) throw new Error('there is no session to collect');
  if (!isWork(session)) {
    await collectReadingSession(ports, workspace, task, session);
    return [];
  }
  const [after, refsAfter] = await Promise.all([
    stateAfter(ports.files, workspace, session),
    refsBefore && workspace.readRefs(refsBefore),
  ]);
  const moved = refsBefore && refsAfter ? describeMovedRefs(refsBefore, refsAfter) : [];
  if (moved.length > 0) log.notice('warning', `While the agent worked, ${moved.join('; ')}.`);
  const movedRefs = moved.length > 0 ? moved : undefined;
  const all = await snapshots.changes(session.tree, after.tree);
  const added = pathsOf(all.filter(({ kind }) => kind === 'added'));
  const formerlyIgnored = session.listing === null ? [] : snapshots.formerlyIgnored(session.listing, added);
  const unignored = formerlyIgnored.filter(({ changed }) => !changed).map(({ path }) => path);
  // No snapshot has what these files held before, so they cannot be put back.
  const wereThere = new Set(formerlyIgnored.map(({ path }) => path));
  const changes = all.filter(({ path }) => !wereThere.has(path));

  const mode = protectionMode(ports, task);
  const ofProtected = await offencesOf(ports, snapshots, task, changes);
  const fixtures = await committedFixtures(ports.rules, workspace, ofProtected);
  const inTree = ofProtected.filter((change) => !fixtures.includes(change));
  const excused = mode === 'block' ? namedByTask(ports, task, inTree) : [];
  const named =
    excused.length > 0
      ? { paths: pathsOf(excused), savedAt: await snapshots.saveEarlier(excused, 'changed') }
      : undefined;
  const offences = {
    inTree: inTree.filter((change) => !excused.includes(change)),
    outside: outsideFiles.changed(session.outsideFiles, after.outsideFiles),
  };
  const offending = mode === 'off' ? [] : offendingPaths(offences);
  const restored = mode === 'block' ? offending : [];
  const span = { before: session, after, listing: session.listing, culprit: `the ${session.role} session` };
  let left = restored.length > 0 ? await putBack(log, workspace, span, offences) : after.tree;
  const archive = await bringChecklistBack(ports, workspace, task, changes);
  if (archive !== null) left = await snapshots.take();
  await saveLostUserFiles(ports, workspace, { task, by: 'session', after, changes });
  const newlyIgnored = !after.isFromWatchdog ? await newIgnoredSource(snapshots, session, left) : undefined;
  if (unignored.length > 0) {
    log.notice('warning', `Git no longer ignores ${listSome(unignored)}, which is yours and no part of the task.`);
  }
  if (isAllowed(ports, task, 'git')) await followBranch(ports);

  // The watchdog's snapshot is older than the putting back, so those files must be set apart from the session's work.
  const seen = after.isFromWatchdog
    ? { tree: after.tree, except: [...unignored, ...restored, ...(archive === null ? [] : [archive])] }
    : { tree: left, except: unignored };
  log.record({
    type: 'session.seen',
    task: task.key,
    ...seen,
    formerlyIgnored,
    offending,
    named,
    fixtures: fixtures.length > 0 ? pathsOf(fixtures) : undefined,
    newlyIgnored,
    movedRefs,
    strays: await findStrays(log, workspace, checkout),
  });
  return restored;
}

/** The copy shares these with the project. */
const GIT_HOOK = /\.git\/(.+\/)?hooks\//;

/** A session that only reads has worked in a copy. What it changed there is dropped, and counts against it. */
export async function collectReadingSession(
  { log, files }: Pick<TaskPorts, 'log' | 'files'>,
  workspace: Workspace,
  task: TaskRecord | null,
  session: SessionRecord,
): Promise<void> {
  const { readingCopy, outsideFiles } = workspace;
  const { tree } = session;
  const after = await stateAfter(files, workspace, session);
  const hooks = outsideFiles.changed(session.outsideFiles, after.outsideFiles).filter((path) => GIT_HOOK.test(path));
  const span = { before: session, after, listing: null, culprit: `the ${session.role} session` };
  if (hooks.length > 0) await putBack(log, workspace, span, { inTree: [], outside: hooks });
  await readingCopy.collect(({ changed, savedAt }) => {
    if (savedAt !== null)
      log.notice(
        'warning',
        `You and the session changed the same lines of its document. Your version is saved in ${savedAt}.`,
      );
    const offending = [...changed.filter((path) => !isAmong(path, log.state.checkOutput)), ...hooks];
    log.record({ type: 'session.seen', task: task?.key ?? null, tree, except: [], formerlyIgnored: [], offending });
  });
}

async function findStrays(
  log: RunLog,
  { snapshots, worktree }: Workspace,
  before: Captured | null,
): Promise<EventOf<'session.seen'>['strays']> {
  const after = (before && (await worktree?.lookAtUsersCheckout())) ?? {};
  const inCheckout = Object.keys(after).filter((path) => after[path] !== before?.[path]);
  if (inCheckout.length > 0) {
    const doubt = 'Unless you did that, the agent wrote there and not in its worktree, and no check has seen it.';
    log.notice('warning', `While the agent worked, ${listSome(inCheckout)} changed in your own checkout. ${doubt}`);
  }
  const strays = { worktrees: snapshots.worktrees().slice(0, MAX_NAMED), inCheckout: inCheckout.slice(0, MAX_NAMED) };
  return strays.worktrees.length + inCheckout.length > 0 ? strays : undefined;
}

async function newIgnoredSource(
  snapshots: Snapshots,
  { listing }: SessionRecord,
  tree: string,
): Promise<string[] | undefined> {
  const ignored = listing === null ? [] : await snapshots.newlyIgnored(listing);
  const source = await sourceAmongIgnored(ignored, () => snapshots.paths(tree));
  return source.length > 0 ? source : undefined;
}

async function offencesOf(
  { log, rules }: Pick<TaskPorts, 'log' | 'rules'>,
  snapshots: Snapshots,
  task: TaskRecord,
  changes: Change[],
): Promise<Change[]> {
  const earlier = (await changesBySession(snapshots, task)).flatMap((step) => step.changes);
  const created = new Set(pathsOf(earlier.filter(({ kind }) => kind === 'added')));
  return protectedAmong(changes, rules, (path) => created.has(path) || log.state.checkOutput.has(path));
}

/** A file such as `test/fixtures/.env.legacy` is no secret of the user's, if git has it. */
async function committedFixtures({ isForbidden }: Rules, workspace: Workspace, changes: Change[]): Promise<Change[]> {
  const ofTests = changes.filter((change) => pathsOf([change]).every((path) => isTestFile(path) && !isForbidden(path)));
  const untracked = ofTests.length > 0 ? pathsOf(await workspace.untrackedAmong(ofTests)) : [];
  return ofTests.filter(({ path }) => !untracked.includes(path));
}

const MAX_NAMED = 10;

const short = (value: string): string => value.replace(/^([0-9a-f]{9})[0-9a-f]{31,}$/, '$1');

/** A phrase for each ref that is no longer as it was. */
function describeMovedRefs(before: Refs, after: Refs): string[] {
  const names = [...new Set([...before.keys(), ...after.keys()])];
  const phrases = names.flatMap((name) => {
    const [old, now] = [before.get(name), after.get(name)];
    if (old === now || old === null || now === null) return [];
    if (old === undefined) return `${name} was created`;
    if (now === undefined) return `${name} was deleted, and was at ${short(old)}`;
    return `${name} moved from ${short(old)} to ${short(now)}`;
  });
  return phrases.slice(0, MAX_NAMED);
}
