import { hasHadRuns } from '../../adapters/store/runs.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { type Cleaned, type CleanRequest, cleanUp } from '../../engine/manage/clean.ts';
import { plainText } from '../../engine/text/clean.ts';
import { printLines } from '../../ui/plain/print.ts';
import { adapters } from '../adapters.ts';
import { complain } from '../exit.ts';
import { type Flags, loadProject } from '../project.ts';
import { chooseRun, runsNamedBy } from '../saved-run.ts';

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
