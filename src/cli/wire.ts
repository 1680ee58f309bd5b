import { AgentPool } from '../adapters/agents/agents.ts';
import { systemClock } from '../adapters/clock.ts';
import { notARepository } from '../adapters/git/locate.ts';
import { openSandbox } from '../adapters/sandbox/open-sandbox.ts';
import type { Sandbox } from '../adapters/sandbox/sandbox.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { openInbox } from '../adapters/store/inbox.ts';
import type { JournalReader } from '../adapters/store/journal.ts';
import { runFiles } from '../adapters/store/run-files.ts';
import { syntax } from '../adapters/syntax/syntax.ts';
import { otherPlanMatcher } from '../adapters/workspace/find-plans.ts';
import { type RunPaths, settingsFileFrom } from '../adapters/workspace/run-paths.ts';
import { hasUsersEdits, takeUsersEdits } from '../adapters/workspace/users-edits.ts';
import { type OpenedWorkspace, openWorkspace } from '../adapters/workspace/workspace.ts';
import type { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import type { Project } from '../engine/checklist/project.ts';
import { approvalOf } from '../engine/goal/approval.ts';
import { documentsOfGeneratedPlan } from '../engine/goal/generated-plan.ts';
import type { Repository } from '../engine/land/ports.ts';
import { REPORT_FILE } from '../engine/log/file-names.ts';
import { HEAD_LANE, isUnfinished } from '../engine/log/queries.ts';
import type { RunState } from '../engine/log/state.ts';
import type { GivenRules, RunFolders } from '../engine/manage/run-ports.ts';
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
  { project, paths, lock, monitor }: Wiring,
  hasSideLanes = false,
): Promise<Pick<RunFolders, 'clock' | 'files' | 'secrets'> & { head: OpenedWorkspace; sandbox: Sandbox | null }> {
  const { secrets } = lock;
  const { runFolder, workspace, tasksFile } = paths;
  secrets.spare([workspace, tasksFile, runFolder].join('\n'));
  maskComplaintsWith(secrets.mask);
  const output = { folder: runFolder, mask: secrets.mask, monitor };
  const sandbox = await openSandbox(project);
  for (const path of sandbox?.missingPaths ?? [])
    project.notices.push(`The sandbox's settings name ${path}, which does not exist, so that has no effect.`);
  const head = await openWorkspace({ project, paths, lane: HEAD_LANE, hasSideLanes, lock, output, sandbox });
  // All runs share the store, so only one may be making it.
  await head.shadow.create();
  lock.endStart();
  return { clock: systemClock, files: runFiles(runFolder, secrets), head, sandbox, secrets };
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
  { project, paths, lock, monitor }: Wiring,
  sandbox: Sandbox | null,
  state: RunState,
  count: number,
): Promise<Workspace[]> {
  if (!paths.worktree || count === 0) return [];
  const { openSideLanes } = await import('../adapters/workspace/side-lanes.ts');
  const output = { folder: paths.runFolder, mask: lock.secrets.mask, monitor };
  return openSideLanes({ project, paths, lock, output, sandbox }, paths.worktree, state, count);
}

/** Opens the folders of the run that `reader` has read. `commits` says whether tasks are to be committed. */
export async function wireFolders(
  wiring: Wiring,
  reader: JournalReader,
  commits: boolean,
  jobs = 1,
): Promise<RunFolders & { sandbox: Sandbox | null }> {
  const { paths, lock } = wiring;
  const sideLaneCount = countSideLanes(reader.state, jobs);
  const ports = await wireHead(wiring, sideLaneCount > 0);
  const { head, files, sandbox } = ports;
  return {
    ...ports,
    lanes: [head, ...(await wireSideLanes(wiring, sandbox, reader.state, sideLaneCount))],
    checklist: checklistFile(paths.tasksFile, { stateFolder: wiring.project.stateFolder, runFolder: paths.runFolder }),
    repository: commits ? await repositoryOf(head, wiring, sandbox) : null,
    journal: lock.openJournal(reader),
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
    takeUsersEdits: (state) => takeUsersEdits(project, paths, state),
    hasUsersEdits: (state) => hasUsersEdits(project, paths, state),
  };
}

export const givenRules = ({ project, paths }: Wiring, allowDirty: boolean): GivenRules => ({
  settingsFile: settingsFileFrom(paths, project),
  allow: project.allow,
  allowDirty,
  planDocuments: documentsOfGeneratedPlan(adapters.plans, project),
  isOtherPlan: otherPlanMatcher(project),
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
  const { UserRepository } = await import('../adapters/git/commit/repository.ts');
  return new UserRepository({
    location,
    shadow,
    checklist: paths.tasksFile,
    stateFolder: project.stateFolder,
    sandbox,
  });
}
