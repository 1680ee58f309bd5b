import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import { documentsBeside } from '../../engine/goal/generated-plan.ts';
import { HEAD_LANE } from '../../engine/log/queries.ts';
import type { Workspace } from '../../engine/task/ports.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { protectionFor } from '../../engine/verify/protected.ts';
import { withInstallNotes } from '../checks/install-notes.ts';
import { processChecks } from '../checks/process-checks.ts';
import { inCopy } from '../git/copy.ts';
import { type Location, locateRepository } from '../git/locate.ts';
import { readRefs } from '../git/refs.ts';
import type { Shadow } from '../git/shadow.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { CheckOutputNotes } from '../store/check-output.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import { laneFile, type RunPaths, settingsFileFrom } from './run-paths.ts';
import { type WatchSetup, watchFolder } from './watched-folder.ts';
import type { WorkspaceLock } from './workspace-lock.ts';

export interface WorkspaceOptions {
  project: Project;
  paths: RunPaths;
  lane: number;
  /** The run has other worktrees than its head. */
  hasSideLanes: boolean;
  lock: WorkspaceLock;
  output: OutputOptions;
  sandbox: Sandbox | null;
}

export interface OpenedWorkspace extends Workspace {
  shadow: Shadow;
  location: Location | null;
}

/** The engine's view of one folder that agents and checks work in. */
export async function openWorkspace(options: WorkspaceOptions): Promise<OpenedWorkspace> {
  const { project, paths, lane, output, sandbox } = options;
  const { settings, settingsFile, stateFolder } = project;
  const { workspace, runFolder } = paths;
  const location = await locateRepository(workspace);
  const own = runnersOwnPaths(project, paths);
  const { watched } = protectionFor(settings.gates, settingsFileFrom(paths, project));
  const hookFolders = location
    ? [join(location.commonFolder, 'hooks'), location.hooksFolder]
    : [join(workspace, '.git', 'hooks')];
  const isSettingsFileOutside = settingsFile !== null && relativeInside(workspace, settingsFile) === null;
  const beingPlanned = project.goal ? [...documentsBeside(paths.tasksFile), paths.tasksFile] : [];
  const files = [...(isSettingsFileOutside ? [settingsFile] : []), ...beingPlanned];
  const ownFolders = own.filter((path) => path.endsWith('/'));
  const watchSetup: WatchSetup = {
    snapshots: {
      workspace,
      stateFolder,
      index: lane === HEAD_LANE ? join(runFolder, 'index') : laneFile(runFolder, lane, 'index'),
      location,
      rules: { excluded: settings.workspace.excludePatterns, watched, own },
    },
    outside: { workspace, stateFolder, runFolder, hookFolders, files },
    forbiddenPaths: settings.gates.forbiddenPaths,
    settingsFile: settingsFileFrom(paths, project),
  };
  options.lock.watchWorkspace(watchSetup);
  const { snapshots, outsideFiles } = watchFolder(watchSetup);
  const { shadow } = snapshots;
  const notes = new CheckOutputNotes(stateFolder);
  const checks = processChecks({ workspace, lane, settings, supervisor: options.lock.supervisor, output, sandbox });
  return {
    path: workspace,
    lane,
    side: null,
    readRefs: async () => location && readRefs(location),
    shadow,
    location,
    snapshots,
    outsideFiles,
    checks: {
      ...(options.hasSideLanes ? withInstallNotes(checks, laneFile(runFolder, lane, 'installed')) : checks),
      inCopy: (tree, use) => inCopy(shadow, ownFolders, tree, use),
      remember: (made, rewritten) => {
        // What they leave in a worktree goes with it.
        if (!paths.worktree) notes.add(made, rewritten);
      },
      madeEarlier: (names) => (paths.worktree ? [] : notes.made(names)),
      leftBehind: (names) => notes.among(names, async () => shadow.entries(await snapshots.take())),
    },
  };
}

/** The checklist and the runner's folder, which are never work. A folder ends with a slash. */
function runnersOwnPaths({ stateFolder }: Project, { workspace, tasksFile }: RunPaths): string[] {
  const checklists = existsSync(tasksFile) ? [tasksFile, realpathSync(tasksFile)] : [tasksFile];
  const own = [...checklists.flatMap((path) => relativeInside(workspace, path) ?? []), '.antigravity/'];
  const state = relativeInside(workspace, stateFolder);
  return state === null ? own : [...own, `${state}/`];
}
