import { hash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import type { Project } from '../../engine/checklist/project.ts';
import type { RunPaths } from '../../engine/land/run-paths.ts';
import type { OwnWorktree, Workspace } from '../../engine/task/ports.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import { HookRefusal, type HookSurroundings, Hooks } from '../git/commit/make-commit.ts';
import { readCommitSettings } from '../git/commit/repository.ts';
import { CommitTarget } from '../git/commit/target.ts';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';
import { statsIfReadable } from '../git/ignored-files.ts';
import { type Location, requireRepository } from '../git/locate.ts';
import { dirtyInTrees } from '../git/questions.ts';
import { pathFromRoot } from '../git/subfolder-snapshots.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';
import { UserFiles } from '../store/user-files.ts';
import { stateOf } from './ignored/list.ts';
import { moveFiles } from './move-files.ts';
import type { Source } from './place/make-place.ts';
import type { WatchSetup } from './watched-folder.ts';
import type { WorkspaceLock } from './workspace-lock.ts';
import { laneFile } from './worktree.ts';

interface WorktreeOptions {
  project: Project;
  paths: RunPaths;
  lane: number;
  lock: WorkspaceLock;
  location: Location;
  usersCheckout: Source;
  watchSetup: WatchSetup;
  hooks: HookSurroundings;
  openUsersCheckout(): Promise<Workspace>;
}

/** What it takes to set a worktree up, and to compare it with the user's checkout. */
export function ownWorktree(options: WorktreeOptions): OwnWorktree {
  const { paths, lock, location, usersCheckout, watchSetup } = options;
  const marker = laneFile(paths.runFolder, options.lane, 'new');
  const note = laneFile(paths.runFolder, options.lane, 'set-up');
  const findHooks = async (): Promise<boolean> => {
    const { hooksFolder } = await requireRepository(location.top, '--worktree');
    if (hooksFolder !== location.hooksFolder) watchSetup.outside.hookFolders.push(hooksFolder);
    location.hooksFolder = hooksFolder;
    return existsSync(hooksFolder) || relativeInside(location.top, hooksFolder) === null;
  };
  let opened: Promise<Workspace> | undefined;
  return {
    needsSetUp: (command) => existsSync(marker) || (command !== null && readIfThere(note) !== hash('sha1', command)),
    markSetUp(command) {
      if (command !== null) replaceFile(note, hash('sha1', command), 0o600);
      else rmSync(note, { force: true });
      rmSync(marker, { force: true });
    },
    holds: (path) => relativeInside(location.top, resolve(paths.workspace, path)) !== null,
    findHooks,
    async checkoutHook(signal) {
      await findHooks();
      const target = new CommitTarget(location, signal);
      const hooks = new Hooks(target, (await readCommitSettings(target)).configuredHooks, options.hooks);
      return hooks.has('post-checkout') ? () => runCheckoutHook(hooks, target) : null;
    },
    async moveFiles(from, to) {
      const copies = new UserFiles(options.project.stateFolder, location.top, 'update');
      await moveFiles(location.top, from, to, copies);
      return copies.savedAt;
    },
    wasCopiedIn: (path) =>
      usersCheckout.carried.some((each) => `${pathFromRoot(location.prefix, path)}/`.startsWith(`${each}/`)),
    missingFiles: () =>
      usersCheckout.untracked
        .filter((path) => !ALWAYS_IGNORED.includes(posix.basename(path)) && !existsSync(join(location.top, path)))
        .map((path) => posix.relative(`/${location.prefix}`, `/${path}`)),
    async lookAtUsersCheckout() {
      const { workspace, tasksFile } = options.project;
      const dirty = await dirtyInTrees(workspace, watchSetup.prefix, location);
      const others = dirty.filter((path) => resolve(workspace, path) !== tasksFile);
      const stats = others.map((path) => [path, statsIfReadable(workspace, path)] as const);
      return Object.fromEntries(stats.map(([path, each]) => [path, each ? stateOf(each).fingerprint : 'deleted']));
    },
    openUsersCheckout() {
      opened ??= options.openUsersCheckout();
      return opened;
    },
    borrowUsersCheckout: (signal) => lock.borrowCheckout(signal),
  };
}

async function runCheckoutHook(hooks: Hooks, target: CommitTarget): Promise<string | null> {
  // These are the arguments that git gives it in a new worktree.
  const args = ['0'.repeat(target.idLength), `${(await target.head()).commit}`, '1'];
  try {
    await hooks.run('post-checkout', args);
    return null;
  } catch (error) {
    if (!(error instanceof HookRefusal)) throw error;
    return error.message;
  }
}
