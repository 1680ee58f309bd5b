import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { globSync } from 'tinyglobby';
import which from 'which';
import { isDiskFull } from '../../engine/errors.ts';
import { holdsHome } from '../git/locate.ts';
import type { Environment } from '../process/child.ts';
import { namesIn } from '../store/folders.ts';
import { readIfThere } from '../store/text-file.ts';
import { homeOf, xdgFolder } from './home-folders.ts';

// Where toolchains write outside a project, to build it or to add a dependency.

export interface ToolFolder {
  path: string;
  /** It is made if one of these programs is installed, since a confined program could not make it. */
  programs?: string[];
  /** If this is set, only these of its entries can be changed, and new ones made. The others are programs or settings. */
  changeable?: RegExp;
}

/** Caches that hold nothing else. Each is made if its variable is set. */
const CACHE_VARIABLES = [
  ...[
    'npm_config_cache',
    'YARN_CACHE_FOLDER',
    'YARN_GLOBAL_FOLDER',
    'COREPACK_HOME',
    'BUN_INSTALL_CACHE_DIR',
    'DENO_DIR',
  ],
  ...['PIP_CACHE_DIR', 'UV_CACHE_DIR', 'POETRY_CACHE_DIR', 'PRE_COMMIT_HOME', 'PLAYWRIGHT_BROWSERS_PATH'],
  ...[
    'GOCACHE',
    'GOMODCACHE',
    'NUGET_PACKAGES',
    'COMPOSER_CACHE_DIR',
    'GEM_HOME',
    'CCACHE_DIR',
    'SCCACHE_DIR',
    'PUB_CACHE',
  ],
];

/** Those of other tools, which are opened only if they are there. */
const OTHERS_IN_HOME = [
  ...['Library/Caches', '.gem', '.composer/cache', '.ccache', '.conan2/p', '.ivy2', '.sbt/boot', '.kotlin', '.konan'],
  ...[
    '.pub-cache',
    '.hex/packages',
    '.cabal/packages',
    '.cabal/store',
    '.stack',
    '.volta/tmp',
    '.pyenv/shims',
    '.rbenv/shims',
  ],
];
const RUBY_VERSIONS = '{.rbenv/versions,.asdf/installs/ruby,.local/share/mise/installs/ruby}/*/{bin,lib/ruby/gems}';

function knownFolders(environment: Environment): ToolFolder[] {
  const home = (path: string): string => join(homeOf(environment), path);
  const xdg = (kind: Parameters<typeof xdgFolder>[1], name: string): string => xdgFolder(environment, kind, name);
  const { BUN_INSTALL, CARGO_HOME, RUSTUP_HOME, GOPATH, GRADLE_USER_HOME, WORKON_HOME, COMPOSER_HOME } = environment;
  const dotnetHome = environment.DOTNET_CLI_HOME ?? homeOf(environment);
  const node = ['node', 'bun'];
  const ruby = globSync(RUBY_VERSIONS, { cwd: homeOf(environment), onlyDirectories: true, expandDirectories: false });
  return [
    { path: xdg('CACHE', ''), programs: ['git'] },
    { path: home('.npm'), programs: node },
    { path: pnpmHome(environment), programs: ['pnpm', 'corepack'], changeable: /store|^\.tools$/ },
    { path: xdg('STATE', 'pnpm'), programs: ['pnpm'] },
    { path: home('.yarn'), programs: ['yarn', 'corepack'], changeable: /^berry$/ },
    { path: join(BUN_INSTALL ?? home('.bun'), 'install/cache'), programs: ['bun'] },
    { path: xdg('DATA', 'uv'), programs: ['uv'], changeable: /^python$/ },
    { path: xdg('DATA', 'virtualenv'), programs: ['poetry', 'pipenv', 'tox', 'virtualenv'] },
    { path: WORKON_HOME ?? xdg('DATA', 'virtualenvs'), programs: ['pipenv'] },
    { path: xdg('DATA', 'hatch'), programs: ['hatch'] },
    { path: xdg('STATE', 'pdm'), programs: ['pdm'] },
    { path: join(GOPATH?.split(delimiter)[0] || home('go'), 'pkg'), programs: ['go'] },
    {
      path: CARGO_HOME ?? home('.cargo'),
      programs: ['cargo'],
      changeable: /^(registry|git|\.(package|global)-cache.*)$/,
    },
    { path: RUSTUP_HOME ?? home('.rustup'), changeable: /^(tmp|downloads|toolchains|update-hashes)$/ },
    { path: home('.m2'), programs: ['java'], changeable: /^(repository|wrapper)$/ },
    { path: GRADLE_USER_HOME ?? home('.gradle'), programs: ['java'], changeable: /^(?!init\.|gradle\.properties)/ },
    { path: join(dotnetHome, '.nuget'), programs: ['dotnet'], changeable: /^(packages|plugins)$/ },
    { path: join(dotnetHome, '.dotnet'), programs: ['dotnet'], changeable: /sentinel|telemetry|advertising|corefx/i },
    { path: xdg('DATA', 'NuGet'), programs: ['dotnet'] },
    { path: xdg('DATA', 'gem'), programs: ['gem'] },
    { path: home('.bundle'), programs: ['bundle'], changeable: /^cache$/ },
    { path: COMPOSER_HOME ?? xdg('CONFIG', 'composer'), changeable: /^cache$/ },
    { path: xdg('STATE', 'mise') },
    ...[...OTHERS_IN_HOME, ...ruby].map((path) => ({ path: home(path) })),
    ...CACHE_VARIABLES.flatMap((name) => ({ path: environment[name] ?? '', programs: ['git'] })),
  ];
}

/** Makes the folders that the installed tools lack, and returns all that are there. */
export function prepareToolFolders(environment: Environment): ToolFolder[] {
  const isInstalled = (program: string): boolean =>
    which.sync(program, { nothrow: true, path: environment.PATH }) !== null;
  const folders = knownFolders(environment).filter(({ path }) => isAbsolute(path) && !holdsHome(path));
  for (const { path, programs = [] } of folders) {
    if (existsSync(path) || !programs.some(isInstalled)) continue;
    try {
      mkdirSync(path, { recursive: true });
    } catch (error) {
      // Then the tool could not make it either.
      if (isDiskFull(error)) throw error;
    }
  }
  return folders.filter(({ path }) => existsSync(path));
}

/** The entries of a tool's folder that must stay as they are. */
export const fixedEntriesOf = ({ path, changeable }: ToolFolder): string[] =>
  changeable ? namesIn(path).flatMap((name) => (changeable.test(name) ? [] : join(path, name))) : [];

/** What belongs to the user's own checkout although it lies outside. A worktree has its own. */
export function foldersOfCheckout(environment: Environment): string[] {
  const { VIRTUAL_ENV, CONDA_PREFIX, CONDA_DEFAULT_ENV, UV_PROJECT_ENVIRONMENT } = environment;
  const conda = CONDA_PREFIX && CONDA_DEFAULT_ENV !== 'base' ? [CONDA_PREFIX, join(CONDA_PREFIX, '../../pkgs')] : [];
  const usersPackages = join(homeOf(environment), '.local/lib');
  return [
    ...[VIRTUAL_ENV, UV_PROJECT_ENVIRONMENT, ...conda, ...BUILD_FOLDERS.map((name) => environment[name])],
    ...namesIn(usersPackages).flatMap((name) => (name.startsWith('python') ? join(usersPackages, name) : [])),
  ].flatMap((path) => (path && isAbsolute(path) && !holdsHome(path) ? path : []));
}

/** Variables that name a build folder which tells a project's files apart only by their time, so no two checkouts may share it. */
export const BUILD_FOLDERS = [
  'CARGO_TARGET_DIR',
  'CARGO_BUILD_TARGET_DIR',
  'CARGO_BUILD_BUILD_DIR',
  'MIX_BUILD_ROOT',
  'MIX_BUILD_PATH',
  'MYPY_CACHE_DIR',
];

const pnpmHome = (environment: Environment): string =>
  environment.PNPM_HOME ??
  (process.platform === 'darwin' && !environment.XDG_DATA_HOME
    ? join(homeOf(environment), 'Library/pnpm')
    : xdgFolder(environment, 'DATA', 'pnpm'));

/**
 * In the sandbox pnpm cannot link from its store to the project, so it would choose another store, and then refuse the
 * packages that are installed. Returns the store that it uses outside, or null if these folders are not pnpm's.
 */
export function pnpmStoreOf(folders: string[], environment: Environment): string | null {
  const records = folders.map((folder) => readIfThere(join(folder, 'node_modules/.modules.yaml')) ?? '');
  // An agent can write the record, so it must name a store.
  const [, inUse] = /storeDir"?: "?(.*store)\/v\d+"?,?$/m.exec(records.join('\n')) ?? [];
  const chosen = environment.pnpm_config_store_dir ?? environment.npm_config_store_dir ?? inUse;
  if (chosen) return chosen;
  const isPnpms = folders.some((folder) => namesIn(folder).some((name) => /^pnpm-(lock|workspace)\.yaml$/.test(name)));
  return isPnpms ? join(pnpmHome(environment), 'store') : null;
}
