import { isMapping } from '../text/data.ts';
import { shapeAt } from './problems.ts';
import { settingsSchema } from './schema.ts';

const ORIGINAL_MODEL = 'gemini 3.5 flash (high)';
const words = (list: string): string[] => list.split(' ');

/** The .NET original's defaults, where they differ from ours. Its shipped file spells them all out. */
const ORIGINAL_DEFAULTS: Record<string, (value: unknown) => boolean> = {
  model: (value) => isSame(value, ORIGINAL_MODEL),
  'workspace.includePatterns': (value) => isSame(value, ['*/']) || isSame(value, ['**/*']),
  'workspace.excludePatterns': (value) =>
    isSame(
      [value].flat().map((pattern) => String(pattern).replace(/[*/]/g, '')),
      words('bin obj .git .vs node_modules logs .antigravity'),
    ),
  'terminal.executionMode': (value) => isSame(value, 'interactive'),
  'terminal.agentCommand': (value) => isSame(value, 'agy'),
  'terminal.oneShotArguments': (value) => isSame(value, words('-p {prompt} --approve all')),
  'verification.sourceExtensions': (value) =>
    isSame(
      value,
      words('.cs .csproj .sln .slnx .props .targets .json .xml .razor .cshtml .ts .tsx .js .jsx .py .sql .yaml .yml'),
    ),
  'verification.ignoredPathFragments': (value) =>
    isSame(value, words('/bin/ /obj/ /.git/ /.vs/ /node_modules/ /logs/ /.antigravity/ runner-state.json .cache')),
  'verification.ignoredExtensions': (value) => isSame(value, words('.dll .pdb .exe .log .suo .user .baml .ide')),
  'build.commands': (value) =>
    isSame(
      [value].flat().map((stage) => (isMapping(stage) ? [stage.command, stage.arguments].flat().join(' ') : '')),
      ['dotnet restore', 'dotnet build --no-restore', 'dotnet test --no-build'],
    ),
};

/** The original's keys that have no counterpart here, in lower case. */
const MEANINGLESS = new Set(
  words(
    'detectstrategy autoswitchenabled switchcommandtemplate modelswitchtimeoutseconds timeoutmarkers shellpath ' +
      'terminal.arguments checkpointfilename snapshotfilename',
  ),
);

/** Keys that have another place here. The top-level key wins when both are set. */
const MOVED: Record<string, string> = {
  'modelconfig.targetmodel': 'model',
  'workspace.workspacepath': 'workspacePath',
};

export interface Translation {
  content: Record<string, unknown>;
  notice: string | null;
}

/** Turns the `Runner` section of the original's `appsettings.json` into our settings. Null if there is none. */
export function importDotnetSettings(file: unknown): Translation | null {
  const runner = isMapping(file) ? Object.entries(file).find(([key]) => key.toLowerCase() === 'runner')?.[1] : null;
  if (!isMapping(runner)) return null;
  const unset: string[] = [];
  const meaningless: string[] = [];
  const moved: Record<string, unknown> = {};

  const translate = (mapping: Record<string, unknown>, path: PropertyKey[]): Record<string, unknown> => {
    const known = Object.keys(shapeAt(settingsSchema, path));
    if (known.length === 0) return mapping;
    const result: Record<string, unknown> = {};
    for (const [written, raw] of Object.entries(mapping)) {
      const key = known.find((name) => name.toLowerCase() === written.toLowerCase()) ?? written;
      const name = [...path, key].join('.');
      const movedTo = MOVED[name.toLowerCase()];
      const value = descend(raw, [...path, key]);
      const isOneShot = name === 'terminal.executionMode' && isSame(value, 'oneShot');
      const isDefaultWorkspace = name === 'workspacePath' && value === '.';
      if (MEANINGLESS.has(name.toLowerCase()) || MEANINGLESS.has(key.toLowerCase())) meaningless.push(written);
      else if (ORIGINAL_DEFAULTS[movedTo ?? name]?.(value)) unset.push(written);
      else if (movedTo) moved[movedTo] = value;
      else if (isOneShot) result[key] = 'oneShot';
      else if (!isDefaultWorkspace) result[key] = value;
    }
    return result;
  };
  const descend = (value: unknown, path: PropertyKey[]): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => descend(item, [...path, index]));
    return isMapping(value) ? translate(value, path) : value;
  };

  const content = translate(runner, []);
  const notice = [
    unset.length > 0 && `These have the original's default values and count as unset: ${unset.join(', ')}.`,
    meaningless.length > 0 && `These have no meaning here: ${meaningless.join(', ')}.`,
  ].filter(Boolean);
  return { content: { ...moved, ...content }, notice: notice.length > 0 ? notice.join(' ') : null };
}

/** In any letter case and any order. */
function isSame(value: unknown, expected: string | string[]): boolean {
  const canonical = (of: unknown): string => [of].flat().map(String).sort().join('\n').toLowerCase();
  return canonical(value) === canonical(expected);
}
