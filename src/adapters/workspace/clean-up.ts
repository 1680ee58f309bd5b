import { rmSync } from 'node:fs';
import type { Project } from '../../engine/checklist/project.ts';
import { codeOf, messageOf, UserError } from '../../engine/errors.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { reasonToKeep } from '../../engine/manage/retention.ts';
import { GitError } from '../git/git.ts';
import { pruneSnapshots } from '../git/prune-snapshots.ts';
import { runIds } from '../store/runs.ts';
import { savedFolders } from '../store/user-files.ts';
import { examineWorktree, readStoredRun, removeRun, type StoredRun } from './remove-run.ts';

const DAY_MS = 86_400_000;

export interface CleanRequest {
  /** Null means every run, and the saved copies too. */
  runIds: string[] | null;
  olderThanDays: number | null;
  force: boolean;
  dryRun: boolean;
}

export type Cleaned =
  | { kind: 'removed'; runId: string; worktree: Worktree | null; savedAt: string | null }
  | { kind: 'kept'; runId: string; reason: string }
  | { kind: 'failed'; runId: string; problem: string }
  | { kind: 'removedCopies'; path: string };

/** Removes runs, saved copies and snapshots, and yields what became of each. All but a dry run needs the lock. */
export async function* cleanUp(project: Project, request: CleanRequest): AsyncGenerator<Cleaned> {
  const { stateFolder } = project;
  const { runIds: wanted, olderThanDays, force, dryRun } = request;
  const now = Date.now();
  const isOldEnough = (time: number): boolean => !olderThanDays || now - time >= olderThanDays * DAY_MS;
  const removesCopies = wanted === null && (force || olderThanDays !== null);
  // Listed first, so that the copies that are made below stay.
  const copies = removesCopies ? savedFolders(stateFolder).filter(({ savedAt }) => isOldEnough(savedAt)) : [];

  const runs = runIds(stateFolder).map((id) => readStoredRun(stateFolder, id));
  for (const [index, run] of runs.entries()) {
    const isWanted = wanted === null || wanted.includes(run.runId);
    if (isWanted && isOldEnough(run.lastActiveAt)) yield await cleanRun(project, run, runs.slice(index + 1), request);
  }
  for (const { path } of copies) {
    if (!dryRun) rmSync(path, { recursive: true, force: true });
    yield { kind: 'removedCopies', path };
  }
  if (!dryRun) await pruneSnapshots(stateFolder);
}

async function cleanRun(
  project: Project,
  run: StoredRun,
  later: StoredRun[],
  { force, dryRun }: CleanRequest,
): Promise<Cleaned> {
  const { runId, state, isLogDamaged, worktree } = run;
  try {
    const examined = force || isLogDamaged ? null : await examineWorktree(project, run);
    const laterRuns = later.map((other) => other.state);
    const reason = force ? null : reasonToKeep({ state, isLogDamaged, laterRuns, worktree: examined?.facts ?? null });
    if (reason !== null) return { kind: 'kept', runId, reason };
    const savedAt = dryRun ? null : await removeRun(project, run, force ? null : (examined?.output ?? []));
    return { kind: 'removed', runId, worktree, savedAt };
  } catch (error) {
    const isForeseen = error instanceof GitError || error instanceof UserError || codeOf(error) !== undefined;
    if (!isForeseen) throw error;
    return { kind: 'failed', runId, problem: messageOf(error) };
  }
}
