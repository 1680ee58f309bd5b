import type { OutsideFiles } from '../../engine/task/ports.ts';
import { holdsCredentials, protectionFor } from '../../engine/verify/protected.ts';
import { type OutsideSetup, outsideFiles } from '../git/outside-files.ts';
import { GitSnapshots, type SnapshotSetup } from '../git/snapshots.ts';

/** All that it takes to see what changes in a workspace. It is plain data, so that the watchdog can be given it. */
export interface WatchSetup {
  snapshots: SnapshotSetup;
  outside: OutsideSetup;
  forbiddenPaths: string[];
  /** From the workspace. */
  settingsFile: string | null;
}

export function watchFolder(setup: WatchSetup): { snapshots: GitSnapshots; outsideFiles: OutsideFiles } {
  const snapshots = new GitSnapshots(setup.snapshots);
  const { isForbidden } = protectionFor(setup, setup.settingsFile);
  // A link may stand for a protected folder, too.
  const isProtected = (link: string): boolean =>
    holdsCredentials(link) || isForbidden(link) || isForbidden(`${link}/any`);
  return { snapshots, outsideFiles: outsideFiles(setup.outside, () => snapshots.links().filter(isProtected)) };
}
