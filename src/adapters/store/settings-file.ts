import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { importDotnetSettings } from '../../engine/config/dotnet-import.ts';
import type { Settings } from '../../engine/config/schema.ts';
import { parseSettings } from '../../engine/config/settings.ts';
import { UserError } from '../../engine/errors.ts';
import { valueAt } from '../../engine/text/data.ts';
import { parseUsersJson } from '../../engine/text/json.ts';
import { parseUsersYaml } from '../../engine/text/yaml.ts';
import { SETTINGS_FILES } from '../../engine/verify/protected.ts';
import { readUserFile } from './text-file.ts';

const MAX_MEGABYTES = 1;

export function findSettingsFile(workspace: string): string | null {
  const found = SETTINGS_FILES.filter((name) => existsSync(join(workspace, name)));
  if (found.length > 1) {
    throw new UserError(`${workspace} has both ${found.join(' and ')}. Keep one, or choose with --config.`);
  }
  return found[0] ? join(workspace, found[0]) : null;
}

export interface LoadedSettings {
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
  const content = imported?.content ?? written;
  return {
    settings: parseSettings(content, path),
    notices: imported?.notice ? [`Read ${path} as settings of the .NET original. ${imported.notice}`] : [],
    namesWorkspace: Boolean(valueAt(content, 'workspacePath')),
    namesChecklist: Boolean(valueAt(content, 'tasksFile')),
  };
}

/** Notepad adds .txt to a name, and Windows hides it. */
export const misnamedSettingsFiles = (workspace: string): string[] =>
  SETTINGS_FILES.filter((name) => existsSync(join(workspace, `${name}.txt`))).map(
    (name) => `${name}.txt is not read, because its name ends in .txt. Rename it to ${name}.`,
  );
