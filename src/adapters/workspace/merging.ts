import { basename, dirname } from 'node:path';
import { joinChecklists } from '../../engine/checklist/copies.ts';
import type { Merging } from '../../engine/land/ports.ts';
import type { WorktreeRun } from '../../engine/land/run-paths.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { readCommitSettings } from '../git/commit/repository.ts';
import { CommitTarget } from '../git/commit/target.ts';
import type { Entry } from '../git/entries.ts';
import { git } from '../git/git.ts';
import { requireRepository } from '../git/locate.ts';
import type { Stages } from '../git/merge-commits.ts';
import { mergeCommits } from '../git/merge-commits.ts';
import { mergeText } from '../git/merge-file.ts';
import { history } from '../git/questions.ts';
import { readChecklistFile } from '../store/checklist-file.ts';
import { decodeText, encodeText, encodingOf } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';
import { writeCopy } from './worktree-checklist.ts';

export const merging: Merging = {
  ontoBase: (run, { base, work, fork }) =>
    mergeCommits(
      run.worktree.repository,
      { ours: base, theirs: work, fork, labels: { ours: run.worktree.base, theirs: run.worktree.branch } },
      { settle: async (path, stages) => (path === checklistIn(run) ? settleChecklist(run, stages) : undefined) },
    ),
  intoWork: (run, { base, work, fork }, baseName) =>
    mergeCommits(
      run.worktree.repository,
      { ours: work, theirs: base, fork, labels: { ours: run.worktree.branch, theirs: baseName } },
      { unmerged: checklistIn(run) },
    ),
  takeChecklistOfBase,
  copyCommit,
};

const checklistIn = ({ project, worktree }: WorktreeRun): string | null =>
  relativeInside(worktree.repository, project.tasksFile);

/** Ticks and edits of neighbouring lines conflict for git, so they are joined box by box. */
async function settleChecklist({ project, worktree }: WorktreeRun, stages: Stages): Promise<Entry | null> {
  const { ours, theirs, base } = stages;
  if (!ours || !theirs) return base ? null : (ours ?? theirs);
  const read = async ({ id }: Entry): Promise<Buffer> =>
    (await git(worktree.repository, ['cat-file', 'blob', id])).bytes;
  const ofBase = await read(ours);
  const { text } = await joinChecklists(mergeText, project, {
    ofBase: decodeText(ofBase),
    fork: base && decodeText(await read(base)),
    ofRun: decodeText(await read(theirs)),
  });
  const input = encodeText(text, encodingOf(ofBase));
  return { mode: ours.mode, id: (await git(worktree.repository, ['hash-object', '-w', '--stdin'], { input })).text };
}

async function takeChecklistOfBase(
  run: WorktreeRun,
  commits: { base: string; fork: string | null },
): Promise<string | null> {
  const { project, paths, worktree } = run;
  const textAt = async (commit: string | null): Promise<string | null> =>
    commit && history.textAt(worktree.repository, commit, project.tasksFile);
  const [ofBase, fork] = [await textAt(commits.base), await textAt(commits.fork)];
  if (ofBase === null || ofBase === fork) return null;
  const { text: ofRun, encoding } = readChecklistFile(paths.tasksFile);
  const { text, losesLines } = await joinChecklists(mergeText, project, { ofBase, fork, ofRun });
  // A task may have been added meanwhile.
  if (readChecklistFile(paths.tasksFile).text !== ofRun) return takeChecklistOfBase(run, commits);
  const earlier = new UserFiles(project.stateFolder, dirname(paths.tasksFile), 'checklist');
  if (losesLines) earlier.save([basename(paths.tasksFile)]);
  if (text !== ofRun) writeCopy(paths.tasksFile, encodeText(text, encoding), paths.runFolder);
  return earlier.savedAt;
}

async function copyCommit(
  ...[repository, commit, { tree, parent, message }]: Parameters<Merging['copyCommit']>
): Promise<string> {
  const shown = await git(repository, [
    'show',
    '--no-patch',
    '--no-show-signature',
    '--format=%an%n%ae%n%aI%n%B',
    commit,
  ]);
  const [GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, ...lines] = shown.text.split('\n');
  const { signs } = await readCommitSettings(new CommitTarget(await requireRepository(repository, 'merge')));
  const { text } = await git(repository, ['commit-tree', '-p', parent, ...(signs ? ['-S'] : []), tree], {
    input: message ?? `${lines.join('\n').trimEnd()}\n`,
    env: { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE },
  });
  return text;
}
