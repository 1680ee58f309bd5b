import { checklistName, type Disk, type Project } from '../checklist/project.ts';
import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import { phaseNamedIn } from '../goal/documents.ts';
import { recordAsGenerated } from '../goal/generated-plan.ts';
import type { PlanStore } from '../goal/plan-record.ts';
import { isMergedOrDropped } from '../land/merge-state.ts';
import type { History } from '../land/ports.ts';
import { branchOfRun, type RunPaths, runPaths } from '../land/run-paths.ts';
import { type EventOf, FORMAT_VERSION, type Worktree } from '../log/events.ts';
import { SOURCE_FILE } from '../log/file-names.ts';
import { applyEvent } from '../log/fold.ts';
import type { Clock, RunStore } from '../log/ports.ts';
import { hasWorkLeft, isFinished, treeBeforePlan, unfinishedTasks } from '../log/queries.ts';
import { RunLog } from '../log/run-log.ts';
import { emptyState, type RunState } from '../log/state.ts';
import { isoTime } from '../text/format.ts';
import type { RunLock, Worktrees } from './ports.ts';
import { enterWorktree } from './worktree.ts';

// Whether a launch resumes a run or begins one, and what it takes to enter either.

const MAX_NOTES = 50;

interface ResumePorts {
  disk: Pick<Disk, 'exists' | 'readTextIfThere'>;
  runs: RunStore;
  history: History;
}

interface OpenPorts {
  disk: Disk;
  runs: RunStore;
  plans: PlanStore;
  history: History;
  worktrees: Worktrees;
  clock: Pick<Clock, 'now'>;
}

export interface OpenedRun {
  paths: RunPaths;
  state: RunState;
  /** The run was begun just now. */
  isNew: boolean;
}

/** Opens the unfinished run of the project's checklist, or begins a new one, and readies its workspace. */
export async function openRun(
  ports: OpenPorts,
  project: Project,
  lock: RunLock,
  { assertChecklist, isNothingLeft }: { assertChecklist(): void; isNothingLeft(): boolean },
): Promise<OpenedRun> {
  const state = (await findResumable(ports, project)) ?? finishedRun(ports, project, isNothingLeft);
  const started = state?.started;
  const isInPlace = started ? !started.worktree : !project.settings.git.worktree;
  if (isInPlace) await lock.claimCheckout();
  if (state && started) {
    const paths = runPaths(ports.disk, project, started.runId, started.worktree);
    await lock.watchOver(paths);
    await enterWorktree(ports, project, state);
    return { paths, state, isNew: false };
  }
  assertChecklist();
  return beginRun(ports, project, lock);
}

/** A new run that had nothing to do would only hide the one that did the work. */
function finishedRun({ runs, disk }: OpenPorts, project: Project, isNothingLeft: () => boolean): RunState | null {
  const state = project.goal ? null : lastRunOf(runs, project);
  if (!state?.started || state.started.goal) return null;
  const { worktree } = state.started;
  return (!worktree || disk.exists(worktree.repository)) && isNothingLeft() ? state : null;
}

/** The unfinished run of this checklist, if there is one. A damaged log throws: it is never passed over. */
export async function findResumable(ports: ResumePorts, project: Project): Promise<RunState | null> {
  const state = lastRunOf(ports.runs, project);
  if (!state) return null;
  // A run either writes its checklist or works through it, and a change that is asked for gets a run of its own.
  if (Boolean(state.started?.goal) !== Boolean(project.goal) || project.goal?.change) return null;
  return (await shouldResume(state, project.settings, () => isMergedOrDropped(ports, project, state))) ? state : null;
}

/**
 * Where the next launch would work, and on what. It only reads. `resumed` is the run that would be resumed, or a state
 * that holds only what a new run would inherit.
 */
export async function findNextLaunch(
  ports: ResumePorts,
  project: Project,
): Promise<{ resumed: RunState; workspace: string; tasksFile: string }> {
  const { disk, runs } = ports;
  const resumed = (await findResumable(ports, project)) ?? emptyState();
  const inheritance = resumed.started ? null : inheritanceOf(runs, project);
  if (inheritance) applyEvent(resumed, { ...inheritance, at: isoTime(0) });
  const paths = resumed.started && runPaths(disk, project, resumed.started.runId, resumed.started.worktree);
  // A worktree that has gone would be made again, with a copy of the project's checklist.
  const { workspace, tasksFile } = paths && disk.exists(paths.tasksFile) ? paths : project;
  return { resumed, workspace, tasksFile };
}

/** A run that never got as far as its first task leaves nothing behind. */
export async function discardRun(
  { runs, worktrees }: Pick<OpenPorts, 'runs' | 'worktrees'>,
  { runFolder, worktree }: RunPaths,
  lock: RunLock,
): Promise<void> {
  if (worktree) await worktrees.remove(worktree);
  lock.closeJournal();
  runs.remove(runFolder);
}

function lastRunOf(runs: RunStore, project: Project): RunState | null {
  const { settings, stateFolder } = project;
  const runId = settings.checkpoint.enabled && runs.runsOfChecklist(stateFolder, checklistName(project)).at(-1);
  return runId ? runs.readRun(stateFolder, runId) : null;
}

/** Whether a launch carries on the newest run of its checklist, or begins a new one. */
async function shouldResume(
  state: RunState,
  settings: Settings,
  isMergedOrDropped: () => Promise<boolean>,
): Promise<boolean> {
  if (!state.started) return false;
  const { runId, worktree } = state.started;
  const hasUnfinishedTask = unfinishedTasks(state).length > 0;
  if (worktree) {
    if (state.merged && !hasWorkLeft(state)) return false;
    // Until the branch is merged, the user's checklist lacks the ticks, and a new run would do the tasks again.
    const isComplete = state.ended?.outcome === 'completed' && !hasUnfinishedTask;
    return !isComplete || !(await isMergedOrDropped());
  }
  if (!hasWorkLeft(state)) return false;
  if (!settings.git.worktree) return true;
  if (!hasUnfinishedTask) return false;
  throw new UserError(
    `Run ${runId} has an unfinished task in this checkout. Finish it without ${settings.jobs > 1 ? '--jobs' : '--worktree'}, or undo it with "agy-runner rollback".`,
  );
}

async function beginRun(ports: OpenPorts, project: Project, lock: RunLock): Promise<OpenedRun> {
  const { disk, runs, plans, clock } = ports;
  const { workspace, goal } = project;
  const inheritance = inheritanceOf(runs, project);
  const runId = runs.newRunId(project.stateFolder);
  const worktree = project.settings.git.worktree ? await planWorktree(ports, project, runId) : null;
  const paths = runPaths(disk, project, runId, worktree);
  const prefix = (await ports.history.prefixOfTrees(workspace)) || undefined;
  try {
    runs.create(paths.runFolder, goal?.source ? { [SOURCE_FILE]: lock.secrets.mask(goal.source.text) } : {});
    const log = new RunLog(emptyState(), lock.openJournal(paths.runFolder), clock);
    if (goal) recordAsGenerated(plans, project, goal, clock.now());
    log.record({
      type: 'run.started',
      version: FORMAT_VERSION,
      runId,
      workspace,
      tasksFile: checklistName(project),
      worktree,
      prefix,
      baseCommit: (worktree && (await ports.history.tipOf(worktree.repository, worktree.base))) ?? undefined,
      currentTag: project.dialect.currentTag,
      goal: goal ? { text: goal.text, source: goal.source?.path ?? null } : undefined,
    });
    if (goal?.change) {
      const findings = goal.change;
      log.record({ type: 'plan.sentBack', to: phaseNamedIn(findings) ?? 'requirements', by: 'person', findings });
    }
    if (inheritance) log.record(inheritance);
    await lock.watchOver(paths);
    await enterWorktree(ports, project, log.state);
    return { paths, state: log.state, isNew: true };
  } catch (error) {
    await discardRun(ports, paths, lock);
    throw error;
  }
}

/** What a checklist's last run leaves to its next one. Null if there is nothing. */
function inheritanceOf(runs: RunStore, project: Project): Omit<EventOf<'run.inherited'>, 'at'> | null {
  const last = lastRunOf(runs, project);
  if (!last) return null;
  const isPlanUnfinished = last.listing.some((task) => !task.optional && !isFinished(task));
  const notes = [...last.notes.values()].slice(-MAX_NOTES);
  // The file may hold another plan by now, which an old hint was never meant for.
  const hints = last.hints.filter(({ isNew }) => isNew || isPlanUnfinished).map(({ task, text }) => ({ task, text }));
  const reopened = [...last.reopened.values()];
  const tree = treeBeforePlan(last);
  const start = tree === null ? undefined : { tree, prefix: last.started?.prefix ?? '' };
  const isAnything = start !== undefined || notes.length + hints.length + reopened.length > 0;
  return isAnything ? { type: 'run.inherited', notes, hints, reopened, start } : null;
}

/** Names a run's branch and folder. Nothing is made yet, so that the log can know of them first. */
async function planWorktree(
  { history, worktrees }: Pick<OpenPorts, 'history' | 'worktrees'>,
  { workspace, settings }: Project,
  runId: string,
): Promise<Worktree> {
  const repository = await history.topOf(workspace);
  if (repository === null) throw await history.whyNoRepository(workspace, settings.jobs > 1 ? '--jobs' : '--worktree');
  if ((await history.commitOf(repository, 'HEAD')) === null) {
    throw new UserError(
      '--worktree needs a commit to branch from, and this repository has none. Make one, or use --commit.',
    );
  }
  const base = await history.currentBranch(repository);
  if (base === null)
    throw new UserError('--worktree needs a branch to merge into later, and HEAD is detached. Switch to a branch.');
  await worktrees.assertIdentity(repository);
  return { path: worktrees.pathFor(repository, runId), branch: branchOfRun(runId), base, repository };
}
