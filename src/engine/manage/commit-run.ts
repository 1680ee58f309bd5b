import { quote } from '../checklist/edits.ts';
import { reopenChanges, withMarks } from '../checklist/marks.ts';
import { UserError } from '../errors.ts';
import { filesToCommit } from '../land/commit-files.ts';
import { commitMessages, trailerOf } from '../land/commit-message.ts';
import { skipsPreCommit } from '../land/complete.ts';
import type { FileToCommit, Repository } from '../land/ports.ts';
import { PLAIN_COMMIT } from '../land/ports.ts';
import { tryChecks } from '../land/trial.ts';
import { lastTreeOf, uncommittedRounds } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { loadBaseline } from '../task/baseline-files.ts';
import { followBranch } from '../task/branch.ts';
import type { Snapshots } from '../task/ports.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { endInOneLine } from '../text/clean.ts';
import { listSome, plural } from '../text/format.ts';
import { pathsOf, undoing } from '../verify/changes.ts';
import { bindingChecks } from '../verify/checks.ts';
import { newFailures } from '../verify/compare.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import { isPrivate } from '../verify/protected.ts';
import { collectInterrupted } from './interrupted.ts';
import type { ManagePorts } from './ports.ts';

// `commit`: one commit for each task of a run that made none, from the trees that passed. No file is touched.

interface Planned {
  task: TaskRecord;
  files: FileToCommit[];
}

/** Returns the tasks that it has committed. After a kill it can be run again. */
export async function commitRun(given: ManagePorts, signal: AbortSignal): Promise<TaskRecord[]> {
  // Nothing kept the user from having uncommitted edits of their own.
  const ports = { ...given, rules: { ...given.rules, allowDirty: true } };
  const { log, repository, settings, secrets, rules } = ports;
  if (!repository) throw new Error('a run was to be committed with no repository');
  await repository.assertCanCommit();
  await collectInterrupted(ports);
  const planned = await planCommits(ports, repository, signal);
  if (planned.length === 0)
    throw new UserError(
      `The work of run ${log.state.started?.runId} is committed already, or is no longer in your files.`,
    );
  await followBranch(ports);

  for (const [index, { task, files }] of planned.entries()) {
    const result = await repository.commit({
      ...PLAIN_COMMIT,
      messages: commitMessages(log.state, task, settings).map(secrets.mask),
      trailer: trailerOf(log.state, task),
      branch: log.state.commitsOn?.branch ?? null,
      files,
      checklistText: checklistBefore(ports, planned.slice(index + 1), task),
      documents: rules.planDocuments,
      skipsPreCommit: skipsPreCommit(task, settings),
      notice: (message) => log.notice('warning', message),
      signal,
    });
    if (result.outcome !== 'committed') {
      signal.throwIfAborted();
      const said = result.outcome === 'refused' ? endInOneLine(result.message) : '';
      throw new UserError(
        `${plural(index, 'commit')} made, and git refused that of ${quote(task)}: ${said}\nPut that right, then type the command again.`,
      );
    }
    log.record({ type: 'round.committed', folder: task.folder, commit: result.commit });
  }
  return planned.map(({ task }) => task);
}

/** Throws before any commit is made, if one would not hold its task's work or would not pass. */
async function planCommits(ports: ManagePorts, repository: Repository, signal: AbortSignal): Promise<Planned[]> {
  const { snapshots } = ports.head;
  const { state } = ports.log;
  const dirty = await repository.dirtyPaths();
  const onDisk = await snapshots.take();
  let committed = await snapshots.editTree(onDisk, await repository.committedVersions(dirty));
  const planned: Planned[] = [];
  for (const task of uncommittedRounds(state))
    planned.push({ task, files: await filesToCommit(ports, task, lastTreeOf(task)) });
  const paths = new Set(planned.flatMap(({ files }) => pathsOf(files.map(({ verified }) => verified))));
  const isAnyLeft = paths.size === 0 || dirty.some((path) => paths.has(path));

  const due: Planned[] = [];
  for (const { task, files } of planned) {
    const wasCutShort = await repository.has(trailerOf(state, task));
    if (wasCutShort) due.push({ task, files });
    if (wasCutShort || !isAnyLeft) continue;
    const { tree, conflicts } = await snapshots.mergeTrees(
      task.baseline.tree,
      committed,
      await workAlone(snapshots, task, files),
    );
    if (conflicts.length > 0) {
      throw new UserError(
        `Nothing was committed, because the change of ${quote(task)} to ${listSome(conflicts)} cannot be told apart from edits of yours. Commit those files yourself.`,
      );
    }
    // The user has committed this one by hand.
    if (tree === committed && files.length > 0) continue;
    await assertPasses(ports, task, { tree, onDisk }, signal);
    committed = tree;
    due.push({ task, files });
  }
  return due;
}

/** The task's verified tree, with nothing changed from its base but `files`. */
async function workAlone(snapshots: Snapshots, task: TaskRecord, files: FileToCommit[]): Promise<string> {
  const own = new Set(files.map(({ verified }) => verified.path));
  const others = (await snapshots.changes(task.baseline.tree, lastTreeOf(task))).filter(({ path }) => !own.has(path));
  return snapshots.editTree(lastTreeOf(task), undoing(others));
}

/** A commit that will differ from the tree that passed, as by the user's edits, is checked in a copy. */
async function assertPasses(
  ports: ManagePorts,
  task: TaskRecord,
  { tree, onDisk }: { tree: string; onDisk: string },
  signal: AbortSignal,
): Promise<void> {
  const { log, head: workspace, rules } = ports;
  if (!task.verifiedBy) return;
  const differing = (await sourceChangedSince(workspace.snapshots, log.state, task.verifiedBy.tree, tree)).filter(
    (path) => path !== rules.settingsFile && !rules.planDocuments.includes(path) && !isPrivate(path),
  );
  const passed = loadBaseline(ports, task.verifiedBy.baseline);
  const checks = bindingChecks(passed);
  if (differing.length === 0 || checks.length === 0) return;
  log.notice(
    'info',
    `The commit of ${quote(task)} differs in ${listSome(differing)} from what passed, so the checks run on it.`,
  );
  const copy = { description: 'with what the commit would hold', watchedTree: onDisk };
  const plan = {
    purpose: 'commit',
    task: null,
    tree,
    workspace,
    copy,
    previous: null,
    outputFile: `${task.folder}/commit.log`,
    signal,
  };
  const tried = await tryChecks(ports, plan, (runner) => measureBaseline(checks, passed, runner));
  const failures = newFailures(passed, tried.judged.baseline.results);
  if (failures.length === 0) return;
  throw new UserError(
    `Nothing was committed, because the commit of ${quote(task)} would fail ${listSome(failures)}. It passed with another version of ${listSome(differing)}. If that is yours, commit it first.`,
  );
}

/** The checklist with the boxes of the `later` tasks open, and with no task in progress. */
function checklistBefore(
  { checklist }: Pick<ManagePorts, 'checklist'>,
  later: Planned[],
  own: TaskRecord,
): string | null {
  if (!checklist.file.exists()) return null;
  const current = checklist.read();
  const toOpen = later.flatMap(({ task }) => (task.key !== own.key && current.byKey.get(task.key)) || []);
  const begun = current.tasks.filter(({ status }) => status === 'running').map((item) => ({ item, mark: ' ' }));
  return withMarks(current, [...begun, ...toOpen.flatMap(reopenChanges)]);
}
