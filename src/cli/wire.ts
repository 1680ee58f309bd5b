import { AgentPool } from '../adapters/agents/agents.ts';
import { processChecks, withInstallNotes } from '../adapters/checks/process-checks.ts';
import { UserRepository } from '../adapters/git/commit/repository.ts';
import { systemClock } from '../adapters/host/clock.ts';
import { openSandbox, type Sandbox } from '../adapters/sandbox/sandbox.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { openInbox } from '../adapters/store/inbox.ts';
import { runFiles } from '../adapters/store/run-files.ts';
import { syntax } from '../adapters/syntax/syntax.ts';
import { openSideLanes } from '../adapters/workspace/side-lanes.ts';
import { type OpenedWorkspace, openWorkspace, type WorkspaceOptions } from '../adapters/workspace/workspace.ts';
import type { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import { laneFile } from '../adapters/workspace/worktree.ts';
import type { Project } from '../engine/checklist/project.ts';
import { notARepository } from '../engine/errors.ts';
import { approvalOf } from '../engine/goal/approval.ts';
import { documentsOfGeneratedPlan } from '../engine/goal/generated-plan.ts';
import type { Repository } from '../engine/land/ports.ts';
import { type RunPaths, settingsFileFrom } from '../engine/land/run-paths.ts';
import { REPORT_FILE } from '../engine/log/file-names.ts';
import { HEAD_LANE, isUnfinished } from '../engine/log/queries.ts';
import type { RunState } from '../engine/log/state.ts';
import { otherPlanMatcher } from '../engine/manage/find-plans.ts';
import type { GivenRules, RunFolders } from '../engine/manage/ports.ts';
import { hasUsersEdits, takeUsersEdits } from '../engine/manage/worktree.ts';
import type { LaunchAdapters, LaunchOptions } from '../engine/run/ports.ts';
import type { Agents } from '../engine/session/ports.ts';
import type { Workspace } from '../engine/task/ports.ts';
import type { Monitor } from '../live-output.ts';
import { renderReport } from '../ui/report/markdown.ts';
import { adapters } from './adapters.ts';
import { maskComplaintsWith } from './exit.ts';
import { type Flags, resumeCommand } from './project.ts';

export interface Wiring {
  project: Project;
  paths: RunPaths;
  lock: WorkspaceLock;
  monitor: Monitor;
  attended: boolean;
}

/** The head, and what any work in it needs, whether or not that belongs to a run. */
export async function wireHead(
  wiring: Wiring,
  hasSideLanes = false,
): Promise<Pick<RunFolders, 'clock' | 'files' | 'secrets'> & { head: OpenedWorkspace; sandbox: Sandbox | null }> {
  const { project, paths, lock } = wiring;
  const { secrets } = lock;
  const { runFolder, workspace, tasksFile } = paths;
  secrets.spare([workspace, tasksFile, runFolder].join('\n'));
  maskComplaintsWith(secrets.mask);
  const sandbox = await openSandbox(project);
  for (const path of sandbox?.missingPaths ?? [])
    project.notices.push(`The sandbox's settings name ${path}, which does not exist, so that has no effect.`);
  const head = await openWorkspace({
    project,
    paths,
    lane: HEAD_LANE,
    lock,
    openChecks: checksOpener(wiring, sandbox, hasSideLanes),
  });
  // All runs share the store, so only one may be making it.
  await head.shadow.create();
  lock.endStart();
  return { clock: systemClock, files: runFiles(runFolder, secrets), head, sandbox, secrets };
}

function checksOpener(
  { project, paths, lock, monitor }: Wiring,
  sandbox: Sandbox | null,
  hasSideLanes: boolean,
): WorkspaceOptions['openChecks'] {
  const { supervisor, secrets } = lock;
  const output = { folder: paths.runFolder, mask: secrets.mask, monitor };
  return (workspace, lane) => {
    const checks = processChecks({ workspace, lane, settings: project.settings, supervisor, output, sandbox });
    return hasSideLanes ? withInstallNotes(checks, laneFile(paths.runFolder, lane, 'installed')) : checks;
  };
}

export function wireAgents({ project, paths, lock, monitor, attended }: Wiring, sandbox: Sandbox | null): Agents {
  const { secrets, supervisor } = lock;
  return new AgentPool({
    settings: project.settings,
    workspace: paths.workspace,
    tasksFile: paths.tasksFile,
    output: { folder: paths.runFolder, mask: secrets.mask, monitor },
    supervisor,
    attended,
    sandbox,
    secretFiles: secrets.files,
    environment: process.env,
  });
}

/** As many as may be used at once, and any that an earlier launch has left work in. */
function countSideLanes({ tasks, openTrials }: RunState, jobs: number): number {
  const inUse = [...tasks.values()].filter(isUnfinished).map(({ lane }) => lane);
  return Math.max(jobs > 1 ? jobs : 0, ...inUse, ...[...openTrials.values()].map(({ place }) => place.lane));
}

async function wireSideLanes(
  wiring: Wiring,
  sandbox: Sandbox | null,
  state: RunState,
  count: number,
): Promise<Workspace[]> {
  const { project, paths, lock } = wiring;
  if (!paths.worktree || count === 0) return [];
  const openChecks = checksOpener(wiring, sandbox, true);
  return openSideLanes({ project, paths, lock, openChecks }, paths.worktree, state, count);
}

/** Opens the folders of a run. `commits` says whether tasks are to be committed. */
export async function wireFolders(
  wiring: Wiring,
  state: RunState,
  commits: boolean,
  jobs = 1,
): Promise<RunFolders & { sandbox: Sandbox | null }> {
  const { paths, lock } = wiring;
  const sideLaneCount = countSideLanes(state, jobs);
  const ports = await wireHead(wiring, sideLaneCount > 0);
  const { head, files, sandbox } = ports;
  return {
    ...ports,
    lanes: [head, ...(await wireSideLanes(wiring, sandbox, state, sideLaneCount))],
    checklist: checklistFile(paths.tasksFile, { stateFolder: wiring.project.stateFolder, runFolder: paths.runFolder }),
    repository: commits ? await repositoryOf(head, wiring, sandbox) : null,
    journal: lock.openJournal(paths.runFolder),
    writeReport: (state) => files.writeMasked(REPORT_FILE, renderReport(state)),
  };
}

export function wireLaunch(wiring: Wiring, sandbox: Sandbox | null): LaunchAdapters {
  const { project, paths } = wiring;
  return {
    agents: wireAgents(wiring, sandbox),
    syntax,
    inbox: openInbox(paths.runFolder),
    approval: approvalOf(adapters, project),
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
  const { project, lock, attended } = wiring;
  return {
    launchId: lock.launchId,
    resumeCommand: resumeCommand(flags),
    rules: givenRules(wiring, Boolean(flags.allowDirty)),
    task: flags.task ?? null,
    maxTasks: flags.maxTasks ?? null,
    classifyFirst: Boolean(flags.classify),
    accept: null,
    attended,
    waitsForAnswers: attended,
    command: null,
    kept: {},
    isPlanUnattended: Boolean(flags.yes),
    notices: project.notices,
  };
}

async function repositoryOf(
  { location, shadow }: OpenedWorkspace,
  { project, paths }: Wiring,
  sandbox: Sandbox | null,
): Promise<Repository> {
  if (!location) throw notARepository('--commit');
  return new UserRepository({
    location,
    shadow,
    checklist: paths.tasksFile,
    stateFolder: project.stateFolder,
    sandbox,
  });
}
