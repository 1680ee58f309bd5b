import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Checklist } from '../../engine/checklist/model.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import type { Disk, Project } from '../../engine/checklist/project.ts';
import { importDotnetSettings } from '../../engine/config/dotnet-import.ts';
import type { Settings } from '../../engine/config/schema.ts';
import { parseSettings } from '../../engine/config/settings.ts';
import { UserError } from '../../engine/errors.ts';
import { upgradeSettingsFile } from '../../engine/log/migrate/stored-files.ts';
import { valueAt } from '../../engine/text/data.ts';
import { parseUsersJson } from '../../engine/text/json.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { parseUsersYaml } from '../../engine/text/yaml.ts';
import { SETTINGS_FILES } from '../../engine/verify/protected.ts';
import { filesMatching, planDocuments, readChecklistFile, textWithin } from './checklist-file.ts';
import { namesIn } from './folders.ts';
import { readTextIfThere, readUserFile } from './text-file.ts';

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
  const dialect = { ...settings.checklist, currentTag: currentTagFor(tasksFile, workspace, notices) };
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

/** As Task Master finds it: in its state, or else in its settings. A file that cannot be read gets a notice. */
function currentTagFor(tasksFile: string, workspace: string, notices: string[]): string | undefined {
  const aroundPlan = dirname(dirname(tasksFile));
  const folder = basename(aroundPlan) === '.taskmaster' ? aroundPlan : join(workspace, '.taskmaster');
  const tagIn = (name: string, ...keys: string[]): string | undefined => {
    const path = join(folder, name);
    if (!existsSync(path)) return undefined;
    try {
      const tag = valueAt(parseUsersJson(readUserFile(path, 'file', MAX_MEGABYTES, '').text, path), ...keys);
      return typeof tag === 'string' && tag !== '' ? tag : undefined;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      notices.push(`Task Master's current tag is not known. ${error.message}`);
      return undefined;
    }
  };
  return tagIn('state.json', 'currentTag') ?? tagIn('config.json', 'global', 'defaultTag');
}

export const readChecklistOf = ({ dialect }: Project, path: string): Checklist =>
  parseChecklist(readChecklistFile(path).text, path, dialect);

export const disk: Disk = {
  exists: existsSync,
  namesIn,
  changedAt: (path) => statSync(path).mtimeMs,
  filesMatching,
  readTextIfThere,
  readUserFile,
  textWithin,
  readChecklistOf,
  planDocuments,
};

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

const MAX_MEGABYTES = 1;

function findSettingsFile(workspace: string): string | null {
  const found = SETTINGS_FILES.filter((name) => existsSync(join(workspace, name)));
  if (found.length > 1) {
    throw new UserError(`${workspace} has both ${found.join(' and ')}. Keep one, or choose with --config.`);
  }
  return found[0] ? join(workspace, found[0]) : null;
}

interface LoadedSettings {
  settings: Settings;
  notices: string[];
  /** The file says where the workspace is. */
  namesWorkspace: boolean;
  namesChecklist: boolean;
}

export function loadSettings(path: string | null): LoadedSettings {
  if (path === null)
    return { settings: parseSettings({}, ''), notices: [], namesWorkspace: false, namesChecklist: false };
  const { text } = readUserFile(path, 'settings file', MAX_MEGABYTES, 'Check the path given to --config.');
  const written = /\.jsonc?(\.txt)?$/i.test(path) ? parseUsersJson(text, path) : parseUsersYaml(text, path);
  const imported = importDotnetSettings(written);
  const content = imported?.content ?? upgradeSettingsFile(written);
  return {
    settings: parseSettings(content, path),
    notices: imported?.notice ? [`Read ${path} as settings of the .NET original. ${imported.notice}`] : [],
    namesWorkspace: Boolean(valueAt(content, 'workspacePath')),
    namesChecklist: Boolean(valueAt(content, 'tasksFile')),
  };
}

/** Notepad adds .txt to a name, and Windows hides it. */
const misnamedSettingsFiles = (workspace: string): string[] =>
  SETTINGS_FILES.filter((name) => existsSync(join(workspace, `${name}.txt`))).map(
    (name) => `${name}.txt is not read, because its name ends in .txt. Rename it to ${name}.`,
  );
