import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { GitError } from '../../engine/errors.ts';
import type { MergedCommits } from '../../engine/land/ports.ts';
import { statsOf } from '../store/file-entries.ts';
import { withTemporaryFolder } from '../store/folders.ts';
import type { Entries, Entry } from './entries.ts';
import { FOLDER_MODE, indexInfo, quotedPath, SUBMODULE_MODE } from './entries.ts';
import type { GitOptions } from './git.ts';
import { type GitOutput, git, NO } from './git.ts';
import type { ThreeVersions } from './merge-file.ts';
import { entryAt, history, isAncestor, isRepository } from './questions.ts';

// Git's own merge, with its renames and merge drivers, in an index and a folder of its own. `git merge-tree` would need
// git 2.40.

export interface CommitsToMerge {
  ours: string;
  theirs: string;
  /** What both began from. Without it, git finds that in their history. */
  fork?: string;
  /** What conflict markers call the two. */
  labels: { ours: string; theirs: string };
}

/** The three versions of a path that is in conflict. */
export type Stages = ThreeVersions<Entry | null>;

/** Gives what a path in conflict is to hold. Undefined leaves the conflict. */
export type Settle = (path: string, stages: Stages) => Promise<Entry | null | undefined>;

const SETTINGS = ['core.sparseCheckout=false', 'core.splitIndex=false', 'core.fsmonitor=', 'merge.conflictStyle=diff3'];

/** It adds objects to the repository, and changes nothing else. `unmerged` is a path that stays as `ours` has it. */
export function mergeCommits(
  repository: string,
  { ours, theirs, fork, labels }: CommitsToMerge,
  { settle, unmerged = null }: { settle?: Settle; unmerged?: string | null } = {},
): Promise<MergedCommits> {
  return withTemporaryFolder('merge', async (home) => {
    const folder = join(home, 'files');
    mkdirSync(folder);
    const env = {
      GIT_DIR: (await git(repository, ['rev-parse', '--absolute-git-dir'])).text,
      GIT_WORK_TREE: folder,
      GIT_INDEX_FILE: join(home, 'index'),
      [`GITHEAD_${ours}`]: labels.ours,
      [`GITHEAD_${theirs}`]: labels.theirs,
    };
    const run = (args: string[], options: GitOptions = {}): Promise<GitOutput> =>
      git(folder, [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], { ...options, env });
    const treeWith = async (entries: Entries): Promise<string> => {
      const cleared: Entries = new Map([...entries.keys()].map((path) => [path, null]));
      const input = Buffer.concat([indexInfo(cleared, ours.length), indexInfo(entries, ours.length)]);
      if (entries.size > 0) await run(['update-index', '-z', '--index-info'], { input });
      return (await run(['write-tree'])).text;
    };

    await run(['read-tree', ours]);
    const merge = await run(['merge-recursive', ...(fork ? [fork] : []), '--', ours, theirs], { allow: [NO] });
    const stagesByPath = readStages(await run(['ls-files', '-z', '--unmerged']));
    if (merge.exitCode === NO && stagesByPath.size === 0) throw new GitError('merge', NO, merge.text);

    const settled: Entries = new Map(unmerged === null ? [] : [[unmerged, await entryAt(repository, ours, unmerged)]]);
    const asOurs: Entries = new Map();
    const withMarkers: Entries = new Map();
    for (const [path, stages] of [...stagesByPath].filter(([each]) => each !== unmerged)) {
      const entry = isSubmodule(stages)
        ? await mergeSubmodule(join(repository, path), stages)
        : await settle?.(path, stages);
      if (entry !== undefined) {
        settled.set(path, entry);
        continue;
      }
      const own = await entryAt(repository, ours, path);
      asOurs.set(path, own?.mode === FOLDER_MODE ? null : own);
      const left = stages.ours ?? stages.theirs;
      const isWritten = left?.mode.startsWith('100') && statsOf(join(folder, path))?.isFile();
      const input = `${quotedPath(path)}\n`;
      const id = isWritten ? (await run(['hash-object', '-w', '--stdin-paths'], { input })).text : left?.id;
      withMarkers.set(path, left && id ? { mode: left.mode, id } : null);
    }
    const tree = await treeWith(new Map([...settled, ...asOurs]));
    const conflicts = [...asOurs.keys()];
    const inSubmodules = conflicts.filter((path) => isSubmodule(stagesByPath.get(path)));
    return { tree, marked: conflicts.length > 0 ? await treeWith(withMarkers) : tree, conflicts, inSubmodules };
  });
}

function readStages({ records }: GitOutput): Map<string, Stages> {
  const stagesByPath = new Map<string, Stages>();
  for (const record of records) {
    const tab = record.indexOf('\t');
    const [mode = '', id = '', stage] = record.slice(0, tab).split(' ');
    const path = record.slice(tab + 1);
    const version = stage === '1' ? 'base' : stage === '2' ? 'ours' : 'theirs';
    stagesByPath.set(path, {
      base: null,
      ours: null,
      theirs: null,
      ...stagesByPath.get(path),
      [version]: { mode, id },
    });
  }
  return stagesByPath;
}

const isSubmodule = (stages: Stages | undefined): boolean =>
  stages?.ours?.mode === SUBMODULE_MODE && stages.theirs?.mode === SUBMODULE_MODE;

/** Both sides have moved it. Undefined if its own files conflict, or the user's checkout of it lacks a commit. */
async function mergeSubmodule(folder: string, stages: Stages): Promise<Entry | undefined> {
  const [ours, theirs] = [stages.ours?.id ?? '', stages.theirs?.id ?? ''];
  if (!isRepository(folder) || (await history.lostAmong(folder, [ours, theirs])).length > 0) return undefined;
  if (await isAncestor(folder, ours, theirs)) return { mode: SUBMODULE_MODE, id: theirs };
  if (await isAncestor(folder, theirs, ours)) return { mode: SUBMODULE_MODE, id: ours };
  const { tree, conflicts } = await mergeCommits(folder, { ours, theirs, labels: { ours, theirs } });
  if (conflicts.length > 0) return undefined;
  const input = `Merge commit '${theirs.slice(0, 12)}'\n`;
  return {
    mode: SUBMODULE_MODE,
    id: (await git(folder, ['commit-tree', '-p', ours, '-p', theirs, tree], { input })).text,
  };
}
