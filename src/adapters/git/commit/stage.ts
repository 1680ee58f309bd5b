import { GitError } from '../../../engine/errors.ts';
import type { FileToCommit } from '../../../engine/land/ports.ts';
import type { Change } from '../../../engine/verify/changes.ts';
import { SYMLINK_MODE } from '../../../engine/verify/changes.ts';
import { type Entries, type Entry, joinNul, quotedPath } from '../entries.ts';
import { NO } from '../git.ts';
import { mergeThreeWay } from '../merge-file.ts';
import type { Shadow } from '../shadow.ts';
import { TreeEditor } from './edit-tree.ts';
import type { CommitTarget } from './target.ts';

// Builds a commit's tree from the verified snapshot, without the user's index, so that whatever they have staged stays out.

/** What one repository's commit is to hold. Paths are from its top. */
export interface Contents {
  files: PlacedFile[];
  /** Files that no snapshot holds, and that are committed as they are: the checklist. By path, the one to commit it under. */
  asTheyAre: Map<string, string>;
  /** For some of those: the content to commit in place of the file's. */
  standIns: Map<string, Buffer>;
  /** The new commits of its submodules. */
  submodules: Entries;
}

export interface Staged {
  tree: string;
  /** Every file that was to be committed whole was found on disk as it was verified. */
  isDiskAsVerified: boolean;
  /** Untracked files of the user's that the task changed or moved, and that stay untracked. */
  leftOut: string[];
  /** Files from which the task has taken uncommitted edits of the user's. */
  dropped: PlacedFile[];
}

/** `start` is the commit or the tree that is edited. */
export async function stage(
  target: CommitTarget,
  shadow: Shadow,
  start: string | null,
  contents: Contents,
  overruled: string[],
): Promise<Staged> {
  const { files, submodules } = contents;
  const paths = [
    ...files.flatMap(({ oldPath, path }) => [oldPath, path]),
    ...[...contents.asTheyAre].flat(),
    ...submodules.keys(),
  ];
  const present = [
    ...files.filter(({ verified }) => verified.after !== null).map(({ path }) => path),
    ...contents.asTheyAre.keys(),
  ];
  const parent = await TreeEditor.open(target, start, paths);
  const newPaths = present.filter((path) => !parent.get(path));
  const ignored = await ignoredAmong(target, newPaths, overruled);

  // A nested repository that is no submodule keeps its commits to itself.
  const entries: Entries = new Map([...submodules].filter(([path]) => parent.get(path)));
  const whole: PlacedFile[] = [];
  const leftOut: string[] = [];
  const dropped: PlacedFile[] = [];
  for (const file of files) {
    const { path, oldPath } = file;
    const resolution = ignored.has(path) ? null : await resolveFile(target, shadow, parent, file);
    if (await dropsUsersEdits(target, shadow, parent, file)) dropped.push(file);
    if (resolution?.take === 'nothing') {
      leftOut.push(path);
      continue;
    }
    const isDeleted = file.verified.after === null;
    if ((isDeleted || oldPath !== path) && !entries.has(oldPath)) entries.set(oldPath, null);
    if (isDeleted || resolution === null) continue;
    if (resolution.take !== 'content') whole.push(file);
    else entries.set(path, { mode: modeOf(parent, file), id: await target.store(path, resolution.content) });
  }

  // Reading the disk takes one git for all files. An id that is the snapshot's proves that the file was the verified one.
  const asTheyAre = [...contents.asTheyAre.keys()].filter((path) => !ignored.has(path));
  const regular = whole.filter((file) => modeOf(parent, file) !== SYMLINK_MODE).map(({ path }) => path);
  const standIns = [...contents.standIns].filter(([path]) => asTheyAre.includes(path));
  const [fromDisk, standInIds] = await Promise.all([
    storeFromDisk(target, [...regular, ...asTheyAre]).catch((error: unknown) => {
      // One of them cannot be read just now. A filter that fails will fail again below.
      if (!(error instanceof GitError)) throw error;
      return storeFromDisk(target, asTheyAre);
    }),
    Promise.all(standIns.map(async ([path, content]) => [path, await target.store(path, content)] as const)),
  ]);
  for (const [path, id] of standInIds) fromDisk.set(path, id);
  let isDiskAsVerified = true;
  for (const file of whole) {
    const idOnDisk = fromDisk.get(file.path);
    const isProven = idOnDisk === file.verified.after;
    isDiskAsVerified &&= isProven;
    const id = isProven ? idOnDisk : await storeFromSnapshot(target, shadow, parent, file);
    entries.set(file.path, { mode: modeOf(parent, file), id });
  }
  for (const path of asTheyAre) {
    entries.set(path, null);
    entries.set(contents.asTheyAre.get(path) ?? path, {
      mode: parent.get(path)?.mode ?? '100644',
      id: fromDisk.get(path) ?? '',
    });
  }
  return { tree: await parent.write(entries), isDiskAsVerified, leftOut, dropped };
}

/** Where the file system keeps no modes, only the parent knows them. */
function modeOf(parent: TreeEditor, { verified, oldPath }: PlacedFile): string {
  const kept = verified.modeBefore === verified.modeAfter ? parent.get(oldPath)?.mode : undefined;
  return kept ?? verified.modeAfter;
}

/** Returns their ids, by path. */
async function storeFromDisk(target: CommitTarget, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const input = paths.map((path) => `${quotedPath(path)}\n`).join('');
  const ids = (await target.run(['hash-object', '-w', '--stdin-paths'], { input })).text.split('\n');
  return new Map(paths.map((path, index) => [path, ids[index] ?? '']));
}

async function storeFromSnapshot(
  target: CommitTarget,
  shadow: Shadow,
  parent: TreeEditor,
  file: PlacedFile,
): Promise<string> {
  const { before, after, binary } = file.verified;
  const content = (): AsyncIterable<Buffer> => shadow.stream(['cat-file', 'blob', `${after}`]);
  // As `git add` does, this leaves the line ends of a file that was committed with CRLF.
  const wasCommittedAsIs = before !== null && !binary && parent.get(file.oldPath)?.id === before;
  const keepsCrlf = wasCommittedAsIs && (await shadow.blob(before)).includes('\r\n');
  const isUnfiltered = keepsCrlf || modeOf(parent, file) === SYMLINK_MODE;
  if (isUnfiltered) return (await target.run(['hash-object', '-w', '--stdin'], { input: content() })).text;
  return target.store(file.path, content());
}

/** `overruled` are ignore rules that do not count. */
async function ignoredAmong(target: CommitTarget, paths: string[], overruled: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // With `./`, no name is taken for a pattern.
  const input = joinNul(paths.map((path) => `./${path}`));
  const { records } = await target.run(['check-ignore', '--no-index', '--verbose', '-z', '--stdin'], {
    input,
    allow: [NO],
  });
  const ignored = new Set<string>();
  for (let at = 0; at < records.length; at += 4) {
    const [, , rule = '', path = ''] = records.slice(at, at + 4);
    if (!rule.startsWith('!') && !overruled.includes(rule.trim())) ignored.add(path.slice('./'.length));
  }
  return ignored;
}

// Decides what a commit holds for one of the task's files, given what its parent holds.

/** A file with its paths from the top of the repository that holds it. */
interface PlacedFile extends FileToCommit {
  oldPath: string;
  path: string;
}

/** `whole`: as it was verified. `content`: the parent's version with the task's changes alone. */
type Resolution = { take: 'whole' | 'nothing' } | { take: 'content'; content: Buffer };

export class EditsOverlap extends Error {
  constructor(path: string) {
    super(
      `the task's change to ${path} cannot be told apart from your uncommitted edits to it. Commit that file yourself`,
    );
  }
}

async function resolveFile(
  target: CommitTarget,
  shadow: Shadow,
  parent: TreeEditor,
  file: PlacedFile,
): Promise<Resolution> {
  const { verified, changes, oldPath, path, ifHeadDiffers } = file;
  const isAllTasks = changes[0] === verified;
  const committed = parent.get(oldPath) ?? parent.get(path);
  const isNewOrGone = verified.before === null || verified.after === null;
  if (ifHeadDiffers === 'replace' || (isAllTasks && isNewOrGone)) return { take: 'whole' };

  const wholeFrom = [verified.after, isAllTasks ? verified.before : null, ...file.passedThrough];
  if (committed && (await isAnyOf(target, shadow, path, committed, wholeFrom))) return { take: 'whole' };
  if (!committed && changes[0]?.before !== null) {
    if (file.ifUntracked === 'refuse') throw new EditsOverlap(path);
    return { take: file.ifUntracked === 'commit' ? 'whole' : 'nothing' };
  }

  const hasLines = changes.every(({ binary }) => !binary) && committed?.mode !== SYMLINK_MODE;
  if (!hasLines && ifHeadDiffers === 'prefer') return { take: 'whole' };
  if (!hasLines) throw new EditsOverlap(path);
  const start = committed
    ? (await target.run(['cat-file', '--filters', `--path=${path}`, committed.id])).bytes
    : Buffer.alloc(0);
  const content = await applyAll(shadow, start, changes, ifHeadDiffers === 'prefer');
  if (content === null) throw new EditsOverlap(path);
  return { take: 'content', content };
}

/** Whether the task has deleted a file with edits of the user's, or put it back to what is committed. */
async function dropsUsersEdits(
  target: CommitTarget,
  shadow: Shadow,
  parent: TreeEditor,
  { verified: { before, after }, oldPath, passedThrough, ifUntracked }: PlacedFile,
): Promise<boolean> {
  const committed = parent.get(oldPath);
  if (before === null || ifUntracked === 'commit') return false;
  if (!committed) return after === null;
  if (await isAnyOf(target, shadow, oldPath, committed, [before])) return false;
  return (
    after === null || (passedThrough.includes(before) && (await isAnyOf(target, shadow, oldPath, committed, [after])))
  );
}

/** Snapshots hold files as they are on disk, and a commit holds them after git's filters. */
async function isAnyOf(
  target: CommitTarget,
  shadow: Shadow,
  path: string,
  committed: Entry,
  contents: (string | null)[],
): Promise<boolean> {
  const ids = new Set(contents.filter((id) => id !== null));
  if (ids.has(committed.id)) return true;
  for (const id of ids) {
    if ((await target.idOf(path, shadow.stream(['cat-file', 'blob', id]))) === committed.id) return true;
  }
  return false;
}

async function applyAll(shadow: Shadow, start: Buffer, changes: Change[], changesWin: boolean): Promise<Buffer | null> {
  const contentOf = async (id: string | null): Promise<Buffer> => (id === null ? Buffer.alloc(0) : shadow.blob(id));
  let content: Buffer | null = start;
  for (const { before, after } of changes) {
    const [base, theirs] = [await contentOf(before), await contentOf(after)];
    content = await mergeThreeWay({ ours: content, base, theirs }, changesWin);
    if (content === null) return null;
  }
  return content;
}
