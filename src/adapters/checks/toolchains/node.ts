import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { parse } from 'jsonc-parser';
import picomatch from 'picomatch';
import { parseDocument } from 'yaml';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  workspaces?: string[] | { packages?: string[] };
  packageManager?: string;
}

const LOCK_FILES = {
  'pnpm-lock.yaml': 'pnpm',
  'pnpm-workspace.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
};
const INSTALL_FLAGS: Record<string, string[]> = { npm: ['--no-audit', '--no-fund'], pnpm: ['--no-frozen-lockfile'] };
/** Scripts may call each other in a circle. */
const MAX_SCRIPT_DEPTH = 8;
const RUNS_SCRIPT = /\b(?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)/g;

/** The parser forgives errors, so a manifest that a task has broken keeps its checks, which then fail. */
const manifestOf = (folder: Folder): Manifest => parse(folder.read('package.json')) ?? {};

function hasScript(folder: Folder, name: string): boolean {
  const script = manifestOf(folder).scripts?.[name];
  return typeof script === 'string' && script.trim() !== '' && !script.includes('no test specified');
}

export const node: Toolchain = {
  name: 'node',
  manifest: /^package\.json$/,
  detect(folder) {
    if (!folder.has('package.json')) return [];
    const workspaceRoot = folder.above.find((above) => isWorkspaceMember(folder, above));
    const manager = [folder, ...folder.above].map(managerOf).find(Boolean) ?? 'npm';
    const isRunByRoot = (stage: string): boolean => workspaceRoot !== undefined && hasScript(workspaceRoot, stage);
    const scripts = (['build', 'test'] as const)
      .filter((stage) => hasScript(folder, stage) && !isRunByRoot(stage))
      .map((stage) => scriptCheck(manager, stage));
    const isUsedByChecks = scripts.length > 0 || workspaceRoot !== undefined || folder.path === '';
    const install = isUsedByChecks ? installCheck(manager, folder) : null;
    return install ? [install, ...scripts] : scripts;
  },

  scriptOf(command, folder) {
    const { scripts = {} } = manifestOf(folder);
    const expand = (text: string, depth: number): string =>
      text.replace(RUNS_SCRIPT, (whole, name: string) => {
        if (!Object.hasOwn(scripts, name) || depth > MAX_SCRIPT_DEPTH) return whole;
        const steps = [`pre${name}`, name, `post${name}`].filter((step) => step in scripts);
        return steps.map((step) => expand(String(scripts[step]), depth + 1)).join(' && ');
      });
    const text = expand(command, 0);
    return text === command ? undefined : { file: 'package.json', text };
  },
};

function scriptCheck(manager: string, stage: 'build' | 'test'): CheckDraft {
  // `bun test` is bun's own runner, not the script.
  const hasShortForm = stage === 'test' && manager !== 'bun';
  return { stage, argv: hasShortForm ? [manager, 'test'] : [manager, 'run', stage] };
}

function installCheck(manager: string, folder: Folder): CheckDraft | null {
  const { dependencies, devDependencies } = manifestOf(folder);
  const declared = Object.entries({ ...dependencies, ...devDependencies }).sort();
  if (declared.length === 0) return null;
  const missing = declared.some(([name]) => !isInstalled(folder.absolute, name));
  return {
    stage: 'install',
    argv: [manager, 'install', ...(INSTALL_FLAGS[manager] ?? [])],
    dependencies: { digest: hash('sha1', JSON.stringify(declared)), missing },
  };
}

function isWorkspaceMember({ path }: Folder, root: Folder): boolean {
  const { workspaces } = manifestOf(root);
  const inManifest = Array.isArray(workspaces) ? workspaces : workspaces?.packages;
  const inPnpmFile: unknown = parseDocument(root.read('pnpm-workspace.yaml')).toJS()?.packages;
  const listed = [inPnpmFile ?? inManifest ?? []].flat().map((glob) => String(glob).replace(/\/$/, ''));
  const globs = listed.filter((glob) => glob !== '' && !glob.startsWith('!'));
  return globs.length > 0 && picomatch.isMatch(posix.relative(`/${root.path}`, `/${path}`), globs);
}

function managerOf(folder: Folder): string | undefined {
  const named = /^(npm|pnpm|yarn|bun)@/.exec(String(manifestOf(folder).packageManager))?.[1];
  return named ?? Object.entries(LOCK_FILES).find(([file]) => folder.has(file))?.[1];
}

function isInstalled(folder: string, name: string): boolean {
  if (existsSync(join(folder, 'node_modules', name)) || existsSync(join(folder, '.pnp.cjs'))) return true;
  return dirname(folder) !== folder && isInstalled(dirname(folder), name);
}
