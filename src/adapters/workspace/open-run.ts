import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Worktree } from '../../engine/log/events.ts';
import { RunLog } from '../../engine/log/run-log.ts';
import { logRunStart } from '../../engine/run/launch-events.ts';
import { shouldResume } from '../../engine/run/resume.ts';
import { systemClock } from '../clock.ts';
import { requireRepository } from '../git/locate.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { relativeInside } from '../store/inside.ts';
import { journalPath } from '../store/journal.ts';
import { JournalReader } from '../store/journal-reader.ts';
import { newRunId, readRun, runFolder, runIds } from '../store/runs.ts';
import { checklistName, type Project } from './project.ts';
import { type RunPaths, runPaths } from './run-paths.ts';
import type { WorkspaceLock } from './workspace-lock.ts';
import { copyChecklistIn } from './worktree-checklist.ts';

export interface OpenedRun {
  paths: RunPaths;
  /** It has read the log to its end. */
  reader: JournalReader;
  /** The run was begun just now. */
  isNew: boolean;
}

/** Opens the unfinished run of the project's checklist, or begins a new one, and readies its workspace. */
export async function openRun(project: Project, lock: WorkspaceLock, assertChecklist: () => void): Promise<OpenedRun> {
  const reader = await findResumable(project);
  const started = reader?.state.started;
  if (reader && started) {
    const paths = runPaths(project, started.runId, started.worktree);
    await enter(project, paths, lock, reader);
    return { paths, reader, isNew: false };
  }
  assertChecklist();
  return beginRun(project, lock);
}

/** The unfinished run of this checklist, if there is one. A damaged log throws: it is never passed over. */
export async function findResumable(project: Project): Promise<JournalReader | null> {
  const { settings, stateFolder } = project;
  if (!settings.checkpoint.enabled) return null;
  const runId = runIds(stateFolder).findLast((id) => mayBeAbout(runFolder(stateFolder, id), checklistName(project)));
  if (runId === undefined) return null;
  const reader = readRun(stateFolder, runId);
  const isWorktreeDone = async (): Promise<boolean> =>
    (await import('./merge-state.ts')).isMergedOrDropped(project, reader.state);
  return (await shouldResume(reader.state, settings, isWorktreeDone)) ? reader : null;
}

/** A run that never got as far as its first task leaves nothing behind. */
export async function discardRun({ runFolder, worktree }: RunPaths): Promise<void> {
  if (worktree) await (await import('./worktree.ts')).removeWorktree(worktree);
  rmSync(runFolder, { recursive: true, force: true });
}

async function beginRun(project: Project, lock: WorkspaceLock): Promise<OpenedRun> {
  const runId = newRunId(project.stateFolder);
  const worktree = project.settings.git.worktree ? await planWorktreeFor(project, runId) : null;
  const paths = runPaths(project, runId, worktree);
  const reader = new JournalReader(paths.runFolder);
  try {
    mkdirSync(paths.runFolder, { mode: 0o700 });
    const log = new RunLog(reader.state, lock.openJournal(reader), systemClock);
    logRunStart(log, { runId, workspace: project.workspace, tasksFile: checklistName(project), worktree });
    await enter(project, paths, lock, reader);
    return { paths, reader, isNew: true };
  } catch (error) {
    await discardRun(paths);
    throw error;
  }
}

async function planWorktreeFor({ workspace }: Project, runId: string): Promise<Worktree> {
  const location = await requireRepository(workspace, '--worktree');
  return (await import('./worktree.ts')).planWorktree(location, runId);
}

async function enter(project: Project, paths: RunPaths, lock: WorkspaceLock, reader: JournalReader): Promise<void> {
  await lock.watchOver(paths);
  const { worktree, runFolder } = paths;
  if (!worktree) return;
  const { state } = reader;
  const { stateFolder, settings, workspace } = project;
  const companions = checklistFile(project.tasksFile).companions();
  const copies = [
    ...settings.git.copyFiles.map((name) => resolve(workspace, name)),
    ...companions.filter((path) => relativeInside(worktree.repository, path) !== null),
  ];
  const { ensureWorktree } = await import('./worktree.ts');
  const savedFiles = await ensureWorktree({ worktree, state, stateFolder, runFolder, copies });
  mkdirSync(paths.workspace, { recursive: true });
  const savedChecklist = copyChecklistIn(project, paths, state);
  if (savedFiles)
    project.notices.push(`The worktree was half made, so it is new. Its files are saved in ${savedFiles}.`);
  if (savedChecklist)
    project.notices.push(
      `Your checklist has replaced the worktree's edited copy, which is saved in ${savedChecklist}.`,
    );
}

/** From the log's first line alone. One that cannot be read might be about any checklist. */
function mayBeAbout(folder: string, checklist: string): boolean {
  const log = existsSync(journalPath(folder)) ? readFileSync(journalPath(folder)) : Buffer.alloc(0);
  // A runner that died before its first event left nothing to resume.
  if (!log.includes('\n')) return false;
  try {
    return (JSON.parse(log.toString('utf8', 0, log.indexOf('\n'))).tasksFile ?? checklist) === checklist;
  } catch {
    return true;
  }
}
