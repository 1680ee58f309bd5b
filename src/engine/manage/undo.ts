import { quote } from '../checklist/edits.ts';
import type { ChecklistKeeper } from '../checklist/keeper.ts';
import { readAndLogChecklist } from '../checklist/listing.ts';
import { needsOf } from '../checklist/needs.ts';
import { UserError } from '../errors.ts';
import { revertMessages, undoTrailerOf } from '../land/commit-message.ts';
import type { CommitResult } from '../land/ports.ts';
import { PLAIN_COMMIT } from '../land/ports.ts';
import type { Reopening } from '../log/commands.ts';
import type { Reopened } from '../log/events.ts';
import { allRecords, isUnfinished, unfinishedUpdate } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import type { Workspace } from '../task/ports.ts';
import { changesAmong, changesOfTask, stepsOfTask, touchedPaths } from '../task/task-changes.ts';
import { describeRestored, restoreUserFiles } from '../task/user-files.ts';
import { oneLine, tailOf } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { isPrivate } from '../verify/protected.ts';
import type { ManagePorts } from './ports.ts';

// Takes a finished task's work out of the head again. Where it was committed, a new commit reverts it.

export interface Undo {
  paths: string[];
  /** `reason` is the person's, and may be empty. */
  apply(reason: string, signal: AbortSignal): Promise<void>;
}

/** One time that the task was done. A task that was redone has several. */
interface Round {
  task: TaskRecord;
  tree: string;
  changes: Change[];
}

/** Throws if later work is in the way. `ofLaterRuns` are the tasks that other runs have done since. */
export async function planUndo(ports: ManagePorts, key: string, ofLaterRuns: TaskRecord[] = []): Promise<Undo> {
  const { log, head } = ports;
  const records = allRecords(log.state);
  const verified = records.find(({ state }) => state === 'verified');
  if (verified)
    throw new UserError(`${quote(verified)} is verified and waits for its commit, so resume the run first.`);
  if (unfinishedUpdate(log.state)) throw new UserError('An update is unfinished, so first finish it or roll it back.');
  assertNoTaskNeeds(ports.checklist, key);

  const rounds: Round[] = [];
  for (const task of records.filter((each) => each.key === key && each.state === 'done').reverse())
    rounds.push(await roundOf(ports, task));
  const conflicts = await head.snapshots.conflictsOf(rounds.map(({ changes }) => ({ changes, listing: null })));
  const first = rounds.at(-1)?.task;
  if (first && conflicts.length > 0) {
    const later = [...records.filter((other) => other.key !== key), ...ofLaterRuns];
    throw new UserError(await describeConflict(head, first, later, conflicts));
  }
  return {
    paths: [...new Set(rounds.flatMap(({ changes }) => pathsOf(changes)))].sort(),
    async apply(reason, signal) {
      for (const round of rounds) await undoRound(ports, round, reason, signal);
    },
  };
}

function assertNoTaskNeeds(checklist: ChecklistKeeper, key: string): void {
  const current = checklist.read();
  const { byKey } = needsOf(current);
  const dependent = current.tasks.findLast(
    (task) => task.status === 'done' && byKey.get(task.key)?.given.some((need) => need.key === key),
  );
  if (!dependent) return;
  throw new UserError(
    `Task ${dependent.id}, ${quote(dependent)}, is in the way, because its "after" names this task: undo it first, or use redo.`,
  );
}

/** Files that only the user changed meanwhile are no part of it. */
async function roundOf(ports: Pick<ManagePorts, 'log' | 'rules' | 'head'>, task: TaskRecord): Promise<Round> {
  const { snapshots } = ports.head;
  const tree = task.verifiedTree ?? task.baseline.tree;
  const paths = new Set((await stepsOfTask(snapshots, task)).flatMap(({ changes }) => pathsOf(changes)));
  const changes = changesAmong(await changesOfTask(ports, snapshots, task, tree), paths);
  for (const { before, after } of task.otherTasksTrees) {
    const shared = pathsOf(changesAmong(await snapshots.changes(before, after), new Set(pathsOf(changes))));
    if (shared.length > 0)
      throw new UserError(`Another task changed ${listSome(shared)} while ${quote(task)} was unfinished, so use redo.`);
  }
  return { task, tree, changes };
}

async function describeConflict(
  head: Workspace,
  task: TaskRecord,
  others: TaskRecord[],
  conflicts: string[],
): Promise<string> {
  const doneAt = ({ attempts }: TaskRecord): number => attempts.at(-1)?.startedAt ?? 0;
  const inPlace = others.filter((other) => other.state === 'done' || (isUnfinished(other) && !other.setAside));
  for (const other of inPlace.filter((each) => doneAt(each) >= doneAt(task)).reverse()) {
    const touched = await touchedPaths(head.snapshots, other);
    const shared = conflicts.filter((path) => touched.has(path));
    if (shared.length === 0) continue;
    return `Task ${other.id}, ${quote(other)}, is in the way, because it changed the same lines of ${listSome(shared)}: undo it first, or use redo.`;
  }
  return `The lines that ${quote(task)} changed in ${listSome(conflicts)} have been edited since, so undo them by hand or use redo.`;
}

async function undoRound(
  ports: Pick<ManagePorts, 'log' | 'files' | 'settings' | 'checklist' | 'head' | 'repository'>,
  round: Round,
  reason: string,
  signal: AbortSignal,
): Promise<void> {
  const { log, files, head, checklist } = ports;
  const { task, changes } = round;
  const { snapshots } = head;
  const patch = `${task.folder}/undone.patch`;
  await snapshots.savePatch(changes, files.locate(patch));
  const before = await snapshots.take();
  await snapshots.undo([{ changes, listing: task.attempts[0]?.sessions[0]?.listing ?? null }], 'rollback');
  const after = await snapshots.take();
  checklist.reopen(task.key);

  const result = task.commit === null ? null : await commitRevert(ports, round, reason, signal);
  if (result && result.outcome !== 'committed') {
    await snapshots.undo([{ changes: await snapshots.changes(before, after), listing: null }], 'integrate');
    checklist.tick(task.key);
    signal.throwIfAborted();
    const said = result.outcome === 'refused' ? `: ${oneLine(tailOf(result.message, 300))}` : '.';
    throw new UserError(`Nothing was undone, because git refused the commit that reverts ${quote(task)}${said}`);
  }
  for (const message of describeRestored(restoreUserFiles(head, task))) log.notice('info', message);
  log.record({ type: 'task.undone', task: task.key, folder: task.folder, patch, commit: result?.commit ?? null });
}

/** Null if this launch makes no commits. */
async function commitRevert(
  { log, head, repository, settings }: Pick<ManagePorts, 'log' | 'settings' | 'head' | 'repository'>,
  { task, tree, changes }: Round,
  reason: string,
  signal: AbortSignal,
): Promise<CommitResult | null> {
  if (!repository) return null;
  const paths = new Set(pathsOf(changes).filter((path) => !isPrivate(path)));
  const reverse = changesAmong(await head.snapshots.changes(tree, task.baseline.tree), paths);
  return repository.commit({
    messages: revertMessages(log.state, task, settings, reason),
    trailer: undoTrailerOf(log.state, task),
    branch: (await repository.look()).name,
    files: reverse.map((verified) => ({
      verified,
      changes: [verified],
      passedThrough: [],
      ifHeadDiffers: 'merge',
      ifUntracked: 'leave',
    })),
    ...PLAIN_COMMIT,
    notice: (message) => log.notice('warning', message),
    signal,
  });
}

// Carries out the redos and undos that have been accepted.

/**
 * Returns, by task, why any was refused. `isForNextRun` says that this run is over for good. Each reopening can be made
 * again after a crash.
 */
export async function reopenTasks(
  ports: ManagePorts,
  signal: AbortSignal,
  isForNextRun = false,
): Promise<Map<string, string>> {
  const { log } = ports;
  const refusals = new Map<string, string>();
  for (let command = log.state.reopenings[0]; command; command = log.state.reopenings[0]) {
    try {
      await reopen(ports, command, signal);
      const { task, text: reason } = command;
      log.record({
        type: 'task.reopened',
        task,
        reason,
        wasUndone: command.type === 'undo',
        answers: answersIn(log.state.tasks.get(task)),
        isForNextRun,
      });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      log.record({ type: 'reopening.refused', command, reason: error.message });
      refusals.set(command.task, error.message);
    }
  }
  readAndLogChecklist(ports);
  return refusals;
}

function answersIn(task: TaskRecord | undefined): Reopened['answers'] {
  const own = task?.exchanges.flatMap(({ question, answer }) => (answer === null ? [] : { question, answer }));
  return [...(task?.reopened?.answers ?? []), ...(own ?? [])];
}

async function reopen(ports: ManagePorts, { type, task, text }: Reopening, signal: AbortSignal): Promise<void> {
  const { checklist } = ports;
  if (!checklist.read().byKey.has(task)) throw new UserError('That task is no longer in the checklist.');
  checklist.file.assertWritable();
  if (type === 'undo') await (await planUndo(ports, task)).apply(text, signal);
  checklist.reopen(task);
}
