import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { relativeInside } from '../adapters/store/inside.ts';
import { type JournalReader, journalPath } from '../adapters/store/journal.ts';
import { readRun, runFolder, runIds } from '../adapters/store/runs.ts';
import { readIfThere, replaceFile } from '../adapters/store/text-file.ts';
import { withMarks } from '../engine/checklist/marks.ts';
import type { Checklist } from '../engine/checklist/model.ts';
import { parseChecklist } from '../engine/checklist/parse.ts';
import { UserError } from '../engine/errors.ts';
import type { Worktree } from '../engine/run/events.ts';
import { isResumable, unfinishedTasks } from '../engine/run/state.ts';
import type { Project } from './project.ts';

/** Where a run's work is done: in the project itself, or in a worktree with its own copy of the checklist. */
export interface Place {
  runId: string;
  folder: string;
  workspace: string;
  tasksFile: string;
  worktree: Worktree | null;
}

/** How the log names the checklist: from the workspace if it can, so that a project may be moved. */
export const checklistName = ({ workspace, tasksFile }: Project): string =>
  relativeInside(workspace, tasksFile) ?? tasksFile;

export function placeOf(project: Project, runId: string, worktree: Worktree | null): Place {
  const folder = runFolder(project.stateFolder, runId);
  if (!worktree) return { runId, folder, worktree, workspace: project.workspace, tasksFile: project.tasksFile };
  if (!existsSync(worktree.repository)) {
    throw new UserError(
      `Run ${runId} has a worktree of ${worktree.repository}, which has moved. Move it back; or run "git worktree repair", ` +
        `take what you want from the branch ${worktree.branch}, and drop the run with "agy-runner clean ${runId} --force".`,
    );
  }
  const inside = relativeInside(worktree.repository, project.tasksFile);
  const tasksFile =
    inside === null ? join(folder, 'worktree', basename(project.tasksFile)) : join(worktree.path, inside);
  return {
    runId,
    folder,
    worktree,
    tasksFile,
    workspace: join(worktree.path, relativeInside(worktree.repository, project.workspace) ?? ''),
  };
}

/** The unfinished run of this checklist, if there is one. A damaged log throws: it is never passed over. */
export async function findResumable(project: Project): Promise<JournalReader | null> {
  if (!project.settings.checkpoint.enabled) return null;
  const runId = runIds(project.stateFolder).findLast((id) =>
    mayBeAbout(runFolder(project.stateFolder, id), checklistName(project)),
  );
  const reader = runId === undefined ? null : readRun(project.stateFolder, runId);
  if (!reader?.state.started || !isResumable(reader.state)) return null;
  const { started, ended } = reader.state;
  if (
    started.worktree &&
    existsSync(started.worktree.repository) &&
    ended?.outcome === 'completed' &&
    unfinishedTasks(reader.state).length === 0
  ) {
    const { isMerged } = await import('../adapters/git/worktree.ts');
    return (await isMerged(started.worktree)) ? null : reader;
  }
  if (started.worktree || !project.settings.git.worktree) return reader;
  if (unfinishedTasks(reader.state).length === 0) return null;
  throw new UserError(
    `Run ${runId} has an unfinished task in this checkout. Finish it without --worktree, or undo it with "agy-runner rollback".`,
  );
}

function mayBeAbout(folder: string, name: string): boolean {
  const log = existsSync(journalPath(folder)) ? readFileSync(journalPath(folder)) : Buffer.alloc(0);
  // A runner that died before its first event left nothing to resume.
  if (!log.includes('\n')) return false;
  try {
    return (JSON.parse(log.toString('utf8', 0, log.indexOf('\n'))).tasksFile ?? name) === name;
  } catch {
    return true;
  }
}

/** The user's checklist as a worktree run last saw it. */
export const checklistAsCopied = ({ folder }: Place): string => join(folder, 'checklist.user.md');

/** Copies the user's checklist into the worktree, and again whenever they have edited it, keeping the marks made there. */
export function copyChecklistIn(project: Project, place: Place): void {
  const source = checklistFile(project.tasksFile).read();
  const seen = readIfThere(checklistAsCopied(place));
  const copy = readIfThere(place.tasksFile);
  if (source === seen && copy !== null) return;
  const parse = (text: string): Checklist => parseChecklist(text, project.tasksFile, project.settings.checklist);
  const [users, earlier, ours] = [
    parse(source),
    parse(seen ?? source),
    parse(seen === null ? source : (copy ?? source)),
  ];
  const marks = users.boxes.flatMap((box) => {
    const mark = ours.byKey.get(box.key)?.mark;
    return mark !== undefined && box.mark === earlier.byKey.get(box.key)?.mark ? [{ box, mark }] : [];
  });
  mkdirSync(dirname(place.tasksFile), { recursive: true });
  // A link that git checked out may lead back to the user's own file.
  if (lstatSync(place.tasksFile, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(place.tasksFile);
  replaceFile(
    place.tasksFile,
    withMarks(
      users,
      marks.filter(({ box, mark }) => box.mark !== mark),
    ),
  );
  replaceFile(checklistAsCopied(place), source, 0o600);
}
