// What a session in a side lane shares with the others: the checklist, and protected files outside every worktree.

import { dirname, join, relative } from 'node:path';
import type { ChecklistKeeper } from '../checklist/keeper.ts';
import { activeTasks, lastSession } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState } from '../log/state.ts';
import { relativeInside } from '../text/paths.ts';
import type { Captured, Workspace } from './ports.ts';

/** Call `reviewEdits` next, which judges them as it judges any agent's. */
export async function takeChecklistEdits(log: RunLog, { side, lane }: Workspace): Promise<void> {
  const { savedAt = null } = (await side?.returnChecklist()) ?? {};
  if (savedAt === null) return;
  log.notice(
    'warning',
    `The edits to the checklist in lane ${lane} could not be taken over. They are saved in ${savedAt}.`,
  );
}

/**
 * The protected files as they should be. A session or a trial in another lane may have changed a git hook just now,
 * and its change must not become what is put back.
 */
export function captureOutsideFiles(state: RunState, { outsideFiles, lane }: Workspace): Captured {
  const own = outsideFiles.capture();
  const sessions = activeTasks(state).flatMap((task) => (task.lane === lane ? [] : (lastSession(task) ?? [])));
  const trials = [...state.openTrials.values()].flatMap(({ place, watched }) =>
    place.lane === lane ? [] : (watched ?? []),
  );
  const running = sessions.find(({ seen }) => seen === null) ?? trials[0];
  if (!running) return own;
  // The worktrees lie side by side, so such a file has the same name from each.
  const isShared = ([name]: [string, string]): boolean => name.startsWith('../');
  return Object.fromEntries([
    ...Object.entries(own).filter((entry) => !isShared(entry)),
    ...Object.entries(running.outsideFiles).filter(isShared),
  ]);
}

export function lendChecklist(log: RunLog, { side, lane }: Workspace): void {
  const savedAt = side?.lendChecklist().savedAt;
  if (savedAt)
    log.notice('warning', `The checklist in lane ${lane} is only a copy, and was edited. That is saved in ${savedAt}.`);
}

/** The checklist as the workspace has it, and the documents that go with it. */
export function documentsOf(checklist: ChecklistKeeper, workspace: Workspace): string[] {
  const documents = checklist.file.documents(checklist.read().format.documents, workspace.path);
  return [checklist.file.path, ...documents.map(({ path }) => path)].map((file) =>
    documentIn(workspace, checklist, file),
  );
}

/** Where the workspace has a document that lies beside the head's checklist. One that it lacks stays where it is. */
export function documentIn(
  { side, path, snapshots }: Workspace,
  { file: { path: ofHead } }: ChecklistKeeper,
  file: string,
): string {
  if (!side || relativeInside(path, file) !== null) return file;
  if (file === ofHead) return side.checklistPath;
  const twin = join(dirname(side.checklistPath), relative(dirname(ofHead), file));
  return snapshots.exists(relative(path, twin)) ? twin : file;
}
