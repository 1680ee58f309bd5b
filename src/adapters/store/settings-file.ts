import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ParseError, parse as parseJson, printParseErrorCode } from 'jsonc-parser';
import { parse as parseYaml } from 'yaml';
import { importDotnetSettings } from '../../engine/config/dotnet-import.ts';
import type { Settings } from '../../engine/config/schema.ts';
import { parseSettings } from '../../engine/config/settings.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { valueAt } from '../../engine/text/data.ts';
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
}

export function loadSettings(path: string | null): LoadedSettings {
  if (path === null) return { settings: parseSettings({}, ''), notices: [], namesWorkspace: false };
  const withBom = readUserFile(path, 'settings file', MAX_MEGABYTES, 'Check the path given to --config.');
  const text = withBom.replace(/^\ufeff/, '');
  const written = /\.jsonc?$/i.test(path) ? fromJson(text, path) : fromYaml(text, path);
  const imported = importDotnetSettings(written);
  const content = imported?.content ?? written;
  return {
    settings: parseSettings(content, path),
    notices: imported?.notice ? [`Read ${path} as settings of the .NET original. ${imported.notice}`] : [],
    namesWorkspace: Boolean(valueAt(content, 'workspacePath')),
  };
}

function fromYaml(text: string, path: string): unknown {
  try {
    return parseYaml(text, { logLevel: 'error', merge: true });
  } catch (error) {
    const [firstLine = ''] = messageOf(error).split('\n');
    throw new UserError(`${path} is not valid YAML: ${firstLine.replace(/:$/, '')}. Correct it.`);
  }
}

function fromJson(text: string, path: string): unknown {
  const errors: ParseError[] = [];
  let content: unknown;
  try {
    content = parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw new UserError(`${path} nests too deeply to be a settings file.`);
  }
  const [first] = errors;
  if (!first) return content;
  const line = text.slice(0, first.offset).split('\n').length;
  throw new UserError(`${path} is not valid JSON: ${printParseErrorCode(first.error)} at line ${line}. Correct it.`);
}
