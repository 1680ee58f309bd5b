import type { Stats } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { type Entry, type PathChange, quotedPath, SUBMODULE_MODE } from '../git/entries.ts';
import { git } from '../git/git.ts';
import { statsOf } from '../store/file-entries.ts';
import { encodeName } from '../store/file-names.ts';
import { listFolder } from './folder-contents.ts';

/** One repository's move from the commit that is checked out to another. */
export interface CheckoutPlan {
  folder: string;
  commit: string;
  /** Files that are staged as the commit has them beforehand, which makes git leave them alone. */
  leftAlone: { path: string; staged: Entry | null; wanted: Entry }[];
  /** The user's files and folders that the move would overwrite or delete, as absolute paths. */
  obstacles: string[];
}

type IndexEntry = Entry & { isUnwatched: boolean };

/** What the user has in their checkout. */
interface Checkout {
  folder: string;
  index: Map<string, IndexEntry>;
  /** The files that differ from the index. */
  edited: Set<string>;
  /** The files that the move deletes. By inode, because where case is ignored one may be found under its new name. */
  going: Set<number | undefined>;
  checklist: string;
}

type Occupant = { kind: 'free' } | { kind: 'leftAlone'; wanted: Entry } | { kind: 'obstacle'; file: string };

/** `checklist` is the path of a file that is no obstacle, because it is left as it is and ticked afterwards. */
export async function planCheckout(
  folder: string,
  commit: string,
  changes: PathChange[],
  checklist: string,
): Promise<CheckoutPlan> {
  const deleted = changes.filter(({ path, after }) => after === null && nonFolderAbove(folder, path) === null);
  const checkout: Checkout = {
    folder,
    index: await readIndex(folder),
    edited: new Set((await git(folder, ['diff', '--name-only', '-z', '--no-renames', '--ignore-submodules'])).records),
    going: new Set(deleted.map(({ path }) => statsOf(join(folder, path))?.ino)),
    checklist,
  };
  const plan: CheckoutPlan = { folder, commit, leftAlone: [], obstacles: [] };
  for (const change of changes) {
    const occupant = await examinePlace(checkout, change);
    const staged = checkout.index.get(change.path) ?? null;
    if (occupant.kind === 'obstacle') plan.obstacles.push(occupant.file);
    if (occupant.kind === 'leftAlone') plan.leftAlone.push({ path: change.path, staged, wanted: occupant.wanted });
  }
  return plan;
}

async function examinePlace(checkout: Checkout, change: PathChange): Promise<Occupant> {
  const { folder, going } = checkout;
  const { path, before, after } = change;
  const file = join(folder, path);
  const blocker = nonFolderAbove(folder, path);
  if (blocker !== null) return obstacleIf(after !== null && !going.has(statsOf(blocker)?.ino), blocker);
  const stats = statsOf(file);
  if (stats?.isDirectory()) {
    const becomesFile = after !== null && after.mode !== SUBMODULE_MODE;
    return obstacleIf(becomesFile && hasOwnContent(file, going), file);
  }
  if (stats && before === null && going.has(stats.ino)) return { kind: 'free' };
  return examineFile(checkout, change, stats);
}

async function examineFile(checkout: Checkout, change: PathChange, stats: Stats | undefined): Promise<Occupant> {
  const { path, before, after } = change;
  const file = join(checkout.folder, path);
  const staged = checkout.index.get(path);
  const isIndexAsCommitted = staged?.id === before?.id;
  const hasOwnStagedVersion = staged !== undefined && !isIndexAsCommitted && staged.id !== after?.id;
  if (!stats) return obstacleIf(hasOwnStagedVersion, file);

  const isKnownClean = staged !== undefined && isIndexAsCommitted && !staged.isUnwatched && !checkout.edited.has(path);
  const content = !isKnownClean && stats.isFile() ? await hashOf(checkout.folder, path) : null;
  const isClean = isKnownClean || (isIndexAsCommitted && content === before?.id);
  const isOwnChecklist = file === checkout.checklist && (!isClean || stats.isSymbolicLink());
  const mayBeLeftAlone = isOwnChecklist || content === after?.id;
  const isIndexOnlyCopy = hasOwnStagedVersion && staged.id !== content;
  if (after !== null && mayBeLeftAlone && !isIndexOnlyCopy) return { kind: 'leftAlone', wanted: after };
  return obstacleIf(!isClean, file);
}

const obstacleIf = (isInTheWay: boolean, file: string): Occupant =>
  isInTheWay ? { kind: 'obstacle', file } : { kind: 'free' };

/** Moves the checked-out branch, or a detached HEAD, forward. Git checks once more that nothing is overwritten. */
export const fastForward = (plan: CheckoutPlan): Promise<void> =>
  checkOut(plan, ['merge', '--ff-only', '--no-autostash', '--no-squash', '--no-overwrite-ignore', plan.commit]);

export const detachAt = (plan: CheckoutPlan): Promise<void> =>
  checkOut(plan, ['checkout', '--detach', '--no-overwrite-ignore', plan.commit]);

async function checkOut({ folder, leftAlone }: CheckoutPlan, args: string[]): Promise<void> {
  const stage = async (version: 'staged' | 'wanted'): Promise<void> => {
    const lines = leftAlone.map((file) => {
      const { mode, id } = file[version] ?? { mode: '0', id: file.wanted.id };
      return Buffer.concat([Buffer.from(`${mode} ${id}\t`), encodeName(file.path), Buffer.of(0)]);
    });
    if (lines.length > 0) await git(folder, ['update-index', '-z', '--index-info'], { input: Buffer.concat(lines) });
  };
  await stage('wanted');
  try {
    await git(folder, ['-c', 'submodule.recurse=false', ...args]);
  } catch (error) {
    await stage('staged');
    throw error;
  }
}

/** `isUnwatched` is for `skip-worktree` and `assume-unchanged`, under which git reports no edit. */
export async function readIndex(folder: string): Promise<Map<string, IndexEntry>> {
  const entries = (await git(folder, ['ls-files', '-z', '-v', '--stage'])).records.map((record) => {
    const [tag, mode = '', id = ''] = record.split(' ');
    return [record.slice(record.indexOf('\t') + 1), { mode, id, isUnwatched: tag !== 'H' }] as const;
  });
  return new Map(entries);
}

/** The id that the file would have if it were staged. */
export async function hashOf(folder: string, path: string): Promise<string> {
  return (await git(folder, ['hash-object', '--stdin-paths'], { input: `${quotedPath(path)}\n` })).text;
}

/** The outermost file or link that stands where `path` needs a folder. */
export function nonFolderAbove(folder: string, path: string): string | null {
  const parent = posix.dirname(path);
  if (parent === '.') return null;
  const absolute = dirname(join(folder, path));
  return nonFolderAbove(folder, parent) ?? (statsOf(absolute)?.isDirectory() === false ? absolute : null);
}

function hasOwnContent(folder: string, going: Set<number | undefined>): boolean {
  const { files, repositories } = listFolder(folder);
  return repositories.length > 0 || files.some((name) => !going.has(statsOf(join(folder, name))?.ino));
}
