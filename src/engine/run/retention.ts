import type { Worktree } from '../log/events.ts';
import { hasWorkLeft } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';

/** What `clean` has found out about a run. */
export interface RunFacts {
  /** As far as the log could be read. */
  state: RunState;
  isLogDamaged: boolean;
  /** Null for a run in place. */
  worktree: WorktreeFacts | null;
}

export type WorktreeFacts = Worktree &
  ({ hasMoved: true } | { hasMoved: false; isMerged: boolean; hasOwnEdits: boolean });

/** Why `clean` keeps a run unless it is forced. Null if the run may go. */
export function reasonToKeep({ state, isLogDamaged, worktree }: RunFacts): string | null {
  if (isLogDamaged) return 'its log cannot be read';
  if (worktree?.hasMoved) {
    return `the project has moved from ${worktree.repository}, so its branch and worktree are yours to remove`;
  }
  if (worktree && !worktree.isMerged) return `its commits on ${worktree.branch} are not merged`;
  if (state.started && hasWorkLeft(state)) return 'it can be resumed';
  if (worktree?.hasOwnEdits) return `its worktree ${worktree.path} has uncommitted changes`;
  return null;
}
