import { rmSync } from 'node:fs';
import type { CrashNote } from '../../engine/log/ports.ts';
import type { IgnoredFiles, OutsideFiles } from '../../engine/task/ports.ts';
import { holdsCredentials, protectionFor } from '../../engine/verify/protected.ts';
import { type OutsideSetup, outsideFiles } from '../git/outside-files.ts';
import type { SnapshotSetup } from '../git/snapshots.ts';
import type { WorkspaceSnapshots } from '../git/subfolder-snapshots.ts';
import { openSnapshots } from '../git/subfolder-snapshots.ts';
import { endLeftovers, type Owner, readOwner, tagName } from '../process/owner-file.ts';
import { isWindows } from '../process/platform.ts';
import { removeFolder } from '../store/folders.ts';
import { readTextIfThere, replaceFile } from '../store/text-file.ts';
import type { GuardSetup } from './ignored/guard.ts';
import { IgnoredFilesGuard } from './ignored/guard.ts';

/** All that it takes to see what changes in a workspace. It is plain data, so that the watchdog can be given it. */
export interface WatchSetup {
  snapshots: SnapshotSetup;
  /** The workspace's path in its trees. */
  prefix: string;
  outside: OutsideSetup;
  /** Null in a worktree. */
  ignored: GuardSetup | null;
  forbiddenPaths: string[];
  /** From the workspace. */
  settingsFile: string | null;
}

export function watchFolder(setup: WatchSetup): {
  snapshots: WorkspaceSnapshots;
  outsideFiles: OutsideFiles;
  ignoredFiles: IgnoredFiles | null;
} {
  const snapshots = openSnapshots(setup.snapshots, setup.prefix);
  const { isForbidden } = protectionFor(setup, setup.settingsFile);
  // A link may stand for a protected folder, too.
  const isProtected = (link: string): boolean =>
    holdsCredentials(link) || isForbidden(link) || isForbidden(`${link}/any`);
  return {
    snapshots,
    outsideFiles: outsideFiles(setup.outside, () => snapshots.links().filter(isProtected)),
    ignoredFiles: setup.ignored && new IgnoredFilesGuard(setup.ignored, () => snapshots.leftOut()),
  };
}

/**
 * For a runner that was killed: ends its processes, then notes the checklist and the workspaces. By that note the next
 * launch tells the agent's edits from those that the user makes afterwards. `atStart` serves if the lock file is gone.
 */
export async function cleanUpAfterKill(lockFile: string, atStart: Owner): Promise<void> {
  const owner = readOwner(lockFile) ?? atStart;
  if (owner.socket && !isWindows) rmSync(owner.socket, { force: true });
  await endLeftovers(owner);
  // A launch that tires of waiting for the note ends this process's git with the rest.
  process.env[tagName(owner.launch)] = 'watchdog';
  if (owner.crashNote) {
    const { file, checklist, workspaces } = owner.crashNote;
    const note: CrashNote = { checklist: readTextIfThere(checklist) ?? '' };
    // The checklist is noted at once, since a snapshot can take long or fail.
    replaceFile(file, JSON.stringify(note), 0o600);
    note.workspaces = {};
    for (const setup of workspaces as WatchSetup[]) {
      const { snapshots, outsideFiles, ignoredFiles } = watchFolder(setup);
      const tree = await snapshots.take();
      note.workspaces[setup.snapshots.workspace] = {
        tree,
        outsideFiles: outsideFiles.capture(),
        ignoredChanged: await ignoredFiles?.changed(),
      };
    }
    replaceFile(file, JSON.stringify(note), 0o600);
  }
  for (const folder of owner.temporaryFolders ?? []) removeFolder(folder);
  rmSync(lockFile, { force: true });
}
