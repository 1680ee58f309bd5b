import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Dialect } from '../../engine/checklist/formats/format.ts';
import type { Checklist } from '../../engine/checklist/model.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import type { Settings } from '../../engine/config/schema.ts';
import type { Permission } from '../../engine/config/task-options.ts';
import { UserError } from '../../engine/errors.ts';
import { readChecklistFile } from '../store/checklist-file.ts';
import { relativeInside } from '../store/inside.ts';
import { findSettingsFile, loadSettings, misnamedSettingsFiles } from '../store/settings-file.ts';

/** The user's project, as the flags and the settings file describe it. Paths are absolute. */
export interface Project {
  workspace: string;
  tasksFile: string;
  /** False if neither a flag nor the settings name the checklist, so that `tasksFile` is only the default. */
  isChecklistNamed: boolean;
  /** How the checklist is read. */
  dialect: Dialect;
  settingsFile: string | null;
  stateFolder: string;
  settings: Settings;
  /** The permissions that `--allow` gives to every task. */
  allow: Permission[];
  notices: string[];
  /** Set if the checklist is to be written, and not run. */
  goal: GoalRequest | null;
}

/** What a plan is to be written from. */
export interface GoalRequest {
  text: string;
  /** The file that `--from` named. */
  source: { path: string; text: string } | null;
  /** What the person wants changed in the plan that they have read. */
  change: string | null;
}

/** What the flags say about where things are. Paths are relative to the current folder. */
export interface ProjectPaths {
  workspace?: string;
  tasks?: string;
  config?: string;
}

/** Finds the workspace, and reads its settings. */
export function findProject({ workspace: givenWorkspace, tasks, config }: ProjectPaths): Project {
  const start = folderAt(resolve(givenWorkspace ?? '.'));
  const settingsFile = config === undefined ? findSettingsFile(start) : inRealFolder(resolve(config));
  const { settings, notices, namesWorkspace, namesChecklist } = loadSettings(settingsFile);
  const isNamedBySettings = givenWorkspace === undefined && settingsFile !== null && namesWorkspace;
  const workspace = isNamedBySettings ? folderAt(resolve(dirname(settingsFile), settings.workspacePath)) : start;
  const stateFolder = resolve(workspace, settings.checkpoint.directory);
  if (relativeInside(stateFolder, workspace) !== null) {
    throw new UserError('checkpoint.directory must be a folder of its own, such as .antigravity.');
  }
  const tasksFile = inRealFolder(tasks === undefined ? resolve(workspace, settings.tasksFile) : resolve(tasks));
  if (config === undefined) notices.push(...misnamedSettingsFiles(start));
  const isChecklistNamed = tasks !== undefined || namesChecklist;
  const dialect = settings.checklist;
  return {
    workspace,
    tasksFile,
    isChecklistNamed,
    dialect,
    settingsFile,
    stateFolder,
    settings,
    notices,
    allow: [],
    goal: null,
  };
}

/** How the log names the checklist: from the workspace if it can, so that a project may be moved. */
export const checklistName = ({ workspace, tasksFile }: Project): string =>
  relativeInside(workspace, tasksFile) ?? tasksFile;

export const readChecklistOf = ({ dialect }: Project, path: string): Checklist =>
  parseChecklist(readChecklistFile(path).text, path, dialect);

function folderAt(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  throw new UserError(`The workspace ${path} is not a folder. Check --workspace and workspacePath.`);
}

/** Links in the folder's path are resolved, so that the file can be placed in the workspace. The file itself may be a link. */
function inRealFolder(path: string): string {
  try {
    return join(realpathSync.native(dirname(path)), basename(path));
  } catch {
    return path;
  }
}
