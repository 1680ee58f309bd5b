import { join } from 'node:path';
import { UserError } from '../errors.ts';
import { HEAD_LANE } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { loadBaseline, nextBaselineName, saveBaseline } from '../task/baseline-files.ts';
import { assertOnChosenBranch } from '../task/branch.ts';
import type { Workspace } from '../task/ports.ts';
import { itemOfUpdate } from '../task/update.ts';
import { listSome } from '../text/format.ts';
import { relativePath } from '../text/paths.ts';
import { type Overrides, undoing } from '../verify/changes.ts';
import { forkIfRewritten } from './base-branch.ts';
import { baselineOfHead } from './baseline.ts';
import { unmergedCommits } from './merge-state.ts';
import { MergeTrials } from './merge-trials.ts';
import type { BasePorts, LandPorts } from './ports.ts';
import { setUpWorktrees } from './set-up.ts';

// `update`: brings the base branch into a run's branch. From its opening on, a worker takes it as it takes a task.

/** A base branch that never rests must not keep a run from ending. */
const MAX_UPDATES_PER_LAUNCH = 3;

/** A commit to bring in, and the name of its branch. */
export interface UpdateSource {
  branch: string;
  commit: string;
}

/** What is to be brought in now, if anything. Without `given`, that is the base branch as it stands. */
export async function updateDue({ run, history }: BasePorts, given?: UpdateSource): Promise<UpdateSource | null> {
  const { worktree, state } = run;
  const { repository } = worktree;
  if ((state.launch?.updatesBegun ?? 0) >= MAX_UPDATES_PER_LAUNCH || state.lanes.has(HEAD_LANE)) return null;
  const commit = given?.commit ?? (await history.tipOf(repository, worktree.base));
  const work = await history.tipOf(repository, worktree.branch);
  if (commit === null || work === null || (await history.isAncestor(repository, commit, work))) return null;
  if (given) return given;
  return (await unmergedCommits(history, run)).length > 0 ? { branch: worktree.base, commit } : null;
}

/** Merges, finds out what the result must pass, and opens the update. Call it when no agent is at work. */
export async function beginUpdate(
  ports: LandPorts,
  base: BasePorts,
  { branch, commit }: UpdateSource,
  signal: AbortSignal,
): Promise<void> {
  const { log, files, settings, head } = ports;
  const { run, history, merging } = base;
  const { repository } = run.worktree;
  await assertOnChosenBranch(ports);
  log.notice('info', `${branch} has moved, so it is brought into the run's branch.`);
  await setUpWorktrees(ports, [head], signal);
  const { summary: ofHead } = await baselineOfHead(ports, { isForSideLane: true }, signal);
  const work = await history.tipOf(repository, run.worktree.branch);
  if (work === null) throw new UserError(`The branch ${run.worktree.branch} no longer exists.`);
  const fork = branch === run.worktree.base ? await forkIfRewritten(history, run, commit) : undefined;
  const sides = { work, base: commit, fork };
  const { tree: merged, marked, conflicts, inSubmodules } = await merging.intoWork(run, sides, branch);
  if (inSubmodules.length > 0) {
    throw new UserError(
      `The run and ${branch} conflict inside the submodule ${listSome(inSubmodules)}, or your checkout of that is out of date. ` +
        `Merge the two commits of it in ${run.worktree.path}, and commit the result there.`,
    );
  }

  const ofWork = loadBaseline(ports, ofHead);
  const ofBoth = settings.build.enabled
    ? await MergeTrials.with(ports, base, commit, signal, (trials) => trials.baselineFor(sides, ofWork))
    : ofWork;
  const savedAt = await merging.takeChecklistOfBase(run, {
    base: commit,
    fork: fork ?? (await history.mergeBase(repository, work, commit)),
  });
  if (savedAt)
    log.notice(
      'warning',
      `The checklist of ${branch} has replaced the run's edited copy, which is saved in ${savedAt}.`,
    );
  const before = await head.snapshots.take();
  const fromWorkspace = (path: string): string => relativePath(run.paths.workspace, join(run.worktree.path, path));
  const theirVersions: Overrides = {};
  for (const path of conflicts) {
    const bytes = await history.bytesAt(repository, commit, join(repository, path));
    theirVersions[fromWorkspace(path)] = bytes && { content: bytes };
  }
  const theirs = await head.snapshots.editTree(before, theirVersions);
  signal.throwIfAborted();
  log.record({
    type: 'update.began',
    update: {
      key: `update-${log.state.tasksOpened + 1}`,
      branch,
      commit,
      commitsAhead: (await history.commitsBeyond(repository, work, [commit])).length,
      work,
      merged,
      marked,
      conflicts: conflicts.map(fromWorkspace),
      theirs,
      baseline: saveBaseline(files, `${nextBaselineName(log.state)}.json`, before, ofBoth),
    },
  });
  await openUpdate(ports);
}

/** Gives the head the merged files, if an update has begun and is not open yet. It may be done again after a crash. */
export async function openUpdate({ log, head }: Pick<LandPorts, 'log' | 'head'>): Promise<void> {
  const update = log.state.updateToOpen;
  if (!update) return;
  const { snapshots } = head;
  await moveHead(log, head, update.work, update.marked);
  const start = await snapshots.take();
  // Its base has the run's own version of each file in conflict, so that what is judged holds no marker on either side.
  const versions = Object.entries(undoing(await snapshots.changes(update.baseline.tree, start)));
  const tree = await snapshots.editTree(
    start,
    Object.fromEntries(versions.filter(([path]) => update.conflicts.includes(path))),
  );
  const { key: task, id, line, text } = itemOfUpdate(update);
  log.record({
    type: 'task.opened',
    task,
    id,
    line,
    text,
    lane: HEAD_LANE,
    baseline: { ...update.baseline, tree },
    folders: null,
    start,
  });
}

/** `from` and `to` are git's commits or trees. */
export async function moveHead(log: RunLog, { worktree }: Workspace, from: string, to: string): Promise<void> {
  const savedAt = await worktree?.moveFiles(from, to);
  if (savedAt)
    log.notice('warning', `Files in the run's worktree were in the way of the update. They are saved in ${savedAt}.`);
}
