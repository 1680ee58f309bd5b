import type { Worktree } from '../log/events.ts';
import { hasWorkLeft } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import { listSome } from '../text/format.ts';

const MAX_FILES_NAMED = 10;

/** What `clean` has found out about a run. */
export interface RunFacts {
  /** As far as the log could be read. */
  state: RunState;
  isLogDamaged: boolean;
  /** The runs that were begun after it. */
  laterRuns: RunState[];
  /** Null for a run in place. */
  worktree: WorktreeFacts | null;
}

/** What can be had nowhere but in a run's worktree or on its branch. */
interface OnlyCopies {
  files: string[];
  /** Where such commits are, as in "on a branch" or "in a folder". */
  commits: string[];
}

export type WorktreeFacts = Worktree &
  (
    | { condition: 'moved' | 'foreign' | 'unlinked' | 'locked' | 'branchInUse' }
    | { condition: 'whole'; unmerged: 'commits' | 'ticks' | 'nothing'; onlyCopies: OnlyCopies }
  );

/** Why `clean` keeps a run unless it is forced. Null if the run may go. */
export function reasonToKeep(facts: RunFacts): string | null {
  const { isLogDamaged, worktree } = facts;
  if (isLogDamaged) return 'its log cannot be read';
  const unmerged = worktree && unmergedReason(worktree);
  if (unmerged) return unmerged;
  if (isResumable(facts)) return 'it can be resumed';
  if (worktree?.condition !== 'whole') return null;
  const { files, commits } = worktree.onlyCopies;
  if (commits.length > 0) return `there are commits ${listSome(commits)} that are not merged anywhere`;
  if (files.length === 0) return null;
  return `its worktree ${worktree.path} has uncommitted changes that are nowhere else (${listSome(files, MAX_FILES_NAMED)})`;
}

function unmergedReason(worktree: WorktreeFacts): string | null {
  const { path, branch, repository } = worktree;
  switch (worktree.condition) {
    case 'moved':
      return `the project has moved from ${repository}, so its branch and worktree are yours to remove`;
    case 'foreign':
      return `its log names ${path} and ${branch}, which the runner did not make and leaves alone`;
    case 'unlinked':
      return `its worktree ${path} has lost its .git file, so git cannot tell what is in it`;
    case 'locked':
      return `its worktree ${path} is locked`;
    case 'branchInUse':
      return `its branch ${branch} is checked out`;
    case 'whole':
      if (worktree.unmerged === 'commits') return `its commits on ${branch} are not merged`;
      return worktree.unmerged === 'ticks' ? 'your checklist lacks its ticks, which "agy-runner merge" brings' : null;
  }
}

/** A launch resumes only the newest run of its checklist, and has no use for older ones once that has finished. */
function isResumable({ state, laterRuns }: RunFacts): boolean {
  const { started } = state;
  if (!started || !hasWorkLeft(state)) return false;
  return !laterRuns.some((later) => later.started?.tasksFile === started.tasksFile && !hasWorkLeft(later));
}
