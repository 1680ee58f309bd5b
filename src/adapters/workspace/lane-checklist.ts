import { checklistAfterLane } from '../../engine/checklist/copies.ts';
import { mergeText } from '../git/merge-file.ts';
import { laneFile } from './worktree.ts';
import { writeCopy } from './worktree-checklist.ts';
// An agent in a side lane reads and edits that worktree's own copy of the checklist. The marks are made in the head's.

import { readFileSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { RunPaths } from '../../engine/land/run-paths.ts';
import type { SideLane } from '../../engine/task/ports.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { readTextIfThere, replaceFile } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';

type LaneChecklist = Omit<SideLane, 'followBranch'>;

/** `path` is the copy's. It is the head's own if the checklist lies outside the repository. */
export function laneChecklist(
  project: Project,
  { tasksFile, runFolder }: RunPaths,
  path: string,
  lane: number,
): LaneChecklist {
  const { stateFolder } = project;
  const ofHead = checklistFile(tasksFile, { stateFolder, runFolder });
  const asLent = laneFile(runFolder, lane, 'checklist');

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
      if (path === tasksFile) return;
      const bytes = readFileSync(tasksFile);
      rmSync(asLent, { force: true });
      writeCopy(path, bytes, runFolder);
      replaceFile(asLent, bytes, 0o600);
    },
    async returnChecklist() {
      const lent = readTextIfThere(asLent);
      const edited = readTextIfThere(path);
      const copies = new UserFiles(stateFolder, dirname(path), 'checklist');
      const isEdited = lent !== null && edited !== null && edited !== lent;
      if (isEdited && !(await carryOver(lent, edited))) copies.save([basename(path)]);
      rmSync(asLent, { force: true });
      return { savedAt: copies.savedAt };
    },
  };
}
