import { existsSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Worktree } from '../../engine/log/events.ts';
import { HaltError } from '../../engine/log/halt.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { RunFacts, WorktreeFacts } from '../../engine/run/retention.ts';
import { isAmong } from '../../engine/verify/globs.ts';
import { dirtyIn } from '../git/repository.ts';
import { namesIn } from '../store/folders.ts';
import { relativeInside } from '../store/inside.ts';
import { JournalReader } from '../store/journal-reader.ts';
import { runFolder } from '../store/runs.ts';
import { readIfThere } from '../store/text-file.ts';
import { isMerged, removeWorktree } from './worktree.ts';

export interface ExaminedRun {
  facts: RunFacts;
  lastActiveAt: number;
  /** The worktree that goes with the run's folder. */
  removableWorktree: Worktree | null;
}

export async function examineRun(stateFolder: string, runId: string): Promise<ExaminedRun> {
  const folder = runFolder(stateFolder, runId);
  const reader = new JournalReader(folder);
  let isLogDamaged = false;
  try {
    reader.read();
  } catch (error) {
    if (!(error instanceof HaltError)) throw error;
    isLogDamaged = true;
  }
  const { state } = reader;
  const worktree = await examineWorktree(state, runId);
  return {
    facts: { state, isLogDamaged, worktree },
    lastActiveAt: state.lastEventAt || statSync(folder).mtimeMs,
    removableWorktree: worktree?.hasMoved ? null : worktree,
  };
}

export async function removeRun(stateFolder: string, runId: string, worktree: Worktree | null): Promise<void> {
  if (worktree) await removeWorktree(worktree);
  rmSync(runFolder(stateFolder, runId), { recursive: true, force: true });
  if (namesIn(join(stateFolder, 'runs')).length === 0)
    rmSync(join(stateFolder, 'snapshots'), { recursive: true, force: true });
}

async function examineWorktree(state: RunState, runId: string): Promise<WorktreeFacts | null> {
  const worktree = state.started?.worktree;
  if (!worktree) return null;
  if (!existsSync(worktree.repository)) return { ...worktree, hasMoved: true };
  // The log names what to delete, so it is believed only if the names are the ones that this run would have been given.
  if (worktree.branch !== `agy-runner/${runId}` || !worktree.path.endsWith(`-${runId}`)) return null;
  return {
    ...worktree,
    hasMoved: false,
    isMerged: await isMerged(worktree),
    hasOwnEdits: await hasOwnEdits(worktree, state),
  };
}

/** Whether the worktree holds an uncommitted file that is neither the checks' own nor a copy of one of the user's. */
async function hasOwnEdits({ path, repository }: Worktree, { started, checkFiles }: RunState): Promise<boolean> {
  const dirty = existsSync(join(path, '.git')) ? await dirtyIn(path, '') : [];
  const workspace = started?.workspace ?? repository;
  return dirty.some((name) => {
    const users = join(repository, name);
    const isChecklist = users === resolve(workspace, started?.tasksFile ?? '');
    const isFromChecks = isAmong(relativeInside(workspace, users) ?? '', checkFiles);
    return !isChecklist && !isFromChecks && readIfThere(join(path, name)) !== readIfThere(users);
  });
}
