import { posix, win32 } from 'node:path';
import { isChecklistWatched } from '../checklist/edit-review.ts';
import { countWaitingFor } from '../checklist/needs.ts';
import type { Candidate } from '../log/events.ts';
import { NO_EVIDENCE } from '../log/evidence.ts';
import { patchFile } from '../log/file-names.ts';
import {
  attemptUnderWay,
  isAtGitsMerge,
  isWork,
  kindsOf,
  rewrittenInTrials,
  sessionsOf,
  taskOf,
} from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { isOutside } from '../text/paths.ts';
import { type Change, pathsOf, SYMLINK_MODE, type Texts } from '../verify/changes.ts';
import { findAddedSecrets, type SecretFindings } from '../verify/gates/secrets.ts';
import { globMatcher, isAmong } from '../verify/globs.ts';
import { type Inspection, inspect, type Work } from '../verify/inspect.ts';
import { findMissingFiles } from '../verify/missing-files.ts';
import { isPrivate } from '../verify/protected.ts';
import { judgeReadOnlySession } from '../verify/review.ts';
import { archiveOf } from './archive.ts';
import { type Assignment, digestOfPolicy } from './assignment.ts';
import { failAttempt } from './failures.ts';
import { waitsForKind } from './kinds.ts';
import type { Snapshots, TaskPorts } from './ports.ts';
import { changesOfTask, touchedPaths, unignoredFiles } from './task-changes.ts';
import { findDroppedSides, findUnresolved } from './update.ts';

/** `needsKind`: nothing is logged yet, because the verdict would rest on the task's wording. */
export type Judged = 'judged' | 'needsKind';

/** Judges the work in `tree`, which the task's workspace holds. It becomes a candidate, or the attempt fails. */
export async function inspectWork(ports: TaskPorts, assignment: Assignment, tree: string): Promise<Judged> {
  const { log, checklist } = ports;
  const task = taskOf(log.state, assignment.item.key);
  const { evidence, failure, unchanged } = await inspectTree(ports, assignment, tree, []);
  if (waitsForKind(ports, task.key, { evidence, failure })) return 'needsKind';
  if (failure) {
    failAttempt(ports, task, failure, evidence);
    return 'judged';
  }
  // The checks may edit the checklist too. After a resume, the copy to compare it with is out of date.
  if (!isChecklistWatched(log.state)) checklist.accept();
  const candidate: Candidate = { task: task.key, base: task.baseline.tree, tree };
  const policy = digestOfPolicy(assignment.policy);
  const waitedForBy = assignment.workspace.side ? countWaitingFor(checklist.read(), task.key) : undefined;
  log.record({ type: 'attempt.inspected', task: task.key, candidate, policy, evidence, unchanged, waitedForBy });
  return 'judged';
}

/** Gathers what the attempt has left in `tree`, and judges it. `restamped` are files whose change is only a new stamp. */
export async function inspectTree(
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'checklist' | 'syntax' | 'secrets' | 'rules'>,
  { item, policy, workspace: { snapshots, prefix } }: Assignment,
  tree: string,
  restamped: string[],
): Promise<Inspection> {
  const { log, syntax } = ports;
  const task = taskOf(log.state, item.key);
  const sessions = attemptUnderWay(task).sessions.filter(isWork);
  const end = sessions.at(-1)?.end ?? null;
  if (!end && !task.update) throw new Error('there is no finished session to inspect');
  const { changes, texts, secrets } = await savePatch(ports, snapshots, task, tree);
  const touched = await touchedPaths(snapshots, task);
  const output = changes.map(({ path }) => path).filter((path) => isAmong(path, log.state.checkOutput));
  const onlyRewritten = rewrittenInTrials(task).filter((path) => !touched.has(path));
  const isBookkeeping = globMatcher(ports.checklist.accepted()?.format.bookkeeping ?? []);
  const everySession = sessionsOf(task);
  const newlyIgnored = everySession.flatMap(({ seen }) => seen?.newlyIgnored ?? []);
  const work: Work = {
    end,
    isGitsMerge: isAtGitsMerge(task),
    unresolved: await findUnresolved(log.state, snapshots, task, tree),
    droppedSides: await findDroppedSides(snapshots, task, tree),
    changes,
    secrets,
    touched,
    notWork: new Set([...output, ...onlyRewritten, ...restamped, ...pathsOf(changes).filter(isBookkeeping)]),
    newFolders: await newEmptyFolders(snapshots, task),
    protectedChanges: sessions.flatMap(({ seen }) => seen?.offending ?? []),
    namedProtectedChanges: everySession.flatMap(({ seen }) => seen?.named ?? []),
    ignoredSource: [...new Set(newlyIgnored)].filter((path) => !touched.has(path) && snapshots.exists(path)),
    missingFiles: await findMissingFiles(policy.task.text, changes, {
      exists: (path) => snapshots.exists(path),
      paths: () => snapshots.paths(tree),
    }),
    movedRefs: everySession.flatMap(({ seen }) => seen?.movedRefs ?? []),
    strays: sessions.at(-1)?.seen?.strays,
    outsideLinks: await findOutsideLinks(changes, texts, prefix),
    tasksAdded: task.tasksAdded,
    archivedTo: archiveOf(log.state, task.key),
  };
  return inspect(work, policy, { texts, syntax });
}

/** Fails the attempt, because of what a session that only reads has said or done. */
export function failOnObjection(ports: Pick<TaskPorts, 'log' | 'clock' | 'settings'>, task: TaskRecord): Judged {
  const attempt = attemptUnderWay(task);
  const session = attempt.sessions.at(-1);
  if (!session) throw new Error('there is no session to judge');
  const kinds = kindsOf(ports.log.state, task.key);
  const { evidence, failure } = judgeReadOnlySession(session, attempt.evidence ?? NO_EVIDENCE, kinds);
  if (!failure) throw new Error('the last session made no objection');
  if (waitsForKind(ports, task.key, { evidence, failure })) return 'needsKind';
  failAttempt(ports, task, failure, evidence);
  return 'judged';
}

/** Saves the attempt's patch. Secrets are sought first, whatever the verdict will be, so that none is saved. */
export async function savePatch(
  ports: Pick<TaskPorts, 'log' | 'files' | 'settings' | 'secrets' | 'rules'>,
  snapshots: Snapshots,
  task: TaskRecord,
  tree: string,
): Promise<{ changes: Change[]; texts: Texts; secrets: SecretFindings }> {
  const { files, settings } = ports;
  const changes = await changesOfTask(ports, snapshots, task, tree);
  const texts = snapshots.texts(changes);
  const shown = changes.filter(({ path }) => !isPrivate(path));
  const scanned = [...changes, ...(await unignoredFiles(snapshots, task, tree, changes))];
  const knownBefore = ports.secrets.known();
  const [secrets, patch] = await Promise.all([
    findAddedSecrets(scanned, snapshots, ports.secrets, settings.gates.secretsAllow),
    snapshots.patch(task.baseline.tree, tree, shown),
  ]);
  if (ports.secrets.known() > knownBefore) files.maskAgain(task.folder);
  files.writeMasked(patchFile(attemptUnderWay(task)), patch);
  return { changes, texts, secrets };
}

/** Each as `link -> target`. A link by an absolute path does not come along to another checkout either. */
async function findOutsideLinks(changes: Change[], texts: Texts, prefix: string): Promise<string[]> {
  const links: string[] = [];
  for (const change of changes.filter(({ modeAfter }) => modeAfter === SYMLINK_MODE)) {
    const target = (await texts(change)).after ?? '';
    const leadsOut = win32.isAbsolute(target) || isOutside(`${posix.join(prefix, change.path, '..', target)}/`);
    if (leadsOut) links.push(`${change.path} -> ${target}`);
  }
  return links;
}

async function newEmptyFolders(snapshots: Snapshots, { emptyFoldersBefore }: TaskRecord): Promise<string[]> {
  if (emptyFoldersBefore === null) return [];
  const before = new Set(emptyFoldersBefore);
  return (await snapshots.emptyFolders()).filter((path) => !before.has(path));
}
