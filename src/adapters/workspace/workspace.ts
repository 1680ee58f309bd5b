import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from '../../engine/task/ports.ts';
import { protectionFor } from '../../engine/verify/protected.ts';
import { processChecks } from '../checks/process-checks.ts';
import { inCopy } from '../git/copy.ts';
import { type Location, locateRepository } from '../git/locate.ts';
import { outsideFiles } from '../git/outside-files.ts';
import { Shadow } from '../git/shadow.ts';
import { GitSnapshots } from '../git/snapshots.ts';
import type { Supervisor } from '../process/supervisor.ts';
import { relativeInside } from '../store/inside.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import { snapshotsFolder } from '../store/runs.ts';
import type { Project } from './project.ts';
import { type RunPaths, settingsFileFrom } from './run-paths.ts';

export interface WorkspaceOptions {
  project: Project;
  paths: RunPaths;
  /** The name of this workspace's index in the run's folder. Each workspace of a run needs its own. */
  indexName: string;
  supervisor: Supervisor;
  output: OutputOptions;
}

export interface OpenedWorkspace extends Workspace {
  shadow: Shadow;
  location: Location | null;
}

/** The engine's view of one folder that agents and checks work in. */
export async function openWorkspace(options: WorkspaceOptions): Promise<OpenedWorkspace> {
  const { project, paths, supervisor, output } = options;
  const { settings, settingsFile, stateFolder } = project;
  const { workspace, runFolder } = paths;
  const location = await locateRepository(workspace);
  const shadow = new Shadow(snapshotsFolder(stateFolder), workspace, join(runFolder, options.indexName));
  const own = runnersOwnPaths(project, paths);
  const { watched } = protectionFor(settings.gates, settingsFileFrom(paths, project));
  const hookFolders = location
    ? [join(location.commonFolder, 'hooks'), location.hooksFolder]
    : [join(workspace, '.git', 'hooks')];
  const isSettingsFileOutside = settingsFile !== null && relativeInside(workspace, settingsFile) === null;
  const ownFolders = own.filter((path) => path.endsWith('/'));
  return {
    path: workspace,
    shadow,
    location,
    snapshots: new GitSnapshots(shadow, location, { excluded: settings.workspace.excludePatterns, watched, own }),
    outsideFiles: outsideFiles(runFolder, workspace, hookFolders, isSettingsFileOutside ? [settingsFile] : []),
    checks: {
      ...processChecks({ workspace, settings, supervisor, output }),
      inCopy: (tree, overrides, use) => inCopy(shadow, ownFolders, tree, overrides, use),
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
