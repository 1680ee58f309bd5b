import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import { documentsBeside } from '../../engine/goal/generated-plan.ts';
import { type RunPaths, settingsFileFrom } from '../../engine/land/run-paths.ts';
import { HEAD_LANE } from '../../engine/log/queries.ts';
import type { Checks, Workspace } from '../../engine/task/ports.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import type { Change } from '../../engine/verify/changes.ts';
import { protectionFor } from '../../engine/verify/protected.ts';
import { inCopy } from '../git/copy.ts';
import { type Location, locateRepository } from '../git/locate.ts';
import { readRefs } from '../git/questions.ts';
import type { Shadow } from '../git/shadow.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';
import { type WatchSetup, watchFolder } from './watched-folder.ts';
import type { WorkspaceLock } from './workspace-lock.ts';
import { laneFile } from './worktree.ts';

export interface WorkspaceOptions {
  project: Project;
  paths: RunPaths;
  lane: number;
  lock: WorkspaceLock;
  openChecks(workspace: string, lane: number): Pick<Checks, 'detect' | 'run'>;
}

export interface OpenedWorkspace extends Workspace {
  shadow: Shadow;
  location: Location | null;
}

/** The engine's view of one folder that agents and checks work in. */
export async function openWorkspace(options: WorkspaceOptions): Promise<OpenedWorkspace> {
  const { project, paths, lane } = options;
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
      ...options.openChecks(workspace, lane),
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

/** The oldest are forgotten first. Some builds give their files new names each time. */
const MAX_NOTES = 50_000;
const MADE = 'made';
const DELETED = 'deleted';

/** What the checks have left in a project. It outlives runs, so that the next one does not take that for the user's edits. */
class CheckOutputNotes {
  private readonly folder: string;

  constructor(stateFolder: string) {
    this.folder = join(stateFolder, 'left-by-checks');
  }

  add(made: string[], rewritten: Change[]): void {
    if (made.length + rewritten.length === 0) return;
    const notes = this.read();
    for (const path of made) notes.set(path, MADE);
    for (const { path, after } of rewritten) notes.set(path, after ?? DELETED);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // The state folder may be one that git sees.
    replaceFile(join(this.folder, '.gitignore'), '*\n');
    replaceFile(join(this.folder, 'files.json'), JSON.stringify([...notes].slice(-MAX_NOTES)), 0o600);
  }

  made(paths: string[]): string[] {
    const notes = this.read();
    return paths.filter((path) => notes.get(path) === MADE);
  }

  /** Those of `paths` that the checks made, or that are still as the checks rewrote them. */
  async among(paths: string[], contents: () => Promise<Map<string, { id: string }>>): Promise<string[]> {
    const notes = this.read();
    const noted = paths.filter((path) => notes.has(path));
    if (noted.every((path) => notes.get(path) === MADE)) return noted;
    const present = await contents();
    return noted.filter((path) => [MADE, present.get(path)?.id ?? DELETED].includes(notes.get(path) ?? ''));
  }

  private read(): Map<string, string> {
    return new Map(JSON.parse(readIfThere(join(this.folder, 'files.json')) ?? '[]'));
  }
}
