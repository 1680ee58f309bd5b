import { CHECKOUT } from '../../adapters/store/lock.ts';
import { type Merged, mergeRun } from '../../adapters/workspace/merge-run.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import { plainText } from '../../engine/text/clean.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { type Flags, loadProject } from '../project.ts';
import { chooseRun, claimsOfRun } from '../saved-run.ts';

const MAX_NAMED = 10;

export default async function merge(flags: Flags, wanted: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const runId = await chooseRun(project, flags, wanted, ({ hasWorktree }) => hasWorktree);
  const ofRun = claimsOfRun(project, runId);
  const merged = await WorkspaceLock.during(project, ofRun && [...ofRun, CHECKOUT], (lock) =>
    mergeRun(project, runId, lock),
  );
  printLines(describe(merged).map(plainText));
  return 0;
}

function describe(merged: Merged): string[] {
  const { worktree, commit, innerRepositories, commitsLeft, filesLeft, savedAt } = merged;
  const { base, branch, path } = worktree;
  const lines = [
    merged.wasMerged
      ? `${base} already has the commits of ${branch}.`
      : `Fast-forwarded ${base} to ${commit.slice(0, 7)}.`,
  ];
  if (merged.isUnverified) lines.push(`${branch} was changed after its last check, so run your tests.`);
  if (innerRepositories.length > 0)
    lines.push(`Brought the run's commits in ${listSome(innerRepositories, MAX_NAMED)} too.`);
  if (savedAt) lines.push(`The run had changed the checklist's text. Yours is saved in ${savedAt}.`);
  if (merged.archivedTo)
    lines.push(
      `The checklist is archived at ${merged.archivedTo}. Your own file was in no commit, so it is still there.`,
    );
  if (commitsLeft > 0)
    lines.push(
      `Left out ${plural(commitsLeft, 'commit')} that no check has seen. To take all of the branch: git merge ${branch}`,
    );
  if (filesLeft.length > 0)
    lines.push(`These files are in no commit, so they are still only in ${path}: ${listSome(filesLeft, MAX_NAMED)}`);
  if (commitsLeft === 0 && filesLeft.length === 0) lines.push('"agy-runner clean" removes the worktree.');
  return lines;
}
