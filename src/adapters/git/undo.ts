import {
  chmodSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import type { Change } from '../../engine/verify/changes.ts';
import { isPrivate } from '../../engine/verify/protected.ts';
import { GitFailure, git } from './plumbing.ts';
import type { Shadow } from './shadow.ts';

const SYMLINK = '120000';

/** Takes changes back in the workspace, keeping whatever was edited since. Returns the paths where the two conflict. */
export async function undoChanges(shadow: Shadow, changes: Change[]): Promise<string[]> {
  const steps = changes.flatMap(({ path, from, before, after, modeBefore }) =>
    from === undefined
      ? [{ path, before, after, modeBefore }]
      : [
          { path, before: null, after, modeBefore },
          { path: from, before, after: null, modeBefore },
        ],
  );
  const conflicts: string[] = [];
  // Removals come first, since a file may have taken a folder's place.
  for (const step of steps.sort((one, other) => Number(one.before !== null) - Number(other.before !== null))) {
    const [before, after] = [await shadow.blob(step.before), await shadow.blob(step.after)];
    const current = contentAt(join(shadow.workspace, step.path));
    const wanted =
      same(current, after) || same(current, before)
        ? before
        : current && before && after && (await mergeThreeWay(current, after, before));
    if (wanted) put(shadow.workspace, step.path, wanted, step.modeBefore);
    else if (before === null && (current === null || same(current, after))) remove(shadow.workspace, step.path);
    else conflicts.push(step.path);
  }
  return conflicts;
}

/** `ours` with the change from `base` to `theirs` applied. Null if they conflict. */
export async function mergeThreeWay(ours: Buffer, base: Buffer, theirs: Buffer): Promise<Buffer | null> {
  const folder = mkdtempSync(join(tmpdir(), 'agy-runner-merge-'));
  try {
    for (const [name, content] of Object.entries({ ours, base, theirs })) writeFileSync(join(folder, name), content);
    return await git(['merge-file', '--stdout', 'ours', 'base', 'theirs'], { cwd: folder });
  } catch (error) {
    if (error instanceof GitFailure) return null;
    throw error;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const same = (one: Buffer | null, other: Buffer | null): boolean => (one && other ? one.equals(other) : one === other);

function contentAt(path: string): Buffer | null {
  try {
    return lstatSync(path).isSymbolicLink() ? readlinkSync(path, 'buffer') : readFileSync(path);
  } catch {
    return null;
  }
}

function put(workspace: string, name: string, content: Buffer, mode: string): void {
  const path = join(workspace, name);
  mkdirSync(dirname(path), { recursive: true });
  if (mode === SYMLINK || lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(path, { force: true });
  if (mode === SYMLINK) {
    symlinkSync(content, path);
    return;
  }
  writeFileSync(path, content, { mode: isPrivate(name) ? 0o600 : 0o666 });
  const bits = lstatSync(path).mode & 0o666;
  chmodSync(path, mode === '100755' ? bits | ((bits & 0o444) >> 2) : bits);
}

function remove(workspace: string, name: string): void {
  try {
    rmSync(join(workspace, name), { force: true });
    for (let folder = posix.dirname(name); folder !== '.'; folder = posix.dirname(folder))
      rmdirSync(join(workspace, folder));
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? ''))
      throw error;
  }
}
