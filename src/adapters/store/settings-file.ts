import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ParseError, parse as parseJson, printParseErrorCode } from 'jsonc-parser';
import { parse as parseYaml } from 'yaml';
import { importDotnetSettings } from '../../engine/config/dotnet-import.ts';
import type { Settings } from '../../engine/config/schema.ts';
import { parseSettings } from '../../engine/config/settings.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { SETTINGS_FILES } from '../../engine/verify/protected.ts';
import { readUserFile } from './text-file.ts';

export function findSettingsFile(workspace: string): string | null {
  const found = SETTINGS_FILES.filter((name) => existsSync(join(workspace, name)));
  if (found.length > 1)
    throw new UserError(`${workspace} has both ${found.join(' and ')}. Keep one, or choose with --config.`);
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
  const text = readUserFile(path, 'settings file', 1, 'Check the path given to --config.').replace(/^\ufeff/, '');
  const written = /\.jsonc?$/i.test(path) ? fromJson(text, path) : fromYaml(text, path);
  const original = importDotnetSettings(written);
  const content = original?.content ?? written;
  return {
    settings: parseSettings(content, path),
    notices: original?.notice ? [`Read ${path} as settings of the .NET original. ${original.notice}`] : [],
    namesWorkspace: Boolean((content as { workspacePath?: unknown } | null)?.workspacePath),
  };
}

function fromYaml(text: string, path: string): unknown {
  try {
    return parseYaml(text, { logLevel: 'error', merge: true });
  } catch (error) {
    throw new UserError(
      `${path} is not valid YAML: ${messageOf(error).split('\n')[0]?.replace(/:$/, '')}. Correct it.`,
    );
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
