import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { MAX_JOBS } from '../../engine/config/choices.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { verifiedCommits } from '../../engine/land/merge-state.ts';
import { isNamedForRun, type WorktreeRun } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { untickedBranch } from '../../engine/log/migrate/stored-files.ts';
import { HEAD_LANE, MERGE_LANE } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { Worktrees } from '../../engine/manage/ports.ts';
import { allEnded } from '../../engine/steps.ts';
import { SUBMODULE_MODE } from '../git/entries.ts';
import { git, NO } from '../git/git.ts';
import { assertIdentity, entryAt, isRepository, submodulesOf, tipOf, worktreesOf } from '../git/questions.ts';
import { renamePatiently } from '../process/platform.ts';
import { copyTree, namesIn, removeFolder } from '../store/folders.ts';
import { worktreesFolder } from '../store/runs.ts';
import { UserFiles } from '../store/user-files.ts';
import { hasSameContent, listFolder } from './folder-contents.ts';
import { assertHasCommit } from './move-files.ts';
import { cacheFolderOf, scratchFolderOf } from './place/make-place.ts';
import { copyChecklistIn, isChecklistAsCopied } from './worktree-checklist.ts';

/** In the run's folder, from before the worktree's checkout until all of it is there. */
const CHECKOUT_MARKER = 'checking-out';

/** With a checkout, git would run the `post-checkout` hook before the worktree has its dependencies. */
const ADD_EMPTY = ['worktree', 'add', '--no-checkout'];

export const worktrees: Worktrees = {
  assertIdentity,
  pathFor(repository, runId) {
    const home = worktreesFolder();
    mkdirSync(home, { recursive: true, mode: 0o700 });
    return join(realpathSync(home), `${basename(repository)}-${runId}`);
  },
  list: worktreesOf,
  ensure: ensureWorktree,
  replaceFiles({ project, paths }, names) {
    const replacements = names.map((path) => ({ path, source: join(project.workspace, path) }));
    new UserFiles(project.stateFolder, paths.workspace, 'checklist').replace(replacements);
  },
  isChecklistAsCopied,
  copyChecklistIn,
  remove: removeWorktree,
};

/** Whether a launch was killed before it had made all of the worktree. */
const isHalfMade = (runFolder: string, state: RunState): boolean =>
  existsSync(join(runFolder, CHECKOUT_MARKER)) || state.launch === null;

async function ensureWorktree(
  { project, paths, worktree, state }: WorktreeRun,
  documents: string[],
): Promise<string | null> {
  const { runFolder } = paths;
  const { path, repository } = worktree;
  const fill = (): void => {
    for (const source of documents) copyTree(source, join(path, relative(repository, source)), { force: false });
    mkdirSync(paths.workspace, { recursive: true });
  };
  const isToBeMade = isHalfMade(runFolder, state) || namesIn(path).length === 0;
  if (!isToBeMade) {
    assertIsWorktree(worktree);
    fill();
    return null;
  }
  if (!isNamedForRun(worktree, basename(runFolder)))
    throw new UserError(`The log in ${runFolder} names ${path} as its worktree, which is not the run's own.`);

  const marker = join(runFolder, CHECKOUT_MARKER);
  let savedAt: string | null;
  try {
    savedAt = saveHalfMade(project.stateFolder, worktree);
    writeFileSync(marker, '', { flush: true });
    writeFileSync(laneFile(runFolder, HEAD_LANE, 'new'), '');
    rmSync(laneFile(runFolder, HEAD_LANE, 'installed'), { force: true });
    await removeCheckout(worktree);
    await checkOut(worktree, state);
  } catch (error) {
    throw cannotBeMade(path, error);
  }
  fill();
  rmSync(marker);
  return savedAt;
}

/** Somebody may have written in a worktree that a killed launch had begun to make. Returns where that is saved. */
export function saveHalfMade(stateFolder: string, { path, repository }: Worktree): string | null {
  const copies = new UserFiles(stateFolder, path, 'worktree');
  copies.save(listFolder(path).files.filter((name) => !hasSameContent(join(path, name), join(repository, name))));
  return copies.savedAt;
}

/** Makes these side lanes' worktrees anew, at `start`, or else at the run's latest commit. */
export async function checkOutLanes(lanes: Worktree[], start?: string): Promise<void> {
  const making = ({ path }: Worktree, step: Promise<unknown>): Promise<unknown> =>
    step.catch((error: unknown) => Promise.reject(cannotBeMade(path, error)));
  // One at a time, because git reads the records of all worktrees while it adds one.
  for (const lane of lanes) {
    const add = (): Promise<unknown> =>
      git(lane.repository, [...ADD_EMPTY, '--detach', lane.path, start ?? `refs/heads/${lane.branch}`]);
    // A launch that was killed may have left a part of it, or git's record of it.
    await making(
      lane,
      add().catch(() => removeCheckout(lane).then(add)),
    );
  }
  await allEnded(lanes.map((lane) => making(lane, fillWorktree(lane.repository, lane.path))));
  if (!lanes[0] || (await submodulesOf(lanes[0].repository)).length === 0) return;
  for (const lane of lanes) await making(lane, checkOutSubmodules(lane.repository, lane.path));
}

export const cannotBeMade = (path: string, error: unknown): UserError =>
  new UserError(`The worktree ${path} could not be made: ${messageOf(error)}`);

/** What git itself keeps in its folder. */
const OF_GIT =
  /^([A-Z_]+|objects|refs|logs|hooks|info|branches|remotes|worktrees|modules|common|reftable|sequencer|description|shallow|lfs|svn|(config|index|sharedindex|packed-refs|gc|fsmonitor|rebase|rr-cache|lost-found)\b.*|.*\.lock)$/;

/** Writes the files of a worktree that has none. A filter such as git-crypt looks for its keys in the worktree's own git folder. */
async function fillWorktree(users: string, ours: string): Promise<void> {
  const filters = await git(users, ['config', '--name-only', '--get-regexp', '^filter\\.'], { allow: [NO] });
  if (filters.text.split('\n').some((name) => name !== '' && !name.startsWith('filter.lfs.'))) {
    const gitFolderOf = async (top: string): Promise<string> =>
      resolve(top, (await git(top, ['rev-parse', '--git-dir'])).text);
    const [from, to] = await Promise.all([gitFolderOf(users), gitFolderOf(ours)]);
    for (const name of namesIn(from).filter((each) => !OF_GIT.test(each) && !existsSync(join(to, each))))
      symlinkSync(join(from, name), join(to, name), 'junction');
  }
  await git(ours, ['reset', '--hard', '--quiet', '--no-recurse-submodules']);
}

/** The side lanes that are on disk or known to git, by number. */
export async function lanesOf(worktree: Worktree): Promise<Map<number, Worktree>> {
  const known = (await worktreesOf(worktree.repository)).map(({ path }) => path);
  const all = Array.from({ length: MAX_JOBS }, (_, index) => [index + 1, worktreeOfLane(worktree, index + 1)] as const);
  return new Map(all.filter(([, { path }]) => existsSync(path) || known.includes(path)));
}

async function removeWorktree(worktree: Worktree): Promise<void> {
  for (const lane of (await lanesOf(worktree)).values()) await removeCheckout(lane);
  await removeCheckout(worktreeOfLane(worktree, MERGE_LANE));
  await removeCheckout(worktree);
  for (const branch of [worktree.branch, untickedBranch(worktree)]) {
    if (await tipOf(worktree.repository, branch)) await git(worktree.repository, ['branch', '-D', branch]);
  }
}

/** The user's repository and, at any depth, its submodules that are checked out. Paths are from its top, which is ''. */
export async function repositoriesIn(repository: string, inner = ''): Promise<string[]> {
  const found = [inner];
  for (const submodule of await submodulesOf(join(repository, inner))) {
    found.push(...(await repositoriesIn(repository, inner ? `${inner}/${submodule}` : submodule)));
  }
  return found;
}

export function assertIsWorktree({ path, repository }: Worktree): void {
  if (isRepository(path)) return;
  throw new UserError(
    `The worktree ${path} has lost its .git file. To put it back, run "git worktree repair" in ${repository}.`,
  );
}

async function checkOut({ path, branch, base, repository }: Worktree, state: RunState): Promise<void> {
  if ((await tipOf(repository, branch)) === null) {
    // Starting from the base again would leave ticked tasks without their code.
    const start = verifiedCommits(state).at(-1)?.id ?? `refs/heads/${base}`;
    await git(repository, ['branch', '--no-track', branch, start]);
  }
  await git(repository, [...ADD_EMPTY, path, branch]);
  await fillWorktree(repository, path);
  await checkOutSubmodules(repository, path);
}

/** Only those that the user has checked out, and as worktrees of theirs: no network is needed, and commits are shared. */
async function checkOutSubmodules(users: string, ours: string): Promise<void> {
  for (const inner of await submodulesOf(users)) {
    const entry = await entryAt(ours, 'HEAD', inner);
    if (entry?.mode !== SUBMODULE_MODE) continue;
    await assertHasCommit(join(users, inner), entry.id, inner);
    await git(join(users, inner), [...ADD_EMPTY, '--force', '--detach', join(ours, inner), entry.id]);
    await fillWorktree(join(users, inner), join(ours, inner));
    await checkOutSubmodules(join(users, inner), join(ours, inner));
  }
}

/** Removes the folder, and git's records of it and of its submodules. The records of other worktrees are not touched. */
export async function removeCheckout({ repository, path }: Worktree): Promise<void> {
  const registered: { owner: string; folder: string }[] = [];
  for (const inner of await repositoriesIn(repository)) {
    const owner = join(repository, inner);
    const folder = join(path, inner);
    if ((await worktreesOf(owner)).some((listed) => listed.path === folder)) registered.push({ owner, folder });
  }
  // It goes in one step, since what a kill left of it would be taken for a worktree in which files were deleted.
  const doomed = `${path}.removing`;
  for (const folder of [doomed, cacheFolderOf(path), scratchFolderOf(path)]) removeFolder(folder);
  if (existsSync(path)) renamePatiently(path, doomed);
  removeFolder(doomed);
  // Twice, because a checkout that was cut short leaves its record locked.
  for (const { owner, folder } of registered) await git(owner, ['worktree', 'remove', '--force', '--force', folder]);
}

const nameOfLane = (lane: number): string => (lane === MERGE_LANE ? 'merge' : `lane-${lane}`);

/** A side lane's worktree lies beside the run's own. It has no branch. */
export const worktreeOfLane = (worktree: Worktree, lane: number): Worktree => ({
  ...worktree,
  path: `${worktree.path}-${nameOfLane(lane)}`,
});

/** What the runner keeps about a lane, in the run's folder. `new` is there until its worktree has been set up. */
export const laneFile = (
  folder: string,
  lane: number,
  name: 'index' | 'installed' | 'checklist' | 'checklist-seen' | 'ready' | 'new' | 'set-up',
): string => join(folder, `${nameOfLane(lane)}.${name}`);
