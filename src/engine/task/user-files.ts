import { allRecords, lastSession } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { capitalised, listSome } from '../text/format.ts';
import type { Change } from '../verify/changes.ts';
import { pathsOf } from '../verify/changes.ts';
import type { Culprit, LostFiles, RestoredFiles, TaskPorts, Workspace } from './ports.ts';
import type { After } from './protect.ts';
import { stepsOfTask, withoutCheckOutput } from './task-changes.ts';

// The user's files that git does not have. What a session or a check destroys of them is saved, and reported.

const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

type GuardPorts = Pick<TaskPorts, 'log'>;

/** Call it before a session or the checks, once a snapshot has been taken. */
export async function keepUserFiles(
  { log }: GuardPorts,
  { ignoredFiles }: Workspace,
  signal?: AbortSignal,
): Promise<void> {
  const { linked = [], unkept = [] } = (await ignoredFiles?.keep(signal)) ?? {};
  if (linked.length > 0) {
    const effect = 'so a hard link guards it against being deleted, but not against being overwritten';
    log.notice(
      'warning',
      `There is no room to copy ${listSome(linked)}, ${effect}. checkpoint.maxIgnoredMb sets the room.`,
    );
  }
  if (unkept.length > 0)
    log.notice('warning', `No copy of ${listSome(unkept)} can be kept. --worktree keeps the agent away from it.`);
}

/** `changes` are those that have been left in place. */
export async function saveLostUserFiles(
  { log }: GuardPorts,
  workspace: Workspace,
  { task, by, after, changes }: { task: TaskRecord | null; by: Culprit; after: After; changes: Change[] },
): Promise<void> {
  const { ignoredFiles, snapshots, checks } = workspace;
  if (!ignoredFiles) return;
  const report = (lost: LostFiles): void => {
    const isAtBaseline = task === null && lost.deleted.length === 0;
    // The user's own checks rewrite these whoever runs them, and an earlier run has said so.
    const isKnown = isAtBaseline && checks.madeEarlier(lost.rewritten).length === lost.rewritten.length;
    const message = describeLoss(lost, by === 'session' ? 'the agent' : 'the checks');
    log.notice(isKnown ? 'info' : 'warning', `${capitalised(message)}.`);
    if (!isKnown) log.record({ type: 'userFiles.lost', task: task?.key ?? null, message, record: lost.record });
    if (isAtBaseline) checks.remember(lost.rewritten, []);
  };
  await ignoredFiles.saveLost(by, report, after.ignoredChanged);

  const destroyed = await usersAmong(
    log.state,
    workspace,
    changes.filter(
      ({ kind, before, after }) => kind === 'deleted' || (after === EMPTY_BLOB && before !== null && before !== after),
    ),
  );
  if (destroyed.length === 0) return;
  const deleted = pathsOf(destroyed.filter(({ after }) => after === null));
  const rewritten = pathsOf(destroyed.filter(({ after }) => after !== null));
  const savedAt = await snapshots.saveEarlier(destroyed, 'untracked');
  report({ deleted, rewritten, unsaved: [], savedAt, record: null });
}

/** The untracked files among `losses` that the run did not make itself. */
async function usersAmong(state: RunState, workspace: Workspace, losses: Change[]): Promise<Change[]> {
  const gone = withoutCheckOutput(losses, state).filter(
    ({ path, after }) => after !== null || !workspace.snapshots.exists(path),
  );
  const untracked = gone.length > 0 ? await workspace.untrackedAmong(gone) : [];
  if (untracked.length === 0) return [];
  const made = new Set(workspace.checks.madeEarlier(pathsOf(untracked)));
  for (const task of allRecords(state)) {
    const changes = (await stepsOfTask(workspace.snapshots, task)).flatMap((step) => step.changes);
    for (const { kind, path } of changes) if (kind === 'added') made.add(path);
  }
  return untracked.filter(({ path }) => !made.has(path));
}

function describeLoss({ deleted, rewritten, unsaved, savedAt }: LostFiles, culprit: string): string {
  const acts = [
    ...(deleted.length > 0 ? [`deleted ${listSome(deleted)}`] : []),
    ...(rewritten.length > 0 ? [`rewrote ${listSome(rewritten)}`] : []),
  ];
  return [
    `${culprit} ${acts.join(' and ')}, which git does not have`,
    ...(savedAt === null ? [] : [`What was there is saved in ${savedAt}`]),
    ...(unsaved.length > 0 ? [`There was no copy of ${listSome(unsaved)}`] : []),
  ].join('. ');
}

/** Puts back the ignored files that the task has destroyed. */
export function restoreUserFiles({ ignoredFiles }: Workspace, { lostUserFiles }: TaskRecord): RestoredFiles {
  const records = lostUserFiles.flatMap(({ record }) => record ?? []);
  return ignoredFiles && records.length > 0 ? ignoredFiles.restore(records) : { restored: [], leftAlone: [] };
}

export function describeRestored({ restored, leftAlone }: RestoredFiles): string[] {
  return [
    ...(restored.length > 0 ? [`Put back ${listSome(restored)}, which git ignores.`] : []),
    ...(leftAlone.length > 0
      ? [`Did not put back ${listSome(leftAlone)}, which git ignores: it has changed since, or its saved copy is gone.`]
      : []),
  ];
}

/** Call it when no agent and no check is at work. */
export function pruneIgnoredCopies({ log }: GuardPorts, { ignoredFiles }: Workspace): void {
  const { openTrials, tasks } = log.state;
  const isAllSeen = openTrials.size === 0 && [...tasks.values()].every((task) => lastSession(task)?.seen !== null);
  if (isAllSeen) ignoredFiles?.prune();
}
