import { AgentPool } from '../adapters/agents/agents.ts';
import type { SandboxChoice } from '../adapters/agents/self-test.ts';
import { chooseSandbox } from '../adapters/agents/self-test.ts';
import { processChecks } from '../adapters/checks/process-checks.ts';
import { UserRepository } from '../adapters/git/commit/repository.ts';
import { whyNoRepository } from '../adapters/git/locate.ts';
import { systemClock } from '../adapters/host/clock.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { openInbox } from '../adapters/store/inbox.ts';
import { runFiles } from '../adapters/store/run-files.ts';
import { syntax } from '../adapters/syntax/syntax.ts';
import { withMergeLane } from '../adapters/workspace/merge-lane.ts';
import { readUsersCheckout } from '../adapters/workspace/place/users-checkout.ts';
import { type LaneOptions, openSideLanes } from '../adapters/workspace/side-lanes.ts';
import { type OpenedWorkspace, openWorkspace } from '../adapters/workspace/workspace.ts';
import type { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import { worktreeOfLane } from '../adapters/workspace/worktree.ts';
import type { Project } from '../engine/checklist/project.ts';
import { approvalOf } from '../engine/goal/approval.ts';
import { documentsOfGeneratedPlan } from '../engine/goal/generated-plan.ts';
import type { BasePorts, Repository } from '../engine/land/ports.ts';
import type { WorktreeRun } from '../engine/land/run-paths.ts';
import { asWorktreeRun, type RunPaths, runPaths, settingsFileFrom } from '../engine/land/run-paths.ts';
import { HEAD_LANE, isUnfinished, MERGE_LANE } from '../engine/log/queries.ts';
import type { RunState } from '../engine/log/state.ts';
import { otherPlanMatcher } from '../engine/manage/find-plans.ts';
import type { GivenRules, RunFolders } from '../engine/manage/ports.ts';
import { hasUsersEdits, takeUsersEdits } from '../engine/manage/worktree.ts';
import type { LaunchAdapters, LaunchOptions } from '../engine/run/ports.ts';
import type { Agents } from '../engine/session/ports.ts';
import type { Monitor } from '../live-output.ts';
import { adapters } from './adapters.ts';
import { maskComplaintsWith } from './exit.ts';
import { type Flags, resumeCommand } from './project.ts';
import { writeReports } from './write-reports.ts';

export interface Wiring {
  project: Project;
  paths: RunPaths;
  lock: WorkspaceLock;
  monitor: Monitor;
  /** Whether a person has a dashboard open. */
  isWatched(): boolean;
  /** The workspace's path in the run's trees. */
  prefix: string;
  confinement: SandboxChoice;
}

/** `start` is null if no agent is going to be started. */
export async function withSandbox(
  given: Omit<Wiring, 'confinement'>,
  start: { signal?: AbortSignal } | null,
): Promise<Wiring> {
  const { project, paths, prefix, lock } = given;
  const agents = start && { workspace: paths.workspace, supervisor: lock.supervisor, signal: start.signal };
  return {
    ...given,
    confinement: await chooseSandbox(project, { prefix, worktree: paths.worktree?.path ?? null }, agents),
  };
}

/** What it takes to open any of a run's workspaces. */
async function wireLanes(wiring: Wiring): Promise<LaneOptions> {
  const { project, paths, prefix, lock, monitor } = wiring;
  const { secrets, supervisor } = lock;
  const { runFolder, workspace, tasksFile, worktree } = paths;
  secrets.spare([workspace, tasksFile, runFolder].join('\n'));
  maskComplaintsWith(secrets.mask);
  const { sandbox } = wiring.confinement;
  for (const path of sandbox?.missingPaths ?? [])
    project.notices.push(`The sandbox's settings name ${path}, which does not exist, so that has no effect.`);
  const output = { folder: runFolder, mask: secrets.mask, monitor };
  return {
    project,
    paths,
    prefix,
    lock,
    sandbox,
    usersCheckout: worktree && (await readUsersCheckout(project, worktree.repository)),
    openChecks: (site) => processChecks({ site, project, supervisor, output, sandbox }),
  };
}

/** The head, and what any work in it needs, whether or not that belongs to a run. */
export async function wireHead(
  wiring: Wiring,
): Promise<Pick<RunFolders, 'clock' | 'files' | 'secrets'> & { head: OpenedWorkspace; shared: LaneOptions }> {
  const {
    lock,
    paths: { runFolder },
  } = wiring;
  const { secrets } = lock;
  const shared = await wireLanes(wiring);
  const head = await openWorkspace({ ...shared, lane: HEAD_LANE });
  // All runs share the store, so only one may be making it.
  await head.shadow.create();
  lock.endStart();
  return { clock: systemClock, files: runFiles(runFolder, secrets), head, shared, secrets };
}

export function wireAgents(
  { project, paths, lock, monitor, isWatched, confinement }: Wiring,
  lanes: OpenedWorkspace[],
): Agents {
  const { secrets, supervisor } = lock;
  return new AgentPool({
    settings: project.settings,
    workspace: paths.workspace,
    tasksFile: paths.tasksFile,
    output: { folder: paths.runFolder, mask: secrets.mask, monitor },
    supervisor,
    isWatched,
    sandbox: confinement.sandbox,
    probed: confinement.probed,
    lanes,
    secretFiles: secrets.files,
    environment: process.env,
  });
}

/** As many as may be used at once, and any that an earlier launch has left work in. */
function countSideLanes({ tasks, openTrials }: RunState, jobs: number): number {
  const inUse = [...tasks.values()].filter(isUnfinished).map(({ lane }) => lane);
  return Math.max(jobs > 1 ? jobs : 0, ...inUse, ...[...openTrials.values()].map(({ place }) => place.lane));
}

interface WiredFolders extends RunFolders {
  lanes: OpenedWorkspace[];
}

/** Opens the folders of a run. `commits` says whether tasks are to be committed. */
export async function wireFolders(wiring: Wiring, state: RunState, commits: boolean, jobs = 1): Promise<WiredFolders> {
  const { paths, lock } = wiring;
  const { shared, ...ports } = await wireHead(wiring);
  const { head } = ports;
  const sideLanes = paths.worktree
    ? await openSideLanes(shared, paths.worktree, state, countSideLanes(state, jobs))
    : [];
  return {
    ...ports,
    lanes: [head, ...sideLanes],
    checklist: checklistFile(paths.tasksFile, { stateFolder: wiring.project.stateFolder, runFolder: paths.runFolder }),
    repository: commits ? await repositoryOf(head, wiring) : null,
    journal: lock.openJournal(paths.runFolder),
    writeReport: (state) => writeReports(paths.runFolder, state, lock.secrets),
  };
}

export function wireBase(wiring: Wiring, run: WorktreeRun): BasePorts {
  return {
    run,
    history: adapters.history,
    merging: adapters.merging,
    withMergeLane: async (start, use) =>
      withMergeLane(await wireLanes(wiring), run.worktree, start, async (lane) => {
        const paths = runPaths(adapters.disk, run.project, run.paths.runId, worktreeOfLane(run.worktree, MERGE_LANE));
        return use({ ...lane, repository: await repositoryOf(lane, { ...wiring, paths }) });
      }),
  };
}

export function wireLaunch(wiring: Wiring, { lanes }: WiredFolders, state: RunState): LaunchAdapters {
  const { project, paths } = wiring;
  const run = asWorktreeRun(adapters.disk, project, state);
  return {
    base: run && wireBase(wiring, run),
    agents: wireAgents(wiring, lanes),
    syntax,
    inbox: openInbox(paths.runFolder),
    approval: approvalOf(adapters, project, paths),
    takeUsersEdits: (state) => takeUsersEdits(adapters, project, paths, state),
    hasUsersEdits: (state) => hasUsersEdits(adapters, project, paths, state),
  };
}

export const givenRules = ({ project, paths }: Wiring, allowDirty: boolean): GivenRules => ({
  settingsFile: settingsFileFrom(paths, project),
  allow: project.allow,
  allowDirty,
  planDocuments: documentsOfGeneratedPlan(adapters.plans, project),
  isOtherPlan: otherPlanMatcher(adapters, project),
});

export function launchOptions(wiring: Wiring, flags: Flags): LaunchOptions {
  const { project, lock, confinement } = wiring;
  const { agent, model, oneShot, interactive, acp } = flags;
  return {
    launchId: lock.launchId,
    resumeCommand: resumeCommand(flags),
    rules: givenRules(wiring, Boolean(flags.allowDirty)),
    task: flags.firstTask ?? flags.task ?? null,
    update: flags.update ?? 'atEnd',
    agentFlags: { agent, model, oneShot, interactive, acp },
    maxTasks: flags.maxTasks ?? null,
    classifyFirst: Boolean(flags.classify),
    accept: null,
    attended: false,
    waitsForAnswers: false,
    command: null,
    kept: {},
    isPlanUnattended: Boolean(flags.yes),
    jobsOfPlan: project.goal?.jobs ?? 1,
    sandbox: { isOn: confinement.sandbox !== null, whyOff: confinement.whyOff },
    notices: project.notices,
  };
}

async function repositoryOf(
  { path, prefix, location, shadow, hooks }: OpenedWorkspace,
  { project, paths }: Wiring,
): Promise<Repository> {
  if (!location) throw await whyNoRepository(path, '--commit');
  return new UserRepository({
    workspace: path,
    prefix,
    location,
    shadow,
    checklist: paths.tasksFile,
    stateFolder: project.stateFolder,
    hooks,
  });
}
