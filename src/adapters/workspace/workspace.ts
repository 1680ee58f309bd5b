import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import { type RunPaths, settingsFileFrom } from '../../engine/land/run-paths.ts';
import type { Worktree } from '../../engine/log/events.ts';
import { HEAD_LANE, MERGE_LANE, USERS_CHECKOUT } from '../../engine/log/queries.ts';
import type { Checks, Workspace } from '../../engine/task/ports.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { holdsCredentials, protectionFor } from '../../engine/verify/protected.ts';
import type { HookSurroundings } from '../git/commit/make-commit.ts';
import { usersEnvironment } from '../git/git.ts';
import { type Location, locateRepository, refusalOfRepository } from '../git/locate.ts';
import { readRefs, untrackedAmong } from '../git/questions.ts';
import type { Shadow } from '../git/shadow.ts';
import { pathFromWorkspace, rootOf } from '../git/subfolder-snapshots.ts';
import type { Environment } from '../process/child.ts';
import { capture } from '../process/child.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { findFullDisk } from '../store/room.ts';
import { usersStateFolder } from '../store/runs.ts';
import { CheckOutputNotes } from './check-output-notes.ts';
import { ownWorktree } from './own-worktree.ts';
import type { Original } from './place/copy.ts';
import { inCopy, withProofCopy } from './place/copy.ts';
import type { Place, Site, Source } from './place/make-place.ts';
import { cacheFolderOf, makePlace } from './place/make-place.ts';
import { readingCopy } from './reading-copy.ts';
import { type WatchSetup, watchFolder } from './watched-folder.ts';
import type { WorkspaceLock } from './workspace-lock.ts';
import { cannotBeMade, laneFile } from './worktree.ts';

export interface WorkspaceOptions {
  project: Project;
  paths: RunPaths;
  /** The workspace's path in the run's trees. */
  prefix: string;
  lane: number;
  lock: WorkspaceLock;
  sandbox: Sandbox | null;
  /** What worktrees are made from. Null for a run in the user's own checkout. */
  usersCheckout: Source | null;
  openChecks(site: CheckSite): Pick<Checks, 'detect' | 'installs' | 'gaps' | 'run'>;
}

/** Where a workspace's checks run. */
export interface CheckSite {
  workspace: string;
  lane: number;
  /** `copy` is the root of a temporary copy of the workspace. */
  at(copy?: string): {
    environment: Environment;
    /** The places that it is, or is made from, innermost first. None in the user's own checkout. */
    places: Place[];
  };
}

export interface OpenedWorkspace extends Workspace {
  shadow: Shadow;
  location: Location | null;
  /** What a program gets here, if it would get `environment` in the user's checkout. */
  environmentOf(environment: Environment, program: 'session' | 'check'): Environment;
  /** The folders beside it in which its programs have to write. */
  caches: string[];
  hooks: HookSurroundings;
}

/** The engine's view of one folder that agents and checks work in. */
export async function openWorkspace(options: WorkspaceOptions): Promise<OpenedWorkspace> {
  const { project, paths, prefix, lane, lock, usersCheckout } = options;
  const { workspace, worktree } = paths;
  const [location, port] = await Promise.all([locateRepository(workspace), lock.reservePorts(workspace)]);
  const refusal = location ? null : await refusalOfRepository(workspace);
  if (refusal !== null) options.project.notices.push(`The run takes the workspace for a plain folder. ${refusal}`);
  const place = worktree && usersCheckout && (await makeWorktreePlace(options, worktree, usersCheckout));
  const environmentOf: OpenedWorkspace['environmentOf'] = (environment, program) => ({
    ...(place?.environmentOf(environment, program, workspace) ?? environment),
    AGY_RUNNER_LANE: String(Math.max(lane, HEAD_LANE)),
    AGY_RUNNER_PORT: String(port),
  });
  const watchSetup = watchSetupOf(options, location);
  if (lane !== MERGE_LANE) lock.watchWorkspace(watchSetup);
  const { snapshots, outsideFiles, ignoredFiles } = watchFolder(watchSetup);
  const { shadow } = snapshots;
  const notes = new CheckOutputNotes(project.stateFolder);

  const copies = new Map<string, Place>();
  const at: CheckSite['at'] = (folder = workspace) => {
    const copy = copies.get(folder);
    const environment = environmentOf(process.env, 'check');
    const places = [copy, place].filter((each) => each !== undefined && each !== null);
    return { environment: copy?.environmentOf(environment, 'check', folder) ?? environment, places };
  };
  const original = (): Original => {
    const { environment } = at();
    const skipped = watchSetup.snapshots.rules.own.filter((path) => path.endsWith('/'));
    return { shadow, skipped, environment, askIn: (folders) => asker(options, environment, folders) };
  };
  /** Returns the folder in which checks run there. */
  const enter = (copy: Place): string => {
    const folder = resolve(copy.root, prefix);
    mkdirSync(folder, { recursive: true });
    options.sandbox?.removeDeniedFrom(copy.root);
    copies.set(folder, copy);
    return folder;
  };
  const inOwnCopy: Checks['inCopy'] = (tree, use) =>
    inCopy(original(), tree, (copy) => {
      const folder = enter(copy);
      return use(folder).finally(() => copies.delete(folder));
    });
  const withOwnProofCopy: Checks['withProofCopy'] = (use) =>
    withProofCopy(original(), (holding) => {
      let folder = '';
      const used = use(async (tree) => {
        folder = enter(await holding(tree));
        return folder;
      });
      return used.finally(() => copies.delete(folder));
    });

  const usersPaths = { ...paths, workspace: project.workspace, tasksFile: project.tasksFile, worktree: null };
  const openUsersCheckout = (): Promise<Workspace> =>
    openWorkspace({ ...options, paths: usersPaths, lane: USERS_CHECKOUT });
  const caches = place ? [cacheFolderOf(place.root)] : [];
  const hooks = { sandbox: options.sandbox, environment: () => environmentOf(usersEnvironment(), 'check'), caches };
  const setUp = { ...options, watchSetup, openUsersCheckout, hooks };
  return {
    path: workspace,
    prefix,
    lane,
    side: null,
    worktree: usersCheckout && place && location && ownWorktree({ ...setUp, usersCheckout, location }),
    readRefs: async (earlier) => location && readRefs(location, earlier),
    shadow,
    location,
    environmentOf,
    caches,
    hooks,
    snapshots,
    outsideFiles,
    ignoredFiles,
    findFullDisk: (wasShort) =>
      findFullDisk(
        [
          workspace,
          project.stateFolder,
          location?.commonFolder ?? workspace,
          tmpdir(),
          ...(wasShort ? [homedir()] : []),
        ],
        wasShort,
      ),
    untrackedAmong: async (changes) => (location ? untrackedAmong(location, changes) : changes),
    readingCopy: readingCopy({ original, watchSetup, location, runFolder: paths.runFolder, lane }),
    checks: {
      ...options.openChecks({ workspace, lane, at }),
      inCopy: inOwnCopy,
      withProofCopy: withOwnProofCopy,
      remember: (made, rewritten) => {
        // What they leave in a worktree goes with it.
        if (!worktree) notes.add(made, rewritten);
      },
      madeEarlier: (names) => (worktree ? [] : notes.made(names)),
      leftBehind: (names) =>
        notes.among(names, async () => {
          const entries = await shadow.entries(await snapshots.take());
          return new Map([...entries].map(([path, entry]) => [pathFromWorkspace(prefix, path), entry]));
        }),
    },
  };
}

function makeWorktreePlace(options: WorkspaceOptions, { path: root }: Worktree, source: Source): Promise<Place> {
  const site = { root, isTemporary: false, ask: asker(options, source.environment, [cacheFolderOf(root)]) };
  return makePlace(source, site).catch((error: unknown) => Promise.reject(cannotBeMade(root, error)));
}

const MAX_ASKING_MS = 120_000;

/** What it starts belongs to the project, so it is confined as a check is. */
const asker =
  ({ lock, sandbox, paths }: WorkspaceOptions, env: Environment, writable: string[]): Site['ask'] =>
  async (argv, cwd) => {
    const spec = { argv, cwd, env, confinement: sandbox?.forCheck(paths.workspace, writable) };
    const { code, stdout } = await capture(spec, lock.supervisor.newProcessTree(), { timeoutMs: MAX_ASKING_MS });
    return code === 0 ? stdout : null;
  };

function watchSetupOf({ project, paths, prefix, lane, lock }: WorkspaceOptions, location: Location | null): WatchSetup {
  const { settings, settingsFile, stateFolder } = project;
  const { workspace, runFolder } = paths;
  const root = rootOf(workspace, prefix);
  const hookFolders = location
    ? [join(location.commonFolder, 'hooks'), location.hooksFolder]
    : [join(workspace, '.git', 'hooks')];
  const isSettingsFileOutside = settingsFile !== null && relativeInside(root, settingsFile) === null;
  const files = isSettingsFileOutside ? [settingsFile] : [];
  // A set-up may give each lane a `.env` of its own. In a snapshot, the head's would be brought to all of them.
  const hasOwnCredentials = paths.worktree !== null && settings.git.setup !== null;
  const credentialFolders = hasOwnCredentials ? ['.', ...lock.secrets.files.map(dirname)] : [];
  const { watched } = protectionFor(settings.gates, settingsFileFrom(paths, project));
  const own = runnersOwnPaths(root, project, paths);
  const skipped = [...own.map((path) => resolve(root, path)), usersStateFolder()];
  const maxBytes = settings.checkpoint.maxIgnoredMb * 2 ** 20;
  return {
    prefix,
    ignored: paths.worktree ? null : { workspace, root, stateFolder, runFolder, maxBytes, skipped },
    snapshots: {
      workspace,
      stateFolder,
      index: lane === HEAD_LANE ? join(runFolder, 'index') : laneFile(runFolder, lane, 'index'),
      location,
      rules: {
        excluded: settings.workspace.excludePatterns,
        watched: hasOwnCredentials ? watched.filter((pattern) => !holdsCredentials(pattern)) : watched,
        own,
      },
    },
    outside: { workspace, stateFolder, runFolder, hookFolders, credentialFolders, files },
    forbiddenPaths: settings.gates.forbiddenPaths,
    settingsFile: settingsFileFrom(paths, project),
  };
}

/** The checklist and the runner's folder, which are never work, from `root`. A folder ends with a slash. */
function runnersOwnPaths(root: string, { stateFolder }: Project, { tasksFile }: RunPaths): string[] {
  const checklists = existsSync(tasksFile) ? [tasksFile, realpathSync(tasksFile)] : [tasksFile];
  const own = [...checklists.flatMap((path) => relativeInside(root, path) ?? []), '.antigravity/'];
  const state = relativeInside(root, stateFolder);
  return state === null ? own : [...own, `${state}/`];
}
