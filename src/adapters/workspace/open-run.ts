import { mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import { checklistName } from '../../engine/checklist/project.ts';
import { phaseNamedIn } from '../../engine/goal/documents.ts';
import { documentsOfGeneratedPlan, recordAsGenerated } from '../../engine/goal/generated-plan.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { SOURCE_FILE } from '../../engine/log/file-names.ts';
import { RunLog } from '../../engine/log/run-log.ts';
import { shouldResume } from '../../engine/manage/resume.ts';
import { inheritanceFrom } from '../../engine/run/inheritance.ts';
import { logRunStart } from '../../engine/run/launch-events.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { systemClock } from '../clock.ts';
import { requireRepository } from '../git/locate.ts';
import { planDocuments } from '../store/checklist-file.ts';
import { JournalReader } from '../store/journal.ts';
import { planStore } from '../store/plan-records.ts';
import { runsOfChecklist } from '../store/run-choice.ts';
import { newRunId, readRun } from '../store/runs.ts';
import { readTextIfThere, replaceFile } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';
import { type RunPaths, runPaths, withChecklistOf } from './run-paths.ts';
import type { WorkspaceLock } from './workspace-lock.ts';
import { copyChecklistIn, parseIfPossible } from './worktree-checklist.ts';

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
  const isInPlace = started ? !started.worktree : !project.settings.git.worktree;
  if (isInPlace) await lock.claimCheckout();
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
  const runId = runsOfChecklist(stateFolder, checklistName(project)).at(-1);
  if (runId === undefined) return null;
  const reader = readRun(stateFolder, runId);
  // A run either writes its checklist or works through it, and a change that is asked for gets a run of its own.
  if (Boolean(reader.state.started?.goal) !== Boolean(project.goal) || project.goal?.change) return null;
  const isWorktreeDone = async (): Promise<boolean> =>
    (await import('./merge-state.ts')).isMergedOrDropped(project, reader.state);
  return (await shouldResume(reader.state, settings, isWorktreeDone)) ? reader : null;
}

/** A run that never got as far as its first task leaves nothing behind. */
export async function discardRun({ runFolder, worktree }: RunPaths, lock: WorkspaceLock): Promise<void> {
  if (worktree) await (await import('./worktree.ts')).removeWorktree(worktree);
  lock.closeJournal();
  rmSync(runFolder, { recursive: true, force: true });
}

async function beginRun(project: Project, lock: WorkspaceLock): Promise<OpenedRun> {
  const inheritance = inheritanceOf(project);
  const runId = newRunId(project.stateFolder);
  const worktree = project.settings.git.worktree ? await planWorktreeFor(project, runId) : null;
  const paths = runPaths(project, runId, worktree);
  const reader = new JournalReader(paths.runFolder);
  try {
    mkdirSync(paths.runFolder, { mode: 0o700 });
    const log = new RunLog(reader.state, lock.openJournal(reader), systemClock);
    const { workspace, goal: request } = project;
    if (request) recordAsGenerated(planStore, project, request, Date.now());
    if (request?.source) replaceFile(join(paths.runFolder, SOURCE_FILE), lock.secrets.mask(request.source.text), 0o600);
    const goal = request && { text: request.text, source: request.source?.path ?? null };
    logRunStart(log, { runId, workspace, tasksFile: checklistName(project), worktree, goal });
    if (request?.change) {
      const findings = request.change;
      log.record({ type: 'plan.sentBack', to: phaseNamedIn(findings) ?? 'requirements', by: 'person', findings });
    }
    if (inheritance) log.record(inheritance);
    await enter(project, paths, lock, reader);
    return { paths, reader, isNew: true };
  } catch (error) {
    await discardRun(paths, lock);
    throw error;
  }
}

/** What the checklist's last run leaves to a new one. */
export function inheritanceOf(project: Project): ReturnType<typeof inheritanceFrom> {
  const { settings, stateFolder } = project;
  const runId = settings.checkpoint.enabled && runsOfChecklist(stateFolder, checklistName(project)).at(-1);
  return runId ? inheritanceFrom(readRun(stateFolder, runId).state) : null;
}

async function planWorktreeFor({ workspace, settings }: Project, runId: string): Promise<Worktree> {
  const location = await requireRepository(workspace, settings.jobs > 1 ? '--jobs' : '--worktree');
  return (await import('./worktree.ts')).planWorktree(location, runId);
}

async function enter(project: Project, paths: RunPaths, lock: WorkspaceLock, reader: JournalReader): Promise<void> {
  await lock.watchOver(paths);
  const { worktree, runFolder } = paths;
  if (!worktree) return;
  const { state } = reader;
  const { stateFolder, settings, workspace } = project;
  const copies = [
    ...settings.git.copyFiles.map((name) => resolve(workspace, name)),
    ...documentsOfPlan(project).filter((path) => relativeInside(worktree.repository, path) !== null),
  ];
  const { ensureWorktree } = await import('./worktree.ts');
  const savedFiles = await ensureWorktree({ worktree, state, stateFolder, runFolder, copies });
  mkdirSync(paths.workspace, { recursive: true });
  refreshDocuments(project, paths);
  const aboutChecklist = await copyChecklistIn(withChecklistOf(project, state), paths, state);
  if (savedFiles)
    project.notices.push(`The worktree was half made, so it is new. Its files are saved in ${savedFiles}.`);
  if (aboutChecklist) project.notices.push(aboutChecklist);
}

/** It is the user's own files that are approved, and they may have been edited and approved again. */
function refreshDocuments(project: Project, { workspace }: RunPaths): void {
  const stale = documentsOfGeneratedPlan(planStore, project).filter((path) => {
    const users = readTextIfThere(join(project.workspace, path));
    return users !== null && users !== readTextIfThere(join(workspace, path));
  });
  const replacements = stale.map((path) => ({ path, source: join(project.workspace, path) }));
  if (stale.length > 0) new UserFiles(project.stateFolder, workspace, 'checklist').replace(replacements);
}

/** The plan's documents may not be committed yet. A plan that cannot be read has none. */
function documentsOfPlan(project: Project): string[] {
  const { tasksFile, workspace } = project;
  const format = parseIfPossible(project, readTextIfThere(tasksFile) ?? '')?.format;
  return planDocuments(tasksFile, format?.documents ?? [], workspace).map(({ path }) => path);
}
