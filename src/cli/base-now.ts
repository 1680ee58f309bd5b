// The log knows only how the base branch stood when the run last looked.

import { setTimeout as sleep } from 'node:timers/promises';
import { stampOfBranches } from '../adapters/git/branch-stamp.ts';
import { type Location, locateRepository } from '../adapters/git/locate.ts';
import type { RunClient } from '../adapters/socket/run-client.ts';
import type { Project } from '../engine/checklist/project.ts';
import { GitError } from '../engine/errors.ts';
import { compareWithBase } from '../engine/land/base-branch.ts';
import { asWorktreeRun } from '../engine/land/run-paths.ts';
import type { BaseComparison } from '../engine/log/events.ts';
import type { RunState } from '../engine/log/state.ts';
import { adapters } from './adapters.ts';

const LOOK_AGAIN_MS = 2000;

/** `warn` is told if git fails. */
export async function baseNow(
  project: Project,
  state: RunState,
  warn: (message: string) => void,
): Promise<BaseComparison | null> {
  const { worktree } = state.started ?? {};
  const run =
    worktree && adapters.history.isRepository(worktree.repository) && asWorktreeRun(adapters.disk, project, state);
  if (!run) return null;
  return compareWithBase({ ...adapters, run }).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    warn(`Whether the work still merges is not known: ${error.message}`);
    return null;
  });
}

/** Until `signal`, keeps the client's run up to date with its base branch whenever no runner is at work on it. */
export async function followBase(
  project: Project,
  client: RunClient,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<void> {
  let location: Location | null | undefined;
  let compared = '';
  for (; !signal.aborted; await sleep(LOOK_AGAIN_MS, undefined, { ref: false })) {
    const { run } = client;
    const worktree = run?.state.started?.worktree;
    if (!run || !worktree || run.alive || run.state.merged) continue;
    if (!adapters.history.isRepository(worktree.repository)) continue;
    if (location === undefined) location = await locateRepository(worktree.repository);
    const { eventCount } = run.state;
    const stamp = location && stampOfBranches(location, [worktree.base, worktree.branch]);
    const subject = `${run.runId} ${eventCount} ${stamp}`;
    if (subject === compared) continue;
    const base = await baseNow(project, run.state, warn);
    if (run.state.eventCount === eventCount) run.noteBase(base);
    compared = subject;
  }
}
