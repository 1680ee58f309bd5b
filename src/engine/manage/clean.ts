import { join } from 'node:path';
import type { Disk, Project } from '../checklist/project.ts';
import { codeOf, GitError, messageOf, UserError } from '../errors.ts';
import { whatIsUnmerged } from '../land/merge-state.ts';
import type { History } from '../land/ports.ts';
import { asWorktreeRun, isNamedForRun } from '../land/run-paths.ts';
import type { Worktree } from '../log/events.ts';
import { COMMENTS_FILE, runFolder } from '../log/file-names.ts';
import { untickedBranch } from '../log/migrate/stored-files.ts';
import type { Clock, RunStore } from '../log/ports.ts';
import { allRecords, hasWorkLeft } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import type { Snapshots } from '../task/ports.ts';
import { stepsOfTask, withoutCheckOutput } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import type { Change } from '../verify/changes.ts';
import type { Leftovers, Worktrees } from './ports.ts';

// `clean`: which runs may go, and what is saved of them first.

const DAY_MS = 86_400_000;
const MAX_FILES_NAMED = 10;

interface CleanPorts {
  disk: Disk;
  runs: RunStore;
  history: History;
  worktrees: Pick<Worktrees, 'list' | 'remove'>;
  leftovers: Leftovers;
  clock: Pick<Clock, 'now'>;
}

export interface CleanRequest {
  /** Null means every run, and the saved copies too. */
  runIds: string[] | null;
  olderThanDays: number | null;
  force: boolean;
  dryRun: boolean;
}

export type Cleaned =
  | { kind: 'removed'; runId: string; worktree: Worktree | null; savedAt: string | null }
  | { kind: 'kept'; runId: string; reason: string }
  | { kind: 'failed'; runId: string; problem: string }
  | { kind: 'removedCopies'; path: string };

type StoredRun = ReturnType<RunStore['salvageRun']> & { runId: string };

/** A run is kept for a reason, or may go once these files of its worktree are saved. */
type Examined = { reason: string } | { toSave: string[] };

/** Removes runs, saved copies and snapshots, and yields what became of each. All but a dry run needs the lock. */
export async function* cleanUp(ports: CleanPorts, project: Project, request: CleanRequest): AsyncGenerator<Cleaned> {
  const { runs, leftovers } = ports;
  const { stateFolder } = project;
  const { runIds: wanted, olderThanDays, force, dryRun } = request;
  const now = ports.clock.now();
  const isOldEnough = (time: number): boolean => !olderThanDays || now - time >= olderThanDays * DAY_MS;
  const removesCopies = wanted === null && (force || olderThanDays !== null);
  // Listed first, so that the copies that are made below stay.
  const copies = removesCopies ? leftovers.savedFolders(stateFolder).filter(({ savedAt }) => isOldEnough(savedAt)) : [];
  const stored = runs.runIds(stateFolder).map((runId) => ({ runId, ...runs.salvageRun(stateFolder, runId) }));

  for (const [index, run] of stored.entries()) {
    const isWanted = wanted === null || wanted.includes(run.runId);
    if (isWanted && isOldEnough(run.lastActiveAt))
      yield await cleanRun(ports, project, run, stored.slice(index + 1), request);
  }
  for (const { path } of copies) {
    if (!dryRun) leftovers.removeSavedFolder(path);
    yield { kind: 'removedCopies', path };
  }
  if (!dryRun) await leftovers.pruneSnapshots(stateFolder);
}

async function cleanRun(
  ports: CleanPorts,
  project: Project,
  run: StoredRun,
  later: StoredRun[],
  { force, dryRun }: CleanRequest,
): Promise<Cleaned> {
  const { disk, runs, worktrees, leftovers } = ports;
  const { runId, state } = run;
  const named = state.started?.worktree;
  // If the project has moved, git has lost the worktree.
  const worktree = named && isNamedForRun(named, runId) && disk.exists(named.repository) ? named : null;
  try {
    const examined = force ? null : await examine(ports, project, run, later);
    if (examined && 'reason' in examined) return { kind: 'kept', runId, reason: examined.reason };
    if (dryRun) return { kind: 'removed', runId, worktree, savedAt: null };

    let savedAt: string | null = null;
    if (examined && worktree) savedAt = leftovers.saveFiles(project.stateFolder, worktree, examined.toSave);
    else if (examined && state.started) savedAt = await leftovers.saveReplacedWork(project, state);
    if (worktree) await worktrees.remove(worktree);
    runs.remove(runFolder(project.stateFolder, runId));
    return { kind: 'removed', runId, worktree, savedAt };
  } catch (error) {
    const isForeseen = error instanceof GitError || error instanceof UserError || codeOf(error) !== undefined;
    if (!isForeseen) throw error;
    return { kind: 'failed', runId, problem: messageOf(error) };
  }
}

async function examine(
  ports: Omit<CleanPorts, 'runs' | 'clock'>,
  project: Project,
  { runId, state, isLogDamaged }: StoredRun,
  later: StoredRun[],
): Promise<Examined> {
  if (isLogDamaged) return { reason: 'its log cannot be read' };
  if (ports.disk.exists(join(runFolder(project.stateFolder, runId), COMMENTS_FILE)))
    return { reason: 'it has comments that were not sent, which "agy-runner revise" sends' };
  const fault = state.started?.worktree && (await faultOf(ports, state.started.worktree, runId));
  if (fault) return { reason: fault };
  const run = asWorktreeRun(ports.disk, project, state);
  const unmerged = run && (await whatIsUnmerged(ports, run));
  if (unmerged === 'commits') return { reason: `its commits on ${run?.worktree.branch} are not merged` };
  if (unmerged === 'ticks') return { reason: 'your checklist lacks its ticks, which "agy-runner merge" brings' };
  if (isResumable(state, later)) return { reason: 'it can be resumed' };
  if (!run) return { toSave: [] };

  const { files, commits, output } = await ports.leftovers.findOnlyCopies(run);
  if (commits.length > 0) return { reason: `there are commits ${listSome(commits)} that are not merged anywhere` };
  if (files.length === 0) return { toSave: output };
  const named = listSome(files, MAX_FILES_NAMED);
  return { reason: `its worktree ${run.worktree.path} has uncommitted changes that are nowhere else (${named})` };
}

/** Why the worktree cannot be looked into or removed. */
async function faultOf(
  { disk, history, worktrees }: Pick<CleanPorts, 'disk' | 'history' | 'worktrees'>,
  worktree: Worktree,
  runId: string,
): Promise<string | null> {
  const { path, branch, repository } = worktree;
  if (!disk.exists(repository))
    return `the project has moved from ${repository}, so its branch and worktree are yours to remove`;
  if (!isNamedForRun(worktree, runId))
    return `its log names ${path} and ${branch}, which the runner did not make and leaves alone`;
  if (disk.namesIn(path).length > 0 && !history.isRepository(path))
    return `its worktree ${path} has lost its .git file, so git cannot tell what is in it`;
  const listed = await worktrees.list(repository);
  const branches: (string | null)[] = [branch, untickedBranch(worktree)];
  if (listed.some((other) => other.path !== path && branches.includes(other.branch)))
    return `its branch ${branch} is checked out`;
  return listed.some((own) => own.path === path && own.isLocked) ? `its worktree ${path} is locked` : null;
}

/** A launch resumes only the newest run of its checklist, and has no use for older ones once that has finished. */
function isResumable(state: RunState, later: StoredRun[]): boolean {
  const { started } = state;
  if (!started || !hasWorkLeft(state)) return false;
  return !later.some((run) => run.state.started?.tasksFile === started.tasksFile && !hasWorkLeft(run.state));
}

/**
 * A task may delete or rewrite what the user had not committed, and then only the run's snapshots have it. By path: the
 * content that a file had before the run's tasks changed it, if they did more than add lines.
 */
export async function replacedContents(snapshots: Snapshots, state: RunState): Promise<Map<string, string>> {
  const changes: Change[] = [];
  for (const task of allRecords(state).filter((each) => each.state !== 'rolledBack')) {
    for (const step of await stepsOfTask(snapshots, task)) changes.push(...withoutCheckOutput(step.changes, state));
  }
  const writtenByRun = new Set(changes.map(({ after }) => after));
  const original = new Map<string, string>();
  const losses = new Map<string, string>();
  for (const { path, from = path, before, removed, binary } of changes) {
    const first = before !== null && !writtenByRun.has(before) ? before : original.get(from);
    if (first === undefined) continue;
    original.set(path, first);
    if (removed > 0 || binary) losses.set(from, first);
  }
  return losses;
}
