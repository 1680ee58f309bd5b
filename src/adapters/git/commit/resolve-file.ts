// Decides what a commit holds for one of the task's files, given what its parent holds.

import type { FileToCommit } from '../../../engine/land/ports.ts';
import type { Change } from '../../../engine/verify/changes.ts';
import { type Entry, SYMLINK_MODE } from '../entries.ts';
import { mergeThreeWay } from '../merge-file.ts';
import type { Shadow } from '../shadow.ts';
import type { TreeEditor } from './edit-tree.ts';
import type { CommitTarget } from './target.ts';

/** A file with its paths from the top of the repository that holds it. */
export interface PlacedFile extends FileToCommit {
  oldPath: string;
  path: string;
}

/** `whole`: as it was verified. `content`: the parent's version with the task's changes alone. */
export type Resolution = { take: 'whole' | 'nothing' } | { take: 'content'; content: Buffer };

export class EditsOverlap extends Error {
  constructor(path: string) {
    super(
      `the task's change to ${path} cannot be told apart from your uncommitted edits to it. Commit that file yourself`,
    );
  }
}

export async function resolveFile(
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
export async function dropsUsersEdits(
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
    const versions: Parameters<typeof mergeThreeWay>[0] = {
      ours: content,
      base: await contentOf(before),
      theirs: await contentOf(after),
    };
    content = await mergeThreeWay(versions, changesWin);
    if (content === null) return null;
  }
  return content;
}
