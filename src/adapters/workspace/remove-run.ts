import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { EVENTS_FILE } from '../../engine/log/file-names.ts';
import { HaltError } from '../../engine/log/halt.ts';
import type { RunStart, RunState } from '../../engine/log/state.ts';
import type { WorktreeFacts } from '../../engine/manage/retention.ts';
import { isRepository, worktreesOf } from '../git/questions.ts';
import { namesIn } from '../store/folders.ts';
import { JournalReader } from '../store/journal.ts';
import { runFolder } from '../store/runs.ts';
import { UserFiles } from '../store/user-files.ts';
import { findInLanes } from './lane-contents.ts';
import { whatIsUnmerged } from './merge-state.ts';
import { findOwnCommits } from './own-commits.ts';
import { findOwnFiles } from './own-files.ts';
import { saveReplacedWork } from './replaced-work.ts';
import { runPaths, withChecklistOf } from './run-paths.ts';
import { isNamedForRun, removeWorktree, untickedBranch } from './worktree.ts';

export interface StoredRun {
  runId: string;
  /** As far as the log could be read. */
  state: RunState;
  isLogDamaged: boolean;
  lastActiveAt: number;
  /** The worktree that goes with the run's folder. Null also if the project has moved, since git has then lost it. */
  worktree: Worktree | null;
}

export interface ExaminedWorktree {
  facts: WorktreeFacts;
  /** The files to save before it is removed. */
  output: string[];
}

export function readStoredRun(stateFolder: string, runId: string): StoredRun {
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
  const named = state.started?.worktree;
  return {
    runId,
    state,
    isLogDamaged,
    lastActiveAt: state.lastEventAt || statSync(folder).mtimeMs,
    worktree: named && isNamedForRun(named, runId) && existsSync(named.repository) ? named : null,
  };
}

/** Null for a run in place. Throws if git fails, or a folder cannot be read. */
export async function examineWorktree(given: Project, { runId, state }: StoredRun): Promise<ExaminedWorktree | null> {
  const { started } = state;
  if (!started?.worktree) return null;
  const { worktree } = started;
  const inState = (condition: 'moved' | 'foreign' | 'unlinked' | 'locked' | 'branchInUse'): ExaminedWorktree => ({
    facts: { ...worktree, condition },
    output: [],
  });
  if (!existsSync(worktree.repository)) return inState('moved');
  if (!isNamedForRun(worktree, runId)) return inState('foreign');
  if (namesIn(worktree.path).length > 0 && !isRepository(worktree.path)) return inState('unlinked');
  const listed = await worktreesOf(worktree.repository);
  const others = listed.filter(({ path }) => path !== worktree.path);
  const branches: (string | null)[] = [worktree.branch, untickedBranch(worktree)];
  if (others.some(({ branch }) => branches.includes(branch))) return inState('branchInUse');
  if (listed.some(({ path, isLocked }) => path === worktree.path && isLocked)) return inState('locked');
  return examineContents(given, started, worktree, state);
}

/**
 * Removes the run whatever it holds. `filesToSave` are in its worktree, and null means that nothing at all is to be
 * saved. Returns where the copies are.
 */
export async function removeRun(
  project: Project,
  run: StoredRun,
  filesToSave: string[] | null,
): Promise<string | null> {
  const { stateFolder } = project;
  const folder = runFolder(stateFolder, run.runId);
  const saved = new UserFiles(stateFolder, run.worktree?.path ?? project.workspace, 'clean');
  saved.save(filesToSave ?? []);
  if (filesToSave && run.state.started && !run.state.started.worktree)
    await saveReplacedWork(project, run.state, saved);
  if (run.worktree) await removeWorktree(run.worktree);
  // The log goes first, so that what a kill leaves is no run that could be resumed without its files.
  rmSync(join(folder, EVENTS_FILE), { force: true });
  rmSync(folder, { recursive: true, force: true });
  return saved.savedAt;
}

async function examineContents(
  given: Project,
  started: RunStart,
  worktree: Worktree,
  state: RunState,
): Promise<ExaminedWorktree> {
  const project = withChecklistOf(given, state);
  const unmerged = await whatIsUnmerged(project, worktree, state);
  const paths = runPaths(project, started.runId, worktree);
  const { files, output } = await findOwnFiles(project, paths, worktree, state);
  const commits = await findOwnCommits(project, worktree);
  const inLanes = await findInLanes(project, started.runId, worktree, state);
  const onlyCopies = { files: [...files, ...inLanes.files], commits: [...commits, ...inLanes.commits] };
  return { facts: { ...worktree, condition: 'whole', unmerged, onlyCopies }, output: [...output, ...inLanes.output] };
}
