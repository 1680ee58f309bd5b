// Carries a commit's changes into the user's index, so that their next commit does not undo it.

import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { GitError, UserError } from '../../../engine/errors.ts';
import { type Change, pathsOf } from '../../../engine/verify/changes.ts';
import type { UserFiles } from '../../store/user-files.ts';
import {
  type Entries,
  type Entry,
  entryAfter,
  entryBefore,
  indexInfo,
  isSameEntry,
  joinNul,
  limitedTo,
  SUBMODULE_MODE,
} from '../entries.ts';
import { areRegularFiles, mergedMode, mergeThreeWay } from '../merge-file.ts';
import type { CommitTarget } from './target.ts';

/** Editors run `git status` all the time, and each run locks the index for a moment. */
const LOCK_TRIES = 20;
const LOCK_WAIT_MS = 100;

interface StagedEntry extends Entry {
  /** The options of `git update-index` that give it the marks which it has. */
  marks: string[];
}

/**
 * What the user has staged stays staged, on top of the changes; where the two overlap, their staged version goes to
 * `displaced`. It may be done again.
 */
export async function advanceUsersIndex(target: CommitTarget, changes: Change[], displaced: UserFiles): Promise<void> {
  if (changes.length === 0) return;
  const staged = await readUsersIndex(target, pathsOf(changes));
  const entries: Entries = new Map();
  const marked = new Map<string, string[]>();
  for (const change of changes) {
    const mine = staged.get(change.from ?? change.path) ?? staged.get(change.path) ?? null;
    const entry = await carryOver(target, change, mine, displaced);
    if (change.from !== undefined && !entries.has(change.from)) entries.set(change.from, null);
    entries.set(change.path, entry);
    for (const mark of entry && mine ? mine.marks : []) marked.set(mark, [...(marked.get(mark) ?? []), change.path]);
  }
  await writeIndex(target, ['update-index', '-z', '--index-info'], indexInfo(entries, target.idLength));
  for (const [mark, paths] of marked) await writeIndex(target, ['update-index', mark, '-z', '--stdin'], joinNul(paths));
}

async function carryOver(
  target: CommitTarget,
  change: Change,
  mine: Entry | null,
  displaced: UserFiles,
): Promise<Entry | null> {
  const base = entryBefore(change);
  const theirs = entryAfter(change);
  if (mine === null || isSameEntry(mine, base) || isSameEntry(mine, theirs)) return theirs;
  if (base && theirs && !change.binary && areRegularFiles({ ours: mine, base, theirs })) {
    const read = async ({ id }: Entry): Promise<Buffer> => (await target.run(['cat-file', 'blob', id])).bytes;
    const merged = await mergeThreeWay({ ours: await read(mine), base: await read(base), theirs: await read(theirs) });
    const mode = mergedMode({ ours: mine, base, theirs });
    if (merged) return { mode, id: (await target.run(['hash-object', '-w', '--stdin'], { input: merged })).text };
  }
  if (mine.mode !== SUBMODULE_MODE) {
    await pipeline(target.stream(['cat-file', 'blob', mine.id]), createWriteStream(displaced.placeFor(change.path)));
  }
  return theirs;
}

async function readUsersIndex(target: CommitTarget, paths: string[]): Promise<Map<string, StagedEntry>> {
  const entries = new Map<string, StagedEntry>();
  const list = ['ls-files', '-z', '-v', '--stage', ...limitedTo(paths)];
  for (const record of (await target.run(list, { env: { GIT_LITERAL_PATHSPECS: '1' } })).records) {
    const tab = record.indexOf('\t');
    const [tag = '', mode = '', id = '', stage] = record.slice(0, tab).split(' ');
    const path = record.slice(tab + 1);
    if (stage !== '0') throw new UserError(`${path} has a conflict that is not resolved`);
    const marks = [];
    if (tag.toUpperCase() === 'S') marks.push('--skip-worktree');
    if (tag !== tag.toUpperCase()) marks.push('--assume-unchanged');
    entries.set(path, { mode, id, marks });
  }
  return entries;
}

async function writeIndex(target: CommitTarget, args: string[], input?: Buffer): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await target.run(args, { input });
      return;
    } catch (error) {
      if (!isLockFailure(error) || tries === LOCK_TRIES) throw error;
      await sleep(LOCK_WAIT_MS);
    }
  }
}

const isLockFailure = (error: unknown): boolean => error instanceof GitError && error.printed.includes('index.lock');
