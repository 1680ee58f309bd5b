import type { BaseComparison } from '../log/events.ts';
import { allRecords, byCompletion } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState } from '../log/state.ts';
import { commitIds, unmergedCommits, verifiedCommits } from './merge-state.ts';
import type { BasePorts, History } from './ports.ts';
import type { WorktreeRun } from './run-paths.ts';

// How a worktree run's work stands to the branch that it began from.

export type ComparePorts = Pick<BasePorts, 'run' | 'history' | 'merging'>;

/** Null unless the base branch has moved, and lacks some of the run's work. A failure that is known of the two is kept. */
export async function compareWithBase({ run, history, merging }: ComparePorts): Promise<BaseComparison | null> {
  const { repository, base: branch } = run.worktree;
  const commit = await history.tipOf(repository, branch);
  const work = await newestVerified(history, run);
  if (commit === null || work === null) return null;
  const commitsAhead = (await history.commitsBeyond(repository, work, [commit])).length;
  if (commitsAhead === 0 || (await unmergedCommits(history, run)).length === 0) return null;
  // The person has merged the two in the run's worktree, and `merge` takes that result.
  const tip = await history.tipOf(repository, run.worktree.branch);
  if (tip && (await history.isAncestor(repository, commit, tip)) && (await history.isAncestor(repository, work, tip)))
    return { commit, work, commitsAhead, conflicts: [], failure: null };
  const known = run.state.base;
  if (known?.commit === commit && known.work === work) return known;
  const { conflicts } = await merging.ontoBase(run, {
    work,
    base: commit,
    fork: await forkIfRewritten(history, run, commit),
  });
  return { commit, work, commitsAhead, conflicts, failure: null };
}

export async function logComparison(log: RunLog, ports: ComparePorts): Promise<void> {
  const comparison = await compareWithBase(ports);
  if (comparison !== log.state.base) log.record({ type: 'base.compared', comparison });
}

/** Null if there is none, or git no longer has it. */
export async function newestVerified(history: History, { worktree, state }: WorktreeRun): Promise<string | null> {
  const commits = commitIds(verifiedCommits(state));
  if ((await history.lostAmong(worktree.repository, commits)).length > 0) return null;
  return (await history.newestOf(worktree.repository, commits))[0] ?? null;
}

/** The commit that the run's first one was made on. */
export async function startOfRun(history: History, repository: string, state: RunState): Promise<string | null> {
  const first = allRecords(state)
    .filter(({ commit }) => commit)
    .sort(byCompletion)[0];
  return first ? history.commitOf(repository, `${first.commit}^`) : null;
}

/**
 * The commit of the base branch that the run's work lies on, if the branch has been rewritten and no longer has it. Git
 * would merge from an older one, and so bring back what the user has taken out.
 */
export async function forkIfRewritten(history: History, run: WorktreeRun, base: string): Promise<string | undefined> {
  const { worktree, state } = run;
  const updates = allRecords(state).flatMap(({ update, commit }) =>
    commit && update?.branch === worktree.base ? update.commit : [],
  );
  const last = updates.at(-1) ?? state.started?.baseCommit;
  if (!last || (await history.commitOf(worktree.repository, last)) === null) return undefined;
  return (await history.isAncestor(worktree.repository, last, base)) ? undefined : last;
}
