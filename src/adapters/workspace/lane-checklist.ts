// An agent in a side lane reads and edits that worktree's own copy of the checklist. The marks are made in the head's.

import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { withMarksOfCopy } from '../../engine/checklist/merge-marks.ts';
import type { Project } from '../../engine/checklist/project.ts';
import type { SideLane } from '../../engine/task/ports.ts';
import { mergeThreeWay } from '../git/merge-file.ts';
import { checklistFile } from '../store/checklist-file.ts';
import { readTextIfThere, replaceFile, replaceUsersFile } from '../store/text-file.ts';
import { statsOf, UserFiles } from '../store/user-files.ts';
import { laneFile, type RunPaths } from './run-paths.ts';
import { parseIfPossible } from './worktree-checklist.ts';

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
    const marked = parseIfPossible(project, ours);
    const [base, theirs] = [lent, edited].map((text) => {
      const checklist = parseIfPossible(project, text);
      return checklist && marked && withMarksOfCopy(checklist, checklist, marked);
    });
    if (!base || !theirs) return false;
    if (base === theirs) return true;
    const versions = { ours: Buffer.from(ours), base: Buffer.from(base), theirs: Buffer.from(theirs) };
    const merged = base === ours ? theirs : (await mergeThreeWay(versions))?.toString();
    if (merged === undefined) return false;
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
      mkdirSync(dirname(path), { recursive: true });
      // A link that git checked out may lead back to the user's own file.
      if (statsOf(path)?.isSymbolicLink()) rmSync(path);
      replaceUsersFile(path, bytes, runFolder);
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
