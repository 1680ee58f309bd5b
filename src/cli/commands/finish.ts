// The commands for after a run.

import { homedir } from 'node:os';
import { SecretKeeper } from '../../adapters/secrets/keeper.ts';
import { CHECKOUT } from '../../adapters/store/lock.ts';
import { readRun } from '../../adapters/store/run-store.ts';
import { hasHadRuns } from '../../adapters/store/runs.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { type Merged, mergeRun } from '../../engine/land/merge.ts';
import { publishRun } from '../../engine/land/pull-request.ts';
import { withChecklistOf } from '../../engine/land/run-paths.ts';
import { type Cleaned, type CleanRequest, cleanUp } from '../../engine/manage/clean.ts';
import { plainText } from '../../engine/text/clean.ts';
import { listSome, plural } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { renderPullRequest } from '../../ui/report/markdown.ts';
import { planTitle } from '../../ui/report/overview.ts';
import { adapters } from '../adapters.ts';
import { complain, maskComplaintsWith } from '../exit.ts';
import { type Flags, loadProject } from '../project.ts';
import { chooseRun, claimsOfRun, openLog, runsNamedBy } from '../saved-run.ts';
import { assertIsPerson, say } from '../tell-run.ts';

const MAX_NAMED = 10;

export async function merge(flags: Flags, wanted: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const runId = await chooseRun(project, flags, wanted, ({ hasWorktree }) => hasWorktree);
  const ofRun = claimsOfRun(project, runId);
  const merged = await WorkspaceLock.during(project, ofRun && [...ofRun, CHECKOUT], (lock) =>
    mergeRun(adapters, project, openLog(project, runId, lock)),
  );
  printLines(describeMerge(merged).map(plainText));
  return 0;
}

function describeMerge(merged: Merged): string[] {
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

export async function pr(flags: Flags & { draft?: boolean }, wanted: string | undefined): Promise<number> {
  assertIsPerson();
  const project = loadProject(flags);
  const state = readRun(project.stateFolder, await chooseRun(project, flags, wanted));
  const { mask } = new SecretKeeper(project.workspace, project.settings);
  maskComplaintsWith(mask);
  const { branch, remote, uncheckedCommits, uncommittedChecklist, address, wasOpen } = await publishRun(
    adapters,
    withChecklistOf(project, state),
    state,
    {
      title: mask(planTitle(state)),
      body: mask(renderPullRequest(state, homedir())),
      isDraft: Boolean(flags.draft),
    },
  );
  const unchecked = `No check has seen its last ${plural(uncheckedCommits, 'commit')}.`;
  return say(
    `Pushed ${branch} to ${remote}.`,
    ...(uncheckedCommits > 0 ? [unchecked] : []),
    ...(uncommittedChecklist
      ? [`${uncommittedChecklist} has changes that are in no commit, so the branch lacks them.`]
      : []),
    `${wasOpen ? 'Its pull request was open already' : 'Opened a pull request'}: ${address}`,
  );
}

type CleanFlags = Flags & { olderThanDays?: number; force?: boolean };

export async function clean(flags: CleanFlags, wanted: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  const request: CleanRequest = {
    runIds: wanted === undefined ? runsNamedBy(project, flags) : [await chooseRun(project, flags, wanted)],
    olderThanDays: flags.olderThanDays ?? null,
    force: Boolean(flags.force),
    dryRun: Boolean(flags.dryRun),
  };
  // Taking the lock would make the state folder, in a project that has never had a run.
  const isRunNamed = wanted !== undefined;
  if (!hasHadRuns(stateFolder) || request.dryRun)
    return cleanAndReport(project, { ...request, dryRun: true }, isRunNamed);
  // It claims everything, because a run beside it would be taking the snapshots that it prunes.
  return WorkspaceLock.during(project, null, () => cleanAndReport(project, request, isRunNamed));
}

async function cleanAndReport(project: Project, request: CleanRequest, isRunNamed: boolean): Promise<number> {
  let exitCode = 0;
  let hasSaidAnything = false;
  for await (const cleaned of cleanUp(adapters, project, request)) {
    const line = describeCleaned(cleaned, request.dryRun ? 'Would remove' : 'Removed');
    const isRefusal = cleaned.kind === 'failed' || (cleaned.kind === 'kept' && isRunNamed);
    if (isRefusal) {
      complain(line);
      exitCode = 1;
    } else printLines([plainText(line)]);
    hasSaidAnything = true;
  }
  if (!hasSaidAnything) printLines(['There is nothing to remove.']);
  return exitCode;
}

function describeCleaned(cleaned: Cleaned, removed: string): string {
  switch (cleaned.kind) {
    case 'kept':
      return `Kept run ${cleaned.runId}: ${cleaned.reason}. "agy-runner clean ${cleaned.runId} --force" removes it all the same.`;
    case 'failed':
      return `Kept run ${cleaned.runId}, because this failed: ${cleaned.problem}`;
    case 'removedCopies':
      return `${removed} the saved copies in ${cleaned.path}.`;
    case 'removed': {
      const { runId, worktree, savedAt } = cleaned;
      const withWorktree = worktree ? `, with its worktree ${worktree.path} and branch ${worktree.branch}` : '';
      const what = worktree ? 'What builds had left there' : 'Uncommitted content that its tasks replaced';
      const saved = savedAt ? ` ${what} is saved in ${savedAt}.` : '';
      return `${removed} run ${runId}${withWorktree}.${saved}`;
    }
  }
}
