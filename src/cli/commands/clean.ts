import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { dirtyIn } from '../../adapters/git/repository.ts';
import { isMerged, removeWorktree } from '../../adapters/git/worktree.ts';
import { relativeInside } from '../../adapters/store/inside.ts';
import { JournalReader } from '../../adapters/store/journal.ts';
import { findRunId, runFolder, runIds } from '../../adapters/store/runs.ts';
import { readIfThere } from '../../adapters/store/text-file.ts';
import { HaltError, UserError } from '../../engine/errors.ts';
import type { Worktree } from '../../engine/run/events.ts';
import { isResumable, type RunState } from '../../engine/run/state.ts';
import { plainText } from '../../engine/text/clean.ts';
import { isAmong } from '../../engine/verify/paths.ts';
import { printLines } from '../../ui/plain/print.ts';
import { Hold } from '../hold.ts';
import { type Flags, loadProject } from '../project.ts';

const DAY_MS = 86_400_000;

interface Candidate {
  worktree: Worktree | null;
  lastActive: number;
  /** Why it needs --force. */
  objection: string | null;
}

export default async function clean(
  flags: Flags & { olderThanDays?: number; force?: boolean },
  wanted: string | undefined,
): Promise<number> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  const ids = wanted === undefined ? runIds(stateFolder) : [findRunId(stateFolder, wanted)];

  const sweep = async (): Promise<number> => {
    const said: string[] = [];
    for (const runId of ids) {
      const folder = runFolder(stateFolder, runId);
      const { worktree, lastActive, objection } = await examine(folder, runId);
      if (Date.now() - lastActive < (flags.olderThanDays ?? 0) * DAY_MS) continue;
      if (objection && !flags.force) {
        const refusal = `Kept run ${runId}: ${objection}. --force removes it all the same.`;
        if (wanted !== undefined) throw new UserError(refusal);
        said.push(refusal);
        continue;
      }
      if (!flags.dryRun && worktree) await removeWorktree(worktree);
      if (!flags.dryRun) rmSync(folder, { recursive: true, force: true });
      said.push(
        `${flags.dryRun ? 'Would remove' : 'Removed'} run ${runId}${worktree ? `, with its worktree ${worktree.path} and branch ${worktree.branch}` : ''}.`,
      );
    }
    const runs = join(stateFolder, 'runs');
    if (!flags.dryRun && existsSync(runs) && readdirSync(runs).length === 0)
      rmSync(join(stateFolder, 'snapshots'), { recursive: true, force: true });
    printLines(said.length > 0 ? said.map(plainText) : ['There is nothing to remove.']);
    return 0;
  };
  return flags.dryRun || ids.length === 0 ? sweep() : Hold.during(project, sweep);
}

async function examine(folder: string, runId: string): Promise<Candidate> {
  const reader = new JournalReader(folder);
  let objection: string | null = null;
  try {
    reader.read();
  } catch (error) {
    if (!(error instanceof HaltError)) throw error;
    objection = 'its log cannot be read';
  }
  const { state } = reader;
  // The log names what to delete, so it is believed only if the names are the ones that this run would have been given.
  const named = state.started?.worktree;
  const hasMoved = named && !existsSync(named.repository);
  if (hasMoved)
    objection ??= `the project has moved from ${named.repository}, so its branch and worktree are yours to remove`;
  const worktree =
    !hasMoved && named?.branch === `agy-runner/${runId}` && named.path.endsWith(`-${runId}`) ? named : null;
  if (worktree && !(await isMerged(worktree))) objection ??= `its commits on ${worktree.branch} are not merged`;
  if (state.started && isResumable({ ...state, merged: true })) objection ??= 'it can be resumed';
  if (worktree && (await hasOwnEdits(worktree, state)))
    objection ??= `its worktree ${worktree.path} has uncommitted changes`;
  return { worktree, objection, lastActive: state.lastEventAt || statSync(folder).mtimeMs };
}

/** Whether the worktree holds an uncommitted file that is neither the checks' own nor a copy of one of the user's. */
async function hasOwnEdits({ path, repository }: Worktree, { started, checkFiles }: RunState): Promise<boolean> {
  const dirty = existsSync(join(path, '.git')) ? await dirtyIn(path, '') : [];
  const workspace = started?.workspace ?? repository;
  return dirty.some((name) => {
    const users = join(repository, name);
    const isRunners =
      users === resolve(workspace, started?.tasksFile ?? '') ||
      isAmong(relativeInside(workspace, users) ?? '', checkFiles);
    return !isRunners && readIfThere(join(path, name)) !== readIfThere(users);
  });
}
