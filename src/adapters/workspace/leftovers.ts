import { createWriteStream, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Project } from '../../engine/checklist/project.ts';
import { baseRevision, hasChangesOf, unmergedCommits, verifiedCommits } from '../../engine/land/merge-state.ts';
import { runPaths, type WorktreeRun } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { untickedBranch } from '../../engine/log/migrate/stored-files.ts';
import { allRecords } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { replacedContents } from '../../engine/manage/clean.ts';
import type { Leftovers, OnlyCopies } from '../../engine/manage/ports.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { CommitTarget } from '../git/commit/target.ts';
import { git } from '../git/git.ts';
import { pruneSnapshots } from '../git/prune-snapshots.ts';
import {
  commitOf,
  commonFolderOf,
  entryAt,
  history,
  isAncestor,
  isRepository,
  tipOf,
  worktreesOf,
} from '../git/questions.ts';
import { pathFromRoot, rootOf } from '../git/subfolder-snapshots.ts';
import { disk } from '../store/project.ts';
import { readTextIfThere } from '../store/text-file.ts';
import { savedFolders, UserFiles } from '../store/user-files.ts';
import { hashOf } from './fast-forward.ts';
import { listWork } from './folder-contents.ts';
import { findOwnFiles } from './own-files.ts';
import { readSnapshots } from './run-diff.ts';
import { laneFile, lanesOf, repositoriesIn } from './worktree.ts';

export const leftovers: Leftovers = {
  findOnlyCopies,
  saveFiles(stateFolder, worktree, files) {
    const saved = new UserFiles(stateFolder, worktree.path, 'clean');
    saved.save(files);
    return saved.savedAt;
  },
  saveReplacedWork,
  savedFolders,
  removeSavedFolder: (path) => rmSync(path, { recursive: true, force: true }),
  pruneSnapshots,
};

async function saveReplacedWork(project: Project, state: RunState): Promise<string | null> {
  const { snapshots, location } = await readSnapshots(project, state);
  const prefix = state.started?.prefix ?? '';
  const saved = new UserFiles(project.stateFolder, rootOf(project.workspace, prefix), 'clean');
  const target = location && new CommitTarget(location);
  const losses = await replacedContents(snapshots, state);
  const unknown = target ? await missingFrom(target, [...losses.values()]) : new Set(losses.values());
  for (const [path, id] of losses) {
    const content = (): AsyncIterable<Buffer> => snapshots.shadow.stream(['cat-file', 'blob', id]);
    if (!unknown.has(id)) continue;
    // Git may have it with other line ends.
    const idInGit = await target?.idOf(join(target.location.prefix, path), content());
    if (target && idInGit && (await missingFrom(target, [idInGit])).size === 0) continue;
    await pipeline(content(), createWriteStream(saved.placeFor(pathFromRoot(prefix, path)), { mode: 0o600 }));
  }
  return saved.savedAt;
}

async function missingFrom(target: CommitTarget, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const answers = (await target.run(['cat-file', '--batch-check'], { input: `${ids.join('\n')}\n` })).text;
  return new Set(answers.match(/^\w+(?= missing$)/gm));
}

// What would be lost if a run's worktree, its lanes and its branches were removed.

async function findOnlyCopies(run: WorktreeRun): Promise<OnlyCopies> {
  const { files, output } = await findOwnFiles(run);
  const commits = await findOwnCommits(run);
  const inLanes = await findInLanes(run);
  return {
    files: [...files, ...inLanes.files],
    output: [...output, ...inLanes.output],
    commits: [...commits, ...inLanes.commits],
  };
}

/** Says where they are, as in "on a branch" or "in a folder". */
async function findOwnCommits(run: WorktreeRun): Promise<string[]> {
  return [...(await inUsersRepositories(run)), ...(await inNestedRepositories(run.worktree))];
}

/** The run's branch, and the HEADs of the worktree and of its submodules, that no other ref leads to. */
async function inUsersRepositories(run: WorktreeRun): Promise<string[]> {
  const { project, worktree, state } = run;
  const { repository, branch } = worktree;
  const base = (await git(repository, ['rev-parse', await baseRevision(history, worktree)])).text;
  const found = new Set<string>();
  const tip = await tipOf(repository, branch);
  const verified = verifiedCommits(state);
  const isLanded = async (commit: string): Promise<boolean> =>
    state.merged && verified.some(({ id }) => id === commit) && (await unmergedCommits(history, run)).length === 0;
  const isElsewhere = async (commit: string): Promise<boolean> =>
    (await isLanded(commit)) ||
    (await isReachable(repository, commit, [branch, untickedBranch(worktree)])) ||
    (await hasEquivalents(repository, base, commit)) ||
    (await hasChangesOf(history, project, repository, base, commit));
  if (tip !== null && !(await isElsewhere(tip))) found.add(`on ${branch}`);

  for (const inner of await repositoriesIn(repository)) {
    const owner = join(repository, inner);
    const folder = join(worktree.path, inner);
    const head = (await worktreesOf(owner)).find(({ path }) => path === folder)?.head;
    if (!head || head === tip) continue;
    if (!(await (inner === '' ? isElsewhere(head) : isReachable(owner, head, [])))) found.add(`in ${folder}`);
  }
  return [...found];
}

/** A repository that was made or cloned inside the worktree goes with it, with all its branches and stashes. */
async function inNestedRepositories({ path, repository }: Worktree): Promise<string[]> {
  const found: string[] = [];
  for (const inner of listWork(path).repositories.filter((name) => name !== '')) {
    const ours = join(path, inner);
    const users = isRepository(join(repository, inner)) ? join(repository, inner) : null;
    if (users && (await commonFolderOf(users)) === (await commonFolderOf(ours))) continue;
    const unpushed = (await git(ours, ['rev-list', '--all', '--parents', '--not', '--remotes'])).text;
    for (const commit of tipsAmong(unpushed)) {
      if (users && (await commitOf(users, commit)) !== null && (await isReachable(users, commit, []))) continue;
      found.push(`in ${ours}`);
      break;
    }
  }
  return found;
}

/** Each line has a commit and then its parents. */
function tipsAmong(listing: string): string[] {
  const lines = listing.split('\n').map((line) => line.split(' '));
  const parents = new Set(lines.flatMap((ids) => ids.slice(1)));
  return lines.flatMap(([commit]) => (commit && !parents.has(commit) ? [commit] : []));
}

/** From the user's HEAD, or from a branch or tag other than `exceptBranches`. */
async function isReachable(folder: string, commit: string, exceptBranches: string[]): Promise<boolean> {
  const head = await commitOf(folder, 'HEAD');
  const branches = [...exceptBranches.map((name) => `--exclude=${name}`), '--branches'];
  const holders = [...(head ? [head] : []), ...branches, '--tags', '--remotes'];
  return (await git(folder, ['rev-list', '-n1', commit, '--not', ...holders])).text === '';
}

/** Whether each commit that leads to `commit` is in `base`, or was picked into it unchanged. */
const hasEquivalents = async (folder: string, base: string, commit: string): Promise<boolean> =>
  (await git(folder, ['rev-list', '--cherry-pick', '--right-only', `${base}...${commit}`])).text === '';

/** Paths are whole. */
async function findInLanes({ project, paths: { runId }, worktree, state }: WorktreeRun): Promise<OnlyCopies> {
  const found: OnlyCopies = { files: [], output: [], commits: [] };
  const tasks = allRecords(state);
  for (const [number, lane] of await lanesOf(worktree)) {
    if (!existsSync(lane.path)) continue;
    const paths = runPaths(disk, project, runId, lane);
    const { files, output } = await findOwnFiles({ project, paths, worktree: lane, state });
    // A lane's HEAD does not move to the commit of its last task.
    const commits = tasks.flatMap((task) => (task.lane === number && task.commit) || []).reverse();
    const checklist = relativeInside(lane.path, paths.tasksFile);
    for (const name of files.filter((each) => each !== checklist)) {
      if (!(await isInAny(lane, commits, name))) found.files.push(join(lane.path, name));
    }
    const seen = readTextIfThere(laneFile(paths.runFolder, number, 'checklist-seen'));
    if (checklist !== null && files.includes(checklist) && seen !== readTextIfThere(paths.tasksFile))
      found.output.push(paths.tasksFile);
    found.output.push(...output.map((name) => join(lane.path, name)));
    const head = await commitOf(lane.path, 'HEAD');
    const tip = await commitOf(lane.path, `refs/heads/${lane.branch}`);
    if (head && tip && !(await isAncestor(lane.path, head, tip))) found.commits.push(`in ${lane.path}`);
  }
  return found;
}

async function isInAny({ path }: Worktree, commits: string[], name: string): Promise<boolean> {
  if (!existsSync(join(path, name))) return false;
  const id = await hashOf(path, name);
  for (const commit of commits) if ((await entryAt(path, commit, name))?.id === id) return true;
  return false;
}
