import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { Settings } from '../../engine/config/schema.ts';
import { UserError } from '../../engine/errors.ts';
import { REFUSED_WRITE } from '../../engine/session/sandbox-advice.ts';
import { escapeRegExp, oneLine } from '../../engine/text/clean.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import type { HookSandbox } from '../git/commit/make-commit.ts';
import { type Location, locateRepository } from '../git/locate.ts';
import type { Environment } from '../process/child.ts';
import { type Confinement, runInForeground } from '../process/spawn.ts';
import { type Access, confinedTo } from './confine.ts';
import { commonCaches, credentialsInHome, homeOf, otherCaches, serviceSockets } from './home-folders.ts';

export interface SandboxSetup {
  settings: Settings['sandbox'];
  /** The user's own folder, from which the settings' paths are named. */
  workspace: string;
  stateFolder: string;
  location: Location | null;
  environment: Environment;
}

interface AgentNeeds {
  workspace: string;
  own: { folders: string[]; files?: string[]; credentials?: string[] };
  /** The file that `AGY_RUNNER_OUTPUT` names. */
  writes?: string;
  mayUseGit?: boolean;
}

/** A hidden file cannot be opened, and a hidden folder is empty. */
const REFUSED_READ = /\b(EACCES|ENOENT)\b|permission denied|no such file/i;

/** Says what each kind of program may read and write under `--sandbox`. */
export class Sandbox implements HookSandbox {
  private readonly allowed: string[];
  private readonly denied: string[];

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
  }

  /** The paths in the settings that do not exist, and that the sandbox therefore cannot open or hide. */
  get missingPaths(): string[] {
    return [...this.allowed, ...this.denied].filter((path) => !existsSync(path));
  }

  forAgent({ workspace, own, writes, mayUseGit = false }: AgentNeeds): Confinement {
    for (const folder of own.folders) mkdirSync(folder, { recursive: true, mode: 0o700 });
    // A file that does not exist yet can be made only in a writable folder.
    const output =
      writes === undefined ? [] : [existsSync(writes) && this.isRunners(writes) ? writes : dirname(writes)];
    const usual = this.usualAccess(workspace, [...own.folders, ...(own.files ?? []), ...output], mayUseGit);
    const isNeeded = (path: string): boolean => Boolean(own.credentials?.includes(path)) && !this.denied.includes(path);
    return confinedTo({ ...usual, hidden: usual.hidden.filter((path) => !isNeeded(path)) });
  }

  /** `folders` are where it runs, if that is a copy, and where it writes its reports. */
  forCheck(workspace: string, folders: string[]): Confinement {
    const usual = this.usualAccess(workspace, folders, false);
    const inCopies = folders.flatMap((folder) => this.deniedIn(folder, this.setup.workspace));
    return confinedTo({ ...usual, hidden: [...usual.hidden, ...inCopies] });
  }

  forHook(top: string, index: string | undefined, caches: string[]): Confinement {
    const usual = this.usualAccess(top, index === undefined ? caches : [dirname(index), ...caches], true);
    return confinedTo({ ...usual, hidden: [...usual.hidden, ...this.deniedIn(top, this.setup.location?.top ?? top)] });
  }

  /** What a line of a check's output in `folder` says that the sandbox has refused, if anything. */
  refusalIn(line: string, folder: string): 'write' | 'read' | null {
    if (REFUSED_WRITE.test(line)) return 'write';
    if (!REFUSED_READ.test(line)) return null;
    const { hidden } = this.usualAccess(folder, [], false);
    const names = hidden.filter(existsSync).flatMap((path) => [path, relativeInside(folder, path) || path]);
    return names.some((name) => new RegExp(`(?<![\\w.-])${escapeRegExp(name)}(?![\\w.-])`).test(line)) ? 'read' : null;
  }

  /** What is denied in the user's folder `original` is denied in a worktree or another copy of it too. */
  private deniedIn(copy: string, original: string): string[] {
    const names = this.denied.flatMap((path) => relativeInside(original, path) || []);
    return names.map((name) => join(copy, name));
  }

  private isRunners(path: string): boolean {
    return relativeInside(this.setup.stateFolder, path) !== null;
  }

  private usualAccess(workspace: string, more: string[], mayUseGit: boolean): Access {
    const { stateFolder, location, environment } = this.setup;
    for (const folder of commonCaches(environment)) mkdirSync(folder, { recursive: true });
    const dotGit = join(workspace, '.git');
    const repository = location ? [location.commonFolder] : [];
    // A worktree's `.git` file, the hooks and the settings say what the runner's own git will run.
    const isPointer = statSync(dotGit, { throwIfNoEntry: false })?.isFile();
    const steersGit = [
      ...(isPointer ? [dotGit] : []),
      ...repository.flatMap((folder) => [join(folder, 'hooks'), join(folder, 'config')]),
    ];
    const caches = [...commonCaches(environment), ...otherCaches(environment)];
    const usuallyHidden = [...credentialsInHome(environment), ...serviceSockets(environment)];
    return {
      writable: [workspace, ...more, ...caches, ...this.allowed, ...(mayUseGit ? repository : [])],
      readOnly: [stateFolder, ...submoduleLinks(workspace), ...(mayUseGit ? steersGit : [dotGit, ...repository])],
      hidden: [
        ...usuallyHidden.filter((path) => !this.allowed.includes(path)),
        ...this.denied,
        ...this.deniedIn(workspace, this.setup.workspace),
      ],
    };
  }
}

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

/** The project's sandbox. Null if it is off. Throws if it is on and does not work, so that nothing runs unconfined. */
export async function openSandbox({ settings, workspace, stateFolder }: Project): Promise<Sandbox | null> {
  if (!settings.sandbox.enabled) return null;
  const location = await locateRepository(workspace);
  const sandbox = new Sandbox({
    settings: settings.sandbox,
    workspace,
    stateFolder,
    location,
    environment: process.env,
  });
  trySandbox(workspace);
  return sandbox;
}

/** Starts an empty command in a sandbox. Throws a `UserError` that says how to get one. */
export function trySandbox(workspace: string): void {
  const confinement = confinedTo({ writable: [], readOnly: [workspace], hidden: [] });
  const empty = confinement({ argv: ['/bin/sh', '-c', ':'], cwd: workspace, env: process.env });
  const { code, printed } = runInForeground(empty);
  if (code === 0) return;
  const why = process.platform === 'linux' ? ` ${WHY_IT_FAILS}` : '';
  throw new UserError(`The sandbox does not start here: ${oneLine(printed)}.${why}`);
}
