import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { checklistAfterLane, hasOwnLines } from '../../engine/checklist/copies.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { type RunPaths, runPaths, withChecklistOf } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { lastTreeOf } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { laneHolders } from '../../engine/run/schedule.ts';
import { allEnded } from '../../engine/steps.ts';
import type { SideLane } from '../../engine/task/ports.ts';
import { git } from '../git/git.ts';
import { mergeText } from '../git/merge-file.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { namesIn } from '../store/folders.ts';
import { disk } from '../store/project.ts';
import { readTextIfThere, replaceFile } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';
import { type OpenedWorkspace, openWorkspace, type WorkspaceOptions } from './workspace.ts';
import { assertIsWorktree, checkOutLanes, laneFile, saveHalfMade, worktreeOfLane } from './worktree.ts';
import { writeCopy } from './worktree-checklist.ts';

// The worktrees in which tasks run side by side. Each is made once, and used again for task after task.

/** `paths` are the head's. */
export type LaneOptions = Omit<WorkspaceOptions, 'lane'>;

/** Lanes 1 to `count`. Any that is not there is made. */
export async function openSideLanes(
  options: LaneOptions,
  worktree: Worktree,
  state: RunState,
  count: number,
): Promise<OpenedWorkspace[]> {
  const { project, paths } = options;
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const isMissing = (lane: number): boolean =>
    !existsSync(laneFile(paths.runFolder, lane, 'ready')) || namesIn(worktreeOfLane(worktree, lane).path).length === 0;
  const missing = numbers.filter(isMissing);
  for (const lane of missing) {
    const savedAt = saveHalfMade(project.stateFolder, worktreeOfLane(worktree, lane));
    if (savedAt) project.notices.push(`Lane ${lane} was half made, so it is new. Its files are saved in ${savedAt}.`);
    for (const name of ['ready', 'index', 'installed', 'checklist'] as const)
      rmSync(laneFile(paths.runFolder, lane, name), { force: true });
    writeFileSync(laneFile(paths.runFolder, lane, 'new'), '');
  }
  await checkOutLanes(missing.map((lane) => worktreeOfLane(worktree, lane)));
  const open = async (lane: number): Promise<OpenedWorkspace> => {
    const own = worktreeOfLane(worktree, lane);
    const isNew = missing.includes(lane);
    assertIsWorktree(own);
    const workspace = await openLane(options, own, state, lane);
    // Somebody has deleted the folder, and the snapshots still have the task's work.
    const holder = isNew && laneHolders(state).find((task) => task.lane === lane);
    if (holder) await workspace.snapshots.checkOut(await workspace.snapshots.take(), lastTreeOf(holder));
    if (!isNew) return workspace;
    const checklist = readTextIfThere(workspace.side?.checklistPath ?? '') ?? '';
    writeFileSync(laneFile(paths.runFolder, lane, 'checklist-seen'), checklist, { mode: 0o600 });
    writeFileSync(laneFile(paths.runFolder, lane, 'ready'), '');
    return workspace;
  };
  return allEnded(numbers.map(open));
}

async function openLane(options: LaneOptions, own: Worktree, state: RunState, lane: number): Promise<OpenedWorkspace> {
  const { project, paths: ofHead } = options;
  const paths = runPaths(disk, project, ofHead.runId, own);
  mkdirSync(paths.workspace, { recursive: true });
  const workspace = await openWorkspace({ ...options, paths, lane });
  // Only the holder of the run's lock works here, so these are a dead process's.
  for (const name of ['index.lock', 'HEAD.lock']) {
    if (workspace.location) rmSync(join(workspace.location.gitFolder, name), { force: true });
  }
  return {
    ...workspace,
    side: {
      ...laneChecklist(withChecklistOf(project, state), ofHead, paths.tasksFile, lane),
      async followBranch() {
        // An agent that may use git can have checked a branch out, and that must not be moved.
        const tip = `refs/heads/${own.branch}`;
        await Promise.all([
          git(own.path, ['update-ref', '--no-deref', 'HEAD', tip]),
          git(own.path, ['read-tree', '--reset', '--no-recurse-submodules', tip]),
        ]);
      },
    },
  };
}

// An agent in a side lane reads and edits that worktree's own copy of the checklist. The marks are made in the head's.

type LaneChecklist = Omit<SideLane, 'followBranch'>;

/** `path` is the copy's. It is the head's own if the checklist lies outside the repository. */
function laneChecklist(
  project: Project,
  { tasksFile, runFolder }: RunPaths,
  path: string,
  lane: number,
): LaneChecklist {
  const { stateFolder } = project;
  const ofHead = checklistFile(tasksFile, { stateFolder, runFolder });
  const asLent = laneFile(runFolder, lane, 'checklist');
  const lastSeen = laneFile(runFolder, lane, 'checklist-seen');

  /** Returns whether it could. */
  async function carryOver(lent: string, edited: string): Promise<boolean> {
    const ours = ofHead.read();
    const merged = await checklistAfterLane(mergeText, project, { ours, lent, edited });
    if (merged === null || merged === ours) return merged !== null;
    // Another lane's box may have been marked meanwhile.
    if (ofHead.read() !== ours) return carryOver(lent, edited);
    ofHead.write(merged);
    return true;
  }

  return {
    checklistPath: path,
    lendChecklist() {
      if (path === tasksFile) return { savedAt: null };
      const copies = new UserFiles(stateFolder, dirname(path), 'checklist');
      const known = [readTextIfThere(lastSeen), ofHead.read()];
      const copy = readTextIfThere(path);
      if (copy !== null && !known.includes(copy) && hasOwnLines(project, copy, known)) copies.save([basename(path)]);
      const bytes = readFileSync(tasksFile);
      rmSync(asLent, { force: true });
      writeCopy(path, bytes, runFolder);
      replaceFile(asLent, bytes, 0o600);
      return { savedAt: copies.savedAt };
    },
    async returnChecklist() {
      const lent = readTextIfThere(asLent);
      const edited = readTextIfThere(path);
      const copies = new UserFiles(stateFolder, dirname(path), 'checklist');
      const isEdited = lent !== null && edited !== null && edited !== lent;
      if (isEdited && !(await carryOver(lent, edited))) copies.save([basename(path)]);
      if (lent !== null && edited !== null) writeFileSync(lastSeen, edited, { mode: 0o600 });
      rmSync(asLent, { force: true });
      return { savedAt: copies.savedAt };
    },
  };
}
