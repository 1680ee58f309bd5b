import { rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { TASK_TRAILER } from '../../engine/land/commit-message.ts';
import type { Checkout, InnerMove } from '../../engine/land/ports.ts';
import type { WorktreeRun } from '../../engine/land/run-paths.ts';
import { SUBMODULE_MODE } from '../git/entries.ts';
import { git, NO } from '../git/git.ts';
import { changesBetween, commitOf, currentBranch, entryAt, isAncestor, isRepository } from '../git/questions.ts';
import { statsOf } from '../store/file-entries.ts';
import { namesIn } from '../store/folders.ts';
import { withScratchFolder } from '../store/runs.ts';
import { UserFiles } from '../store/user-files.ts';
import { detachAt, fastForward, nonFolderAbove, planCheckout } from './fast-forward.ts';
import { listWork } from './folder-contents.ts';
import { findOwnFiles } from './own-files.ts';
import { bringTicks, isChecklistAsCopied } from './worktree-checklist.ts';

export const checkout: Checkout = {
  async planFastForward({ project, worktree: { repository } }, from, to) {
    const plan = await planCheckout(repository, to, await changesBetween(repository, from, to), project.tasksFile);
    return { obstacles: plan.obstacles, apply: () => fastForward(plan) };
  },
  planInnerMoves,
  isChecklistAsCopied,
  bringTicks,
  filesOnlyInWorktree: async (run) => (await findOwnFiles(run)).files,
};

// A commit names only the commits of its submodules, and says nothing of a nested repository that is no submodule.
// Their work has to be brought to the user's checkout apart from it.

/** A repository inside the worktree, by its path from the top, and the commit of it that was verified. */
interface Inner {
  path: string;
  before: string | null;
  commit: string;
}

async function planInnerMoves(run: WorktreeRun, from: string, to: string): Promise<InnerMove[]> {
  const { worktree } = run;
  const moves = [...(await submoduleMoves(worktree.repository, '', from, to)), ...(await nestedMoves(run, to))];
  const merges: InnerMove[] = [];
  for (const move of moves) {
    const users = join(worktree.repository, move.path);
    const ours = join(worktree.path, move.path);
    // A submodule that is checked out on neither side has only had its pointer moved.
    if (!isRepository(users) && !isRepository(ours)) continue;
    const merge = isRepository(users) ? await planUpdate(run, move) : planClone(run, move);
    if (!merge) continue;
    merges.push(merge);
    if ('divergedFrom' in merge) break;
    const before = isRepository(users) ? await commitOf(users, 'HEAD') : null;
    moves.push(...(await submoduleMoves(before ? users : ours, `${move.path}/`, before, move.commit)));
  }
  return merges;
}

async function submoduleMoves(folder: string, prefix: string, from: string | null, to: string): Promise<Inner[]> {
  const start = from ?? (await git(folder, ['hash-object', '-t', 'tree', '--stdin'], { input: '' })).text;
  return (await changesBetween(folder, start, to)).flatMap(({ path, before, after }) =>
    after?.mode === SUBMODULE_MODE ? [{ path: prefix + path, before: before?.id ?? null, commit: after.id }] : [],
  );
}

/** The repositories that the run has committed in, and of which the commits around them hold nothing. */
async function nestedMoves({ worktree, paths }: WorktreeRun, to: string): Promise<Inner[]> {
  const moves: Inner[] = [];
  const inner = listWork(worktree.path).repositories.filter((path) => path !== '');
  for (const path of inner) {
    const outer = inner.findLast((other) => path.startsWith(`${other}/`));
    const entry = outer
      ? await entryAt(join(worktree.path, outer), 'HEAD', path.slice(outer.length + 1))
      : await entryAt(worktree.repository, to, path);
    if (entry !== null) continue;
    const search = ['rev-list', '--all', '--topo-order', '-n1', `--grep=^${TASK_TRAILER}: ${paths.runId}/`];
    const commit = (await git(join(worktree.path, path), search)).text;
    if (commit !== '') moves.push({ path, before: null, commit });
  }
  return moves;
}

/** Null if the user's repository is there already. */
async function planUpdate({ project, worktree }: WorktreeRun, move: Inner): Promise<InnerMove | null> {
  const { path, before, commit } = move;
  const folder = join(worktree.repository, path);
  if ((await commitOf(folder, commit)) === null)
    await git(folder, ['fetch', '--no-tags', '--no-recurse-submodules', join(worktree.path, path), commit]);
  const head = (await git(folder, ['rev-parse', '--verify', 'HEAD'])).text;
  const isForward = await isAncestor(folder, head, commit);
  const isAsRecorded = head === before;
  if (head === commit || (!isAsRecorded && (await isAncestor(folder, commit, head)))) return null;
  if (!isForward && !isAsRecorded) return { folder, divergedFrom: commit };
  const plan = await planCheckout(folder, commit, await changesBetween(folder, head, commit), project.tasksFile);
  return {
    folder,
    obstacles: plan.obstacles,
    async apply() {
      // A commit that only a detached HEAD names is lost at the next `git submodule update` to another.
      const isDetached = !isForward || (await currentBranch(folder)) === null;
      const holders = (await git(folder, ['for-each-ref', '--count=1', `--contains=${commit}`])).text;
      if (isDetached && holders === '') await git(folder, ['branch', '--force', worktree.branch, commit]);
      await (isForward ? fastForward(plan) : detachAt(plan));
    },
  };
}

function planClone({ project, worktree }: WorktreeRun, { path, commit }: Inner): InnerMove {
  const source = join(worktree.path, path);
  const folder = join(worktree.repository, path);
  const stats = statsOf(folder);
  const isTaken = stats !== undefined && (!stats.isDirectory() || namesIn(folder).length > 0);
  const obstacle = nonFolderAbove(worktree.repository, path) ?? (isTaken ? folder : null);
  const cloneIn = async (scratch: string): Promise<void> => {
    const clone = join(scratch, 'clone');
    const branch = (await currentBranch(source)) ?? worktree.branch;
    const origin = (await git(source, ['config', '--get', 'remote.origin.url'], { allow: [NO] })).text || null;
    await git(scratch, ['clone', '--no-checkout', '--origin=origin', '--', source, clone]);
    await git(clone, ['checkout', '--no-track', '-B', branch, commit]);
    await git(clone, ['remote', 'remove', 'origin']);
    if (origin !== null) await git(clone, ['remote', 'add', '--', 'origin', origin]);
    // Git has made an empty folder for a new submodule.
    if (statsOf(folder)) rmdirSync(folder);
    new UserFiles(project.stateFolder, worktree.repository, 'merge').replace([{ path, source: clone }]);
  };
  return {
    folder,
    obstacles: obstacle === null ? [] : [obstacle],
    apply: () => withScratchFolder(project.stateFolder, cloneIn),
  };
}
