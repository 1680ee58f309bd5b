import { isChecklistWatched } from '../checklist/edit-review.ts';
import { NO_EVIDENCE } from '../log/evidence.ts';
import { patchFile } from '../log/file-names.ts';
import { kindsOf, sessionsOf, taskOf } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { type Change, pathsOf, type Texts } from '../verify/changes.ts';
import { findAddedSecrets, type SecretFindings } from '../verify/gates/secrets.ts';
import { globMatcher, isAmong } from '../verify/globs.ts';
import { type Inspection, inspect, type Work } from '../verify/inspect.ts';
import { findMissingFiles } from '../verify/missing-files.ts';
import { isPrivate } from '../verify/protected.ts';
import { judgeReadOnlySession } from '../verify/review.ts';
import { archiveOf } from './archive.ts';
import type { Assignment, TaskServices } from './assignment.ts';
import { type FailServices, failAttempt } from './failures.ts';
import { waitsForKind } from './kinds.ts';
import type { Snapshots } from './ports.ts';
import { attemptUnderWay } from './progress.ts';
import { changesOfTask, touchedPaths, unignoredFiles } from './task-changes.ts';

/** `needsKind`: nothing is logged yet, because the verdict would rest on the task's wording. */
type Judged = 'passed' | 'failed' | 'needsKind';

/** Has the attempt's work judged, and logs the verdict. Returns the tree that was judged. */
export async function inspectWork(
  services: TaskServices,
  assignment: Assignment,
  knownTree: string | null,
): Promise<{ outcome: Judged; tree: string }> {
  const { log, checklist } = services;
  const task = taskOf(log.state, assignment.item.key);
  const tree = knownTree ?? (await assignment.workspace.snapshots.take());
  const { evidence, failure, unchanged } = await inspectTree(services, assignment, tree, []);
  if (waitsForKind(services, task.key, { evidence, failure })) return { outcome: 'needsKind', tree };
  if (failure) {
    failAttempt(services, task, failure, evidence);
    return { outcome: 'failed', tree };
  }
  // The checks may edit the checklist too. After a resume, the copy to compare it with is out of date.
  if (!isChecklistWatched(log.state)) checklist.accept();
  log.record({ type: 'attempt.inspected', task: task.key, evidence, unchanged });
  return { outcome: 'passed', tree };
}

/** Gathers what the attempt has left in `tree`, and judges it. `restamped` are files whose change is only a new stamp. */
export async function inspectTree(
  services: TaskServices,
  { item, policy, workspace: { snapshots } }: Assignment,
  tree: string,
  restamped: string[],
): Promise<Inspection> {
  const { log, syntax } = services;
  const task = taskOf(log.state, item.key);
  const sessions = attemptUnderWay(task).sessions.filter(({ role }) => role === 'implement');
  const end = sessions.at(-1)?.end;
  if (!end) throw new Error('there is no finished session to inspect');
  const { changes, texts, secrets } = await savePatch(services, snapshots, task, tree);
  const touched = await touchedPaths(snapshots, task);
  const output = changes.map(({ path }) => path).filter((path) => isAmong(path, log.state.checkOutput));
  const onlyRewritten = task.checkRuns.flatMap(({ rewritten }) => rewritten).filter((path) => !touched.has(path));
  const isBookkeeping = globMatcher(services.checklist.accepted()?.format.bookkeeping ?? []);
  const everySession = sessionsOf(task);
  const newlyIgnored = everySession.flatMap(({ seen }) => seen?.newlyIgnored ?? []);
  const work: Work = {
    end,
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
    tasksAdded: task.tasksAdded,
    archivedTo: archiveOf(log.state, task.key),
  };
  return inspect(work, policy, { texts, syntax });
}

/** Judges the planning or review session that has just ended, and logs a failure. */
export function judgeLastSession(services: FailServices, task: TaskRecord): Judged {
  const attempt = attemptUnderWay(task);
  const session = attempt.sessions.at(-1);
  if (!session) throw new Error('there is no session to judge');
  const { evidence, failure } = judgeReadOnlySession(
    session,
    attempt.evidence ?? NO_EVIDENCE,
    kindsOf(services.log.state, task.key),
  );
  if (!failure) return 'passed';
  if (waitsForKind(services, task.key, { evidence, failure })) return 'needsKind';
  failAttempt(services, task, failure, evidence);
  return 'failed';
}

/** Saves the attempt's patch. Secrets are sought first, whatever the verdict will be, so that none is saved. */
export async function savePatch(
  services: Pick<TaskServices, 'log' | 'files' | 'secrets' | 'settings' | 'protection' | 'isOtherPlan'>,
  snapshots: Snapshots,
  task: TaskRecord,
  tree: string,
): Promise<{ changes: Change[]; texts: Texts; secrets: SecretFindings }> {
  const { files, settings } = services;
  const changes = await changesOfTask(services, snapshots, task, tree);
  const texts = snapshots.texts(changes);
  const shown = changes.filter(({ path }) => !isPrivate(path));
  const scanned = [...changes, ...(await unignoredFiles(snapshots, task, tree, changes))];
  const knownBefore = services.secrets.known();
  const [secrets, patch] = await Promise.all([
    findAddedSecrets(scanned, snapshots, services.secrets, settings.gates.secretsAllow),
    snapshots.patch(task.baseline.tree, tree, shown),
  ]);
  if (services.secrets.known() > knownBefore) files.maskAgain(task.folder);
  files.writeMasked(patchFile(attemptUnderWay(task)), patch);
  return { changes, texts, secrets };
}

async function newEmptyFolders(snapshots: Snapshots, { emptyFoldersBefore }: TaskRecord): Promise<string[]> {
  if (emptyFoldersBefore === null) return [];
  const before = new Set(emptyFoldersBefore);
  return (await snapshots.emptyFolders()).filter((path) => !before.has(path));
}
