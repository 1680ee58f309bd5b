import { findRunId, runIds } from '../../adapters/store/runs.ts';
import { examineRun, removeRun } from '../../adapters/workspace/remove-run.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import { UserError } from '../../engine/errors.ts';
import { reasonToKeep } from '../../engine/run/retention.ts';
import { plainText } from '../../engine/text/clean.ts';
import { printLines } from '../../ui/plain/print.ts';
import { type Flags, loadProject } from '../project.ts';

const DAY_MS = 86_400_000;

type CleanFlags = Flags & { olderThanDays?: number; force?: boolean };

export default async function clean(flags: CleanFlags, wanted: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  const ids = wanted === undefined ? runIds(stateFolder) : [findRunId(stateFolder, wanted)];
  const cleanAll = async (): Promise<number> => {
    const lines: string[] = [];
    for (const runId of ids) lines.push(...(await cleanRun(stateFolder, runId, flags, wanted !== undefined)));
    printLines(lines.length > 0 ? lines.map(plainText) : ['There is nothing to remove.']);
    return 0;
  };
  return flags.dryRun || ids.length === 0 ? cleanAll() : WorkspaceLock.during(project, cleanAll);
}

/** Returns what to say about it. */
async function cleanRun(stateFolder: string, runId: string, flags: CleanFlags, wasNamed: boolean): Promise<string[]> {
  const { facts, lastActiveAt, removableWorktree: worktree } = await examineRun(stateFolder, runId);
  if (Date.now() - lastActiveAt < (flags.olderThanDays ?? 0) * DAY_MS) return [];
  const reason = flags.force ? null : reasonToKeep(facts);
  if (reason !== null) {
    const refusal = `Kept run ${runId}: ${reason}. --force removes it all the same.`;
    if (wasNamed) throw new UserError(refusal);
    return [refusal];
  }
  if (!flags.dryRun) await removeRun(stateFolder, runId, worktree);
  const withWorktree = worktree ? `, with its worktree ${worktree.path} and branch ${worktree.branch}` : '';
  return [`${flags.dryRun ? 'Would remove' : 'Removed'} run ${runId}${withWorktree}.`];
}
