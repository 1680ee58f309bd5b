import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { parse } from 'jsonc-parser';
import picomatch from 'picomatch';
import { valueAt } from '../../../engine/text/data.ts';
import { limitedGlobs } from '../../../engine/text/time-limit.ts';
import { readYaml } from '../../../engine/text/yaml.ts';
import { withPackageScripts } from '../../../engine/verify/scripts.ts';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

interface Manifest {
  name?: string;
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
const EXEC: Record<string, string[]> = {
  npm: ['npx', '--no', '--'],
  pnpm: ['pnpm', 'exec'],
  yarn: ['yarn'],
  bun: ['bun', 'x'],
};
/** They may write outside `node_modules`, as husky does, so a copy of that folder does not stand in for them. */
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
const TYPECHECK_SCRIPTS = ['typecheck', 'type-check', 'check-types', 'check:types', 'test:types', 'types:check', 'tsc'];
const LINT_SCRIPTS = ['lint:check', 'check:lint', 'lint'];

/** The parser forgives errors, so a manifest that a task has broken keeps its checks, which then fail. */
const manifestOf = (folder: Folder): Manifest => parse(folder.read('package.json')) ?? {};

function hasScript(folder: Folder, name: string): boolean {
  const script = manifestOf(folder).scripts?.[name];
  return (
    typeof script === 'string' && script.trim() !== '' && !script.includes('no test specified') && !onlyRefuses(script)
  );
}

/** As in `echo "Run the tests from the root" && exit 1`. */
function onlyRefuses(script: string): boolean {
  const commands = script
    .replace(/"[^"]*"|'[^']*'|\d?>&\d/g, '')
    .split(/&&|;/)
    .map((command) => command.trim());
  const last = commands.pop() ?? '';
  return (
    /^(?:exit [1-9]\d*|false)$/.test(last) &&
    commands.length > 0 &&
    commands.every((each) => /^(?:echo|printf)\b[^|&]*$/.test(each))
  );
}

export const node: Toolchain = {
  name: 'node',
  manifest: /^package\.json$/,
  detect(folder) {
    if (!folder.has('package.json')) return [];
    const workspaceRoot = folder.above.find((above) => isWorkspaceMember(folder, above));
    const manager = [folder, ...folder.above].map(managerOf).find(Boolean) ?? 'npm';
    const isRunByRoot = (name: string): boolean =>
      workspaceRoot !== undefined && (hasScript(workspaceRoot, name) || nxRuns(workspaceRoot, name));
    const scripts = (['build', 'test'] as const).flatMap((stage): CheckDraft[] => {
      if (isRunByRoot(stage)) return [];
      if (hasScript(folder, stage)) return [{ stage, argv: scriptCommand(manager, stage) }];
      return nxRuns(folder, stage) ? [{ stage, argv: [...(EXEC[manager] ?? []), 'nx', 'run-many', '-t', stage] }] : [];
    });
    const linters = Object.entries({ typecheck: TYPECHECK_SCRIPTS, lint: LINT_SCRIPTS }).flatMap(
      ([name, names]): CheckDraft[] => {
        const script = names.find((each) => hasScript(folder, each));
        return script && !names.some(isRunByRoot)
          ? [{ stage: 'lint', name, argv: scriptCommand(manager, script) }]
          : [];
      },
    );
    const isUsedByChecks = scripts.length > 0 || workspaceRoot !== undefined || folder.path === '';
    const install = isUsedByChecks ? installCheck(manager, folder, workspaceRoot) : null;
    return [...(install ? [install] : []), ...scripts, ...(isUsedByChecks ? linters : [])];
  },

  scriptOf(command, folder) {
    const text = withPackageScripts(command, folder.read('package.json'));
    return text === null ? undefined : { file: 'package.json', text };
  },
};

/** An nx workspace needs no scripts at its root. */
function nxRuns(folder: Folder, target: string): boolean {
  const declaresNx = manifestOf(folder).devDependencies?.nx !== undefined;
  return folder.has('nx.json') && declaresNx && (target === 'build' || target === 'test');
}

function scriptCommand(manager: string, script: string): string[] {
  // `bun test` is bun's own runner, not the script.
  const hasShortForm = script === 'test' && manager !== 'bun';
  return hasShortForm ? [manager, 'test'] : [manager, 'run', script];
}

function installCheck(manager: string, folder: Folder, workspaceRoot: Folder | undefined): CheckDraft | null {
  const { name, dependencies, devDependencies } = manifestOf(folder);
  const declared = Object.entries({ ...dependencies, ...devDependencies }).sort();
  // npm and yarn link each package of a workspace, whether or not another names it.
  const link = workspaceRoot && name !== undefined && ['npm', 'yarn'].includes(manager) ? [name] : [];
  const isNeededInNewPlace = INSTALL_SCRIPTS.some((script) => hasScript(folder, script)) || undefined;
  if (declared.length + link.length === 0 && !isNeededInNewPlace) return null;
  const lacksLinks = link.length > 0 && !['node_modules', '.pnp.cjs'].some((each) => workspaceRoot?.has(each));
  const missing = lacksLinks || declared.some(([dependency]) => !isInstalled(folder.absolute, dependency));
  return {
    stage: 'install',
    argv: [manager, 'install', ...(INSTALL_FLAGS[manager] ?? [])],
    dependencies: { digest: hash('sha1', JSON.stringify([...declared, ...link])), missing, isNeededInNewPlace },
    runsIn: workspaceRoot?.path,
  };
}

function isWorkspaceMember({ path }: Folder, root: Folder): boolean {
  const { workspaces } = manifestOf(root);
  const inManifest = Array.isArray(workspaces) ? workspaces : workspaces?.packages;
  const inPnpmFile = valueAt(readYaml(root.read('pnpm-workspace.yaml')), 'content', 'packages');
  const listed = [inPnpmFile ?? inManifest ?? []]
    .flat()
    .flatMap((glob) => (typeof glob === 'string' ? glob.replace(/\/$/, '') : []));
  const globs = listed.filter((glob) => glob !== '' && !glob.startsWith('!'));
  return limitedGlobs(globs, () => picomatch(globs))(posix.relative(`/${root.path}`, `/${path}`));
}

function managerOf(folder: Folder): string | undefined {
  const named = /^(npm|pnpm|yarn|bun)@/.exec(String(manifestOf(folder).packageManager))?.[1];
  return named ?? Object.entries(LOCK_FILES).find(([file]) => folder.has(file))?.[1];
}

function isInstalled(folder: string, name: string): boolean {
  if (existsSync(join(folder, 'node_modules', name)) || existsSync(join(folder, '.pnp.cjs'))) return true;
  return dirname(folder) !== folder && isInstalled(dirname(folder), name);
}
