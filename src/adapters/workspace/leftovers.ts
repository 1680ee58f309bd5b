import { createWriteStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Project } from '../../engine/checklist/project.ts';
import type { RunState } from '../../engine/log/state.ts';
import { replacedContents } from '../../engine/manage/clean.ts';
import type { Leftovers } from '../../engine/manage/ports.ts';
import { CommitTarget } from '../git/commit/target.ts';
import { pruneSnapshots } from '../git/prune-snapshots.ts';
import { savedFolders, UserFiles } from '../store/user-files.ts';
import { findOnlyCopies } from './only-copies.ts';
import { readSnapshots } from './run-diff.ts';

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
  if (!location) return null;
  const saved = new UserFiles(project.stateFolder, project.workspace, 'clean');
  const target = new CommitTarget(location);
  const losses = await replacedContents(snapshots, state);
  const unknown = await missingFrom(target, [...losses.values()]);
  for (const [path, id] of losses) {
    const content = (): AsyncIterable<Buffer> => snapshots.shadow.stream(['cat-file', 'blob', id]);
    if (!unknown.has(id)) continue;
    // Git may have it with other line ends.
    const idInGit = await target.idOf(join(location.prefix, path), content());
    if ((await missingFrom(target, [idInGit])).size > 0)
      await pipeline(content(), createWriteStream(saved.placeFor(path), { mode: 0o600 }));
  }
  return saved.savedAt;
}

async function missingFrom(target: CommitTarget, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const answers = (await target.run(['cat-file', '--batch-check'], { input: `${ids.join('\n')}\n` })).text;
  return new Set(answers.match(/^\w+(?= missing$)/gm));
}
