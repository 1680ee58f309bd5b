import { findRunId } from '../../adapters/store/runs.ts';
import { mergeRun } from '../../adapters/workspace/merge-run.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import { plainText } from '../../engine/text/clean.ts';
import { printLines } from '../../ui/plain/print.ts';
import { type Flags, loadProject } from '../project.ts';

export default async function merge(flags: Flags, wanted: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const runId = findRunId(project.stateFolder, wanted);
  const { worktree, commit, wasMerged } = await WorkspaceLock.during(project, (lock) => mergeRun(project, runId, lock));
  const done = wasMerged
    ? `${worktree.base} already has the commits of ${worktree.branch}.`
    : `Fast-forwarded ${worktree.base} to ${commit.slice(0, 7)}.`;
  printLines([plainText(`${done} "agy-runner clean" removes the worktree.`)]);
  return 0;
}
