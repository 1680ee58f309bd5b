import { hash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import type { Settings } from '../../engine/config/schema.ts';
import { messageOf, UserError } from '../../engine/errors.ts';
import { showCommand } from '../../engine/text/format.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { type Check, type DetectionGaps, STAGE_MINUTES } from '../../engine/verify/checks.ts';
import { gitignoreMatcher } from '../git/copy-rules.ts';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';
import { isRepository } from '../git/questions.ts';
import { readTextIfThere } from '../store/text-file.ts';
import { findCiChecks } from './ci/ci-checks.ts';
import { readCi } from './ci/workflows.ts';
import { unreadableManifestsIn } from './manifests.ts';
import { type CheckDraft, type Folder, REWRITES_OR_WATCHES, type Toolchain } from './toolchain.ts';
import { bun } from './toolchains/bun.ts';
import { cmake } from './toolchains/cmake.ts';
import { deno } from './toolchains/deno.ts';
import { dotnet } from './toolchains/dotnet.ts';
import { go } from './toolchains/go.ts';
import { gradle, maven } from './toolchains/jvm.ts';
import { make } from './toolchains/make.ts';
import { node } from './toolchains/node.ts';
import { php } from './toolchains/php.ts';
import { python } from './toolchains/python.ts';
import { ruby } from './toolchains/ruby.ts';
import { rust } from './toolchains/rust.ts';

/** Make only fills in a check that no toolchain before it has in that folder. */
const TOOLCHAINS: Toolchain[] = [node, python, go, rust, dotnet, maven, gradle, make, deno, bun, ruby, php, cmake];
const MAX_DEPTH = 3;
/** A manifest in one of these belongs to a dependency, a build, a test, a fuzzer or an example, and not to the project. */
const FOREIGN_FOLDER =
  /^(\..*|vendor|third[_-]party|dist|build|out|target|bin|obj|(__)?fixtures(__)?|testdata|examples?|samples?|templates?|fuzz(ing|ers?)?)$/;
const STAGES: Check['stage'][] = ['install', 'build', 'test', 'lint'];

/** Finds the checks of a workspace: those that the settings name, or else those that its manifests imply. */
export class CheckDetector {
  private readonly folders: FolderReader;

  constructor(
    private readonly workspace: string,
    private readonly settings: Settings,
  ) {
    this.folders = new FolderReader(workspace, (name) => TOOLCHAINS.some(({ manifest }) => manifest.test(name)));
  }

  detect(): Check[] {
    const checks = this.ownChecks();
    return this.settings.build.enabled ? [...checks, ...this.fromCi(checks).checks] : checks;
  }

  /** What a worktree needs installed, whoever has chosen the checks. */
  installs(): Check[] {
    const isInstall = ({ stage }: Check): boolean => stage === 'install';
    const own = this.ownChecks().filter(isInstall);
    const { enabled, commands } = this.settings.build;
    return enabled && commands && own.length === 0 ? this.detected().filter(isInstall) : own;
  }

  gaps(): DetectionGaps {
    const { enabled, commands } = this.settings.build;
    if (!enabled) return { notRun: [], unreadable: [], brokenManifests: [] };
    const { notRun, unreadable } = this.fromCi(this.ownChecks());
    const [atRoot = [], ...below] = commands ? [] : this.projectFolders().map(unreadableManifestsIn);
    const ofManifests = [...atRoot, ...below.flat()].map((problem) => `${problem} Its checks may be missing.`);
    return { notRun, unreadable: [...ofManifests, ...unreadable], brokenManifests: atRoot };
  }

  private ownChecks(): Check[] {
    const { enabled, runTests, runLint, commands } = this.settings.build;
    if (!enabled) return [];
    const checks = commands ? this.configured(commands) : this.detected();
    return checks.filter(({ stage }) => (runTests || stage !== 'test') && (runLint || stage !== 'lint'));
  }

  private fromCi(checks: Check[]): ReturnType<typeof findCiChecks> {
    const { fromCi, commands, runTests, runLint } = this.settings.build;
    const top = repositoryAround(this.workspace) ?? this.workspace;
    return findCiChecks(readCi(top), {
      checks,
      prefix: relativeInside(top, this.workspace) ?? '',
      open: (path) => this.folders.open(path, []),
      scriptOf,
      isWanted: (kind) => fromCi && commands === null && (kind === 'test' ? runTests : runLint),
    });
  }

  private configured(commands: NonNullable<Settings['build']['commands']>): Check[] {
    const root = this.folders.open('', []);
    const timesSeen = new Map<string, number>();
    return commands.map(({ name, command: program, arguments: args, timeoutMinutes, junit }) => {
      const stage = stageNamed(name);
      const argv = Array.isArray(args) ? [program, ...args] : undefined;
      const command = argv ? showCommand(argv) : [program, args].filter(Boolean).join(' ');
      const count = (timesSeen.get(name) ?? 0) + 1;
      timesSeen.set(name, count);
      return {
        name: count > 1 ? `${name} ${count}` : name,
        stage,
        folder: '',
        command,
        argv,
        junit,
        script: scriptOf(command, root),
        timeoutMinutes: timeoutMinutes ?? STAGE_MINUTES[stage],
      };
    });
  }

  private detected(): Check[] {
    const merged = withOneInstallEach(this.projectFolders().flatMap((folder) => this.checksIn(folder)));
    return STAGES.flatMap((stage) => merged.filter((check) => check.stage === stage));
  }

  /** The workspace itself, and then the folders in it that have a manifest of the project's own. */
  private projectFolders(): Folder[] {
    const root = this.folders.open('', []);
    const { excludePatterns } = this.settings.workspace;
    const ignores = gitignoreMatcher([...root.read('.gitignore').split(/\r?\n/), ...excludePatterns]);
    const stateFolder = resolve(this.workspace, this.settings.checkpoint.directory);
    // A rule such as `old/**` matches all that is in a folder, and not the folder itself.
    const isContentIgnored = ({ path, names }: Folder): boolean => names.every((name) => ignores(`${path}/${name}`));

    const found = [root];
    const visitSubfolders = (parent: Folder): void => {
      if (parent.above.length >= MAX_DEPTH) return;
      for (const name of parent.subfolders) {
        const path = posix.join(parent.path, name);
        if (FOREIGN_FOLDER.test(name) || ALWAYS_IGNORED.includes(name) || ignores(`${path}/`)) continue;
        const folder = this.folders.open(path, [parent, ...parent.above]);
        if (folder.absolute === stateFolder) continue;
        if (folder.hasManifest && !isContentIgnored(folder)) found.push(folder);
        visitSubfolders(folder);
      }
    };
    visitSubfolders(root);
    return found;
  }

  private checksIn(folder: Folder): Found[] {
    const checks: Found[] = [];
    const takenNames = new Set<string>();
    const foundTests = new Set<string>();
    for (const toolchain of TOOLCHAINS) {
      const { yieldsTo = [] } = toolchain;
      const yields =
        yieldsTo === 'any'
          ? checks.some(({ stage }) => stage !== 'lint')
          : yieldsTo.some((name) => foundTests.has(name));
      if (yields) continue;
      for (const { stage, name = stage, ...draft } of toolchain.detect(folder, this.settings)) {
        const isNameTaken = takenNames.has(name);
        if (isNameTaken && toolchain === make) continue;
        const command = showCommand(draft.argv);
        const script = stage === 'install' ? undefined : scriptOf(command, folder);
        if (stage === 'lint' && !isWorthRunning(script?.text, checks)) continue;
        takenNames.add(name);
        if (stage === 'test') foundTests.add(toolchain.name);
        const where = [isNameTaken && toolchain.name, folder.path].filter(Boolean).join(' in ');
        checks.push({
          ...draft,
          name: where ? `${name} (${where})` : name,
          stage,
          folder: folder.path,
          command,
          script,
          timeoutMinutes: STAGE_MINUTES[stage],
        });
      }
    }
    return checks;
  }
}

type Found = Check & Pick<CheckDraft, 'runsIn'>;

/** One install at the root of a workspace serves all of its packages. */
function withOneInstallEach(found: Found[]): Check[] {
  const checks: Check[] = [];
  for (const { runsIn, ...check } of found) {
    const { dependencies: own, command } = check;
    const atRoot = checks.find((other) => other.folder === runsIn && other.command === command);
    if (runsIn === undefined || !own) checks.push(check);
    else if (atRoot?.dependencies) {
      const { digest, missing, isNeededInNewPlace } = atRoot.dependencies;
      atRoot.dependencies = {
        digest: hash('sha1', digest + own.digest),
        missing: missing || own.missing,
        isNeededInNewPlace: isNeededInNewPlace ?? own.isNeededInNewPlace,
      };
    } else checks.push({ ...check, name: `install (workspace${runsIn && ` in ${runsIn}`})`, folder: runsIn });
  }
  return checks;
}

function repositoryAround(folder: string): string | null {
  if (isRepository(folder)) return folder;
  return dirname(folder) === folder ? null : repositoryAround(dirname(folder));
}

/** A linter's script is no check if it rewrites files or never ends, and is not needed if another check runs it. */
function isWorthRunning(script: string | undefined, others: Check[]): boolean {
  if (script === undefined) return true;
  const isRunByOther = others.some((other) => ` && ${other.script?.text} && `.includes(` && ${script} && `));
  return !REWRITES_OR_WATCHES.test(script) && !isRunByOther;
}

function stageNamed(name: string): Check['stage'] {
  if (/^tests?\b/i.test(name)) return 'test';
  return /^(install|restore)\b/i.test(name) ? 'install' : 'build';
}

function scriptOf(command: string, folder: Folder): Check['script'] {
  const script = TOOLCHAINS.map((toolchain) => toolchain.scriptOf?.(command, folder)).find(Boolean);
  return script && { file: posix.join(folder.path, script.file), text: script.text };
}

function readManifest(path: string): string | null {
  try {
    return readTextIfThere(path);
  } catch (error) {
    throw new UserError(`${path} cannot be read, so its checks are not known (${messageOf(error)}).`);
  }
}

/** File clocks are coarse: a folder that changed more recently than this may change again and keep its time. */
const MIN_CACHED_AGE_MS = 2000;

type Listing = Pick<Folder, 'names' | 'subfolders' | 'hasManifest'>;

/** Opens a workspace's folders for the toolchains. Listings are cached, because detection runs twice for each task. */
class FolderReader {
  private readonly cache = new Map<string, { changedAt: number; listing: Listing }>();

  constructor(
    private readonly workspace: string,
    private readonly isManifest: (name: string) => boolean,
  ) {}

  open(path: string, above: Folder[]): Folder {
    const absolute = join(this.workspace, path);
    const listing = this.list(absolute);
    const has = (name: string): boolean => listing.names.includes(name);
    const read = (name: string): string => {
      const mayExist = has(name) || name.includes('/');
      const text = mayExist ? readManifest(join(absolute, name)) : null;
      return text?.replace(/^\ufeff/, '') ?? '';
    };
    return { ...listing, path, absolute, above, has, read };
  }

  /** A folder that cannot be read holds no project that the checks could run. */
  private list(absolute: string): Listing {
    try {
      const changedAt = statSync(absolute).ctimeMs;
      const cached = this.cache.get(absolute);
      if (cached?.changedAt === changedAt) return cached.listing;
      const entries = readdirSync(absolute, { withFileTypes: true });
      const names = entries.map(({ name }) => name).sort();
      const subfolders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
      const listing = { names, subfolders: subfolders.sort(), hasManifest: names.some(this.isManifest) };
      if (Date.now() - changedAt > MIN_CACHED_AGE_MS) this.cache.set(absolute, { changedAt, listing });
      return listing;
    } catch {
      return { names: [], subfolders: [], hasManifest: false };
    }
  }
}
