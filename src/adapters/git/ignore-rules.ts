import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { namesIn } from '../store/folders.ts';
import { readIfThere } from '../store/text-file.ts';
import { FATAL, git, NO } from './git.ts';
import type { Location } from './locate.ts';

const DEPENDENCY_FOLDERS = ['node_modules', '.venv', 'venv', '.tox', '.nox', '.pnpm-store', '.gradle', '.vs'];
/** The runner's own, so that it never reconfigures a build folder of the user's. */
export const CMAKE_BUILD_FOLDER = '.agy-runner-cmake';
export const CACHE_FOLDERS = [
  CMAKE_BUILD_FOLDER,
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.hypothesis',
  '.next',
  '.nuxt',
  '.turbo',
  '.nx',
  '.tap',
  '.phpunit.cache',
  '.svelte-kit',
  '.parcel-cache',
];

/** Never work, whatever the project's own rules say. */
export const ALWAYS_IGNORED = [
  ...DEPENDENCY_FOLDERS,
  ...CACHE_FOLDERS,
  '*.egg-info',
  '.phpunit.result.cache',
  '.DS_Store',
];

export const isVirtualEnvironment = (folder: string): boolean => existsSync(join(folder, 'pyvenv.cfg'));

/** Whether a package manager has filled this untracked folder. */
export const isPackageFolder = (root: string, path: string): boolean =>
  /(^|\/)(node_modules|\.yarn\/cache)$/.test(path) ||
  isVirtualEnvironment(join(root, path)) ||
  (/(^|\/)vendor$/.test(path) && existsSync(join(root, path, 'composer', 'installed.json')));

/** Folder names that mean build output only beside a certain manifest: `bin/cli.js` is source. */
const OUTPUT_BESIDE: Record<string, RegExp> = {
  bin: /\.(cs|fs|vb)proj$/,
  obj: /\.(cs|fs|vb)proj$/,
  target: /^(Cargo\.toml|pom\.xml)$/,
  build: /^build\.gradle(\.kts)?$/,
};

/** The build output folders that hold any of `paths`, each with a final slash. */
export function outputFolders(workspace: string, paths: readonly string[]): string[] {
  const verdicts = new Map<string, boolean>();
  for (const path of paths) {
    for (const { index, 0: name } of path.matchAll(/(?<=^|\/)(?:bin|obj|target|build)(?=\/)/g)) {
      const folder = `${path.slice(0, index)}${name}/`;
      if (!verdicts.has(folder))
        verdicts.set(
          folder,
          namesIn(join(workspace, path.slice(0, index))).some((sibling) => OUTPUT_BESIDE[name]?.test(sibling)),
        );
      if (verdicts.get(folder)) break;
    }
  }
  return [...verdicts].filter(([, isOutput]) => isOutput).map(([folder]) => folder);
}

/** The virtual environments among these untracked files, whatever their names, each with a final slash. */
export const environmentFolders = (workspace: string, paths: readonly string[]): string[] =>
  paths
    .filter((path) => path.endsWith('/pyvenv.cfg'))
    .map((path) => path.slice(0, -'pyvenv.cfg'.length))
    .filter((folder) => ['bin', 'Scripts', 'lib'].some((name) => existsSync(join(workspace, folder, name))));

/** A path as a `.gitignore` pattern that matches nothing else. */
export const exactly = (path: string): string => `/${path.replace(/[\\*?[\] ]/g, '\\$&')}`;

/** The user's ignore rules that live outside the workspace, rewritten to apply from its root. */
export async function outsideRules(workspace: string, location: Location | null): Promise<string> {
  const setting = await git(workspace, ['config', '--path', '--get', 'core.excludesFile'], { allow: [NO, FATAL] });
  const usual = join(process.env.XDG_CONFIG_HOME ?? join(homedir(), '.config'), 'git', 'ignore');
  const global = setting.exitCode === 0 ? setting.text : usual;
  const steps = location?.prefix.split('/').filter(Boolean) ?? [];
  const files: [file: string, stepsDown: string[]][] = [[global, steps]];
  if (location) {
    files.push([join(location.commonFolder, 'info', 'exclude'), steps]);
    for (const depth of steps.keys())
      files.push([join(location.top, ...steps.slice(0, depth), '.gitignore'), steps.slice(depth)]);
  }
  return files
    .flatMap(([file, down]) => (readIfThere(file) ?? '').split(/\r?\n/).flatMap((rule) => rebased(rule, down)))
    .join('\n');
}

function rebased(rule: string, stepsDown: string[]): string[] {
  const [, negation = '', pattern = ''] = /^(!?)(.*)$/.exec(rule) ?? [];
  if (!pattern.slice(0, -1).includes('/')) return [rule];
  const parts = pattern.replace(/^\//, '').split('/');
  for (const step of stepsDown) {
    if (parts[0] === '**') break;
    if (parts[0] !== step && parts[0] !== '*') return [];
    parts.shift();
  }
  return parts.join('') === '' ? [] : [`${negation}/${parts.join('/')}`];
}
