import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { Settings } from '../../engine/config/schema.ts';
import { UserError } from '../../engine/errors.ts';
import { runFolder } from '../../engine/log/file-names.ts';
import { REFUSED_WRITE } from '../../engine/session/sandbox-advice.ts';
import { escapeRegExp, oneLine } from '../../engine/text/clean.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import type { HookSandbox } from '../git/commit/make-commit.ts';
import { type Location, locateRepository } from '../git/locate.ts';
import { rootOf } from '../git/subfolder-snapshots.ts';
import type { Environment } from '../process/child.ts';
import { type Confinement, runInForeground } from '../process/spawn.ts';
import { socketFolders } from '../socket/address.ts';
import { parentsOf, statsOf } from '../store/file-entries.ts';
import { namesIn, removeFolder } from '../store/folders.ts';
import {
  createSavedFolder,
  ignoredCopiesFolder,
  readingCopiesFolder,
  runIds,
  snapshotsFolder,
  worktreesFolder,
} from '../store/runs.ts';
import { type Access, confinedTo } from './confine.ts';
import { credentialsInHome, homeOf, serviceSockets } from './home-folders.ts';
import type { ToolFolder } from './tool-folders.ts';
import { fixedEntriesOf, foldersOfCheckout, pnpmStoreOf, prepareToolFolders } from './tool-folders.ts';

export interface SandboxSetup {
  settings: Settings['sandbox'];
  /** The user's own folder, from which the settings' paths are named. */
  workspace: string;
  /** Its path from the top of the project, all of which may be written. */
  prefix: string;
  /** The run's own, if it has one. Its lanes lie beside it. */
  worktree: string | null;
  stateFolder: string;
  location: Location | null;
  environment: Environment;
}

/** Where an agent keeps its own state, and the cloud credentials that it cannot do without. */
export interface AgentFiles {
  folders: string[];
  files?: string[];
  credentials?: string[];
}

interface AgentNeeds {
  workspace: string;
  own: AgentFiles;
  /** What `AGY_RUNNER_OUTPUT` and `AGY_RUNNER_EVIDENCE` name. */
  writes?: string[];
  mayUseGit?: boolean;
}

/** A hidden file cannot be opened, and a hidden folder is empty. */
const REFUSED_READ = /\b(EACCES|ENOENT)\b|permission denied|no such file/i;

/** Says what each kind of program may read and write in the sandbox. */
export class Sandbox implements HookSandbox {
  private readonly allowed: string[];
  private readonly denied: string[];
  /** The user's own checkout. */
  private readonly root: string;
  /** The denied paths that lie in it, from there. They are denied in every copy of it too. */
  private readonly deniedInProject: string[];
  private readonly tools: ToolFolder[];
  private readonly variables: Environment;

  constructor(private readonly setup: SandboxSetup) {
    const { settings, workspace, environment } = setup;
    const pathOf = (written: string): string =>
      resolve(
        workspace,
        written.trim().replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => homeOf(environment)),
      );
    this.allowed = settings.allowWrite.map(pathOf);
    this.denied = settings.denyRead.map(pathOf);
    const pattern = [...this.allowed, ...this.denied].find((path) => /[*?]/.test(path) && !existsSync(path));
    if (pattern)
      throw new UserError(`The sandbox takes files and folders, and ${pattern} is a pattern. Name each one.`);
    if (this.denied.includes(workspace))
      throw new UserError('sandbox.denyRead names the workspace itself, which the agent has to read. Take that out.');
    this.root = rootOf(workspace, setup.prefix);
    this.deniedInProject = this.denied.flatMap((path) => relativeInside(this.root, path) || []);
    const store = pnpmStoreOf([workspace, this.root], environment);
    this.tools = [...prepareToolFolders(environment), ...(store ? [{ path: store }] : [])];
    const usesGradle = [workspace, this.root].flatMap(namesIn).some((name) => /\.gradle(\.kts)?$/.test(name));
    this.variables = {
      ...(store && { pnpm_config_store_dir: store, npm_config_store_dir: store }),
      // A build would otherwise be handed to a daemon in another sandbox, or in none.
      ...(usesGradle && { GRADLE_OPTS: `${environment.GRADLE_OPTS ?? ''} -Dorg.gradle.daemon=false`.trim() }),
    };
  }

  /** The paths in the settings that do not exist, and that the sandbox therefore cannot open or hide. */
  get missingPaths(): string[] {
    return [...this.allowed, ...this.denied].filter((path) => !existsSync(path));
  }

  forAgent({ workspace, own, writes = [], mayUseGit = false }: AgentNeeds): Confinement {
    for (const folder of own.folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
    // On macOS, that is where an agent saves a sign-in that it has refreshed.
    const keychains = join(homeOf(this.setup.environment), 'Library/Keychains');
    const more = [...own.folders, ...(own.files ?? []), keychains, ...writes];
    const usual = this.usualAccess(workspace, more, mayUseGit);
    const isNeeded = (path: string): boolean => Boolean(own.credentials?.includes(path)) && !this.denied.includes(path);
    return confinedTo({ ...usual, hidden: usual.hidden.filter((path) => !isNeeded(path)) }, this.variables);
  }

  /** `folders` are where it runs, if that is a copy, and where it writes its reports. */
  forCheck(workspace: string, folders: string[]): Confinement {
    return confinedTo(
      this.usualAccess(
        workspace,
        folders.map((folder) => this.topOf(folder)),
        false,
      ),
      this.variables,
    );
  }

  forHook(top: string, index: string | undefined, caches: string[]): Confinement {
    return confinedTo(
      this.usualAccess(top, index === undefined ? caches : [dirname(index), ...caches], true),
      this.variables,
    );
  }

  /** A temporary copy is made while agents are at work in other lanes, whose rules cannot know of it. */
  removeDeniedFrom(copy: string): void {
    for (const name of this.deniedInProject) {
      const outermost = [...parentsOf(name), name].find((path) => statsOf(join(copy, path))?.isSymbolicLink());
      // What lies beyond a link is the original, which is hidden anyway.
      if (outermost === undefined) removeFolder(join(copy, name));
    }
  }

  /** What a line of a check's output in `folder` says that the sandbox has refused, if anything. */
  refusalIn(line: string, folder: string): 'write' | 'read' | null {
    if (REFUSED_WRITE.test(line)) return 'write';
    if (!REFUSED_READ.test(line)) return null;
    const { hidden } = this.usualAccess(folder, [], false);
    const names = hidden.filter(existsSync).flatMap((path) => [path, relativeInside(folder, path) || path]);
    return names.some((name) => new RegExp(`(?<![\\w.-])${escapeRegExp(name)}(?![\\w.-])`).test(line)) ? 'read' : null;
  }

  /** The top of the checkout or copy in which `folder` is the workspace. */
  private topOf(folder: string): string {
    return `${folder}/`.endsWith(`/${this.setup.prefix}`) ? rootOf(folder, this.setup.prefix) : folder;
  }

  private usualAccess(workspace: string, more: string[], mayUseGit: boolean): Access {
    const { stateFolder, location, environment } = this.setup;
    const top = this.topOf(workspace);
    const dotGit = join(top, '.git');
    const repository = location ? [location.commonFolder] : [];
    // A worktree's `.git` file, the hooks and the settings say what the runner's own git will run.
    const isPointer = statSync(dotGit, { throwIfNoEntry: false })?.isFile();
    const steersGit = [
      ...(isPointer ? [dotGit] : []),
      ...repository.flatMap((folder) => [join(folder, 'hooks'), join(folder, 'config')]),
    ];
    const ofCheckout = top === this.root ? foldersOfCheckout(environment) : [];
    const writable = [top, ...more, ...this.tools.map(({ path }) => path), ...ofCheckout, ...this.allowed];
    const copies = this.hideCopies([top, ...more]);
    // The project may lie in a folder that can be written, as the temp folder can on macOS.
    const others = [this.root, ...copies.readOnly, ...this.tools.flatMap(fixedEntriesOf)].filter(
      (path) => !writable.includes(path),
    );
    const usuallyHidden = [...credentialsInHome(environment), ...serviceSockets(environment)];
    const isAllowed = (path: string): boolean => this.allowed.some((each) => each === path || isSameFile(each, path));
    return {
      writable: [...writable, ...(mayUseGit ? repository : [])],
      readOnly: [stateFolder, ...others, ...submoduleLinks(top), ...(mayUseGit ? steersGit : [dotGit, ...repository])],
      hidden: [
        ...usuallyHidden.filter((path) => !isAllowed(path)),
        ...this.denied,
        ...copies.hidden,
        ...socketFolders(),
      ],
    };
  }

  /** A denied file of the project's is also in lanes, copies, snapshots and other runs' worktrees. `own` are in use. */
  private hideCopies(own: string[]): Pick<Access, 'readOnly' | 'hidden'> {
    if (this.deniedInProject.length === 0) return { readOnly: [], hidden: [] };
    const { stateFolder, worktree } = this.setup;
    const ofRun = worktree === null ? [] : namesIn(dirname(worktree)).map((name) => join(dirname(worktree), name));
    const lanes = ofRun.filter((path) => path.startsWith(`${worktree}`));
    const runs = runIds(stateFolder).map((runId) => runFolder(stateFolder, runId));
    mkdirSync(readingCopiesFolder(), { recursive: true, mode: 0o700 });
    mkdirSync(worktreesFolder(), { recursive: true, mode: 0o700 });
    return {
      readOnly: lanes,
      hidden: [
        ...[worktreesFolder(), readingCopiesFolder(), snapshotsFolder(stateFolder), createSavedFolder(stateFolder)],
        ...runs.flatMap((folder) => [ignoredCopiesFolder(folder), join(folder, 'protected')]),
        ...[...own, ...lanes].flatMap((copy) => this.deniedInProject.map((name) => join(copy, name))),
      ],
    };
  }
}

/** As `/var/run/docker.sock` and `/run/docker.sock` are. */
const isSameFile = (one: string, other: string): boolean =>
  existsSync(one) && existsSync(other) && realpathSync(one) === realpathSync(other);

/** The `.git` of each submodule, at any depth. */
function submoduleLinks(top: string): string[] {
  const list = join(top, '.gitmodules');
  if (!existsSync(list)) return [];
  const paths = [...readFileSync(list, 'utf8').matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)].map(([, path = '']) =>
    join(top, path),
  );
  return paths
    .filter((path) => relativeInside(top, path))
    .flatMap((path) => [join(path, '.git'), ...submoduleLinks(path)]);
}

const WHY_IT_FAILS =
  'It needs user namespaces, which a container may lack and which Ubuntu 24.04 allows only to programs with an AppArmor profile.';

/** Where a run works. */
export type SandboxSite = Pick<SandboxSetup, 'prefix' | 'worktree'>;

/** Call `assertSandboxStarts` first. */
export async function openSandbox({ settings, workspace, stateFolder }: Project, site: SandboxSite): Promise<Sandbox> {
  const location = await locateRepository(workspace);
  return new Sandbox({
    ...site,
    settings: settings.sandbox,
    workspace,
    stateFolder,
    location,
    environment: process.env,
  });
}

/** Tries a command in a sandbox. Throws a `UserError` that says how to get one. */
export function assertSandboxStarts(workspace: string): void {
  const confinement = confinedTo({ writable: [workspace], readOnly: [], hidden: [] });
  // Root has no more rights there than the owner of a file gives it.
  const command = ['/bin/sh', '-c', `test -w . || { echo ${NOT_WRITABLE}; exit 1; }`];
  const { code, printed } = runInForeground(confinement({ argv: command, cwd: workspace, env: process.env }));
  if (code === 0) return;
  if (printed.includes(NOT_WRITABLE))
    throw new UserError(`In the sandbox, ${workspace} cannot be written. Run agy-runner as the user who owns it.`);
  const why = process.platform === 'linux' ? ` ${WHY_IT_FAILS}` : '';
  throw new UserError(`The sandbox does not start here: ${oneLine(printed)}.${why}`);
}

const NOT_WRITABLE = 'not-writable';
