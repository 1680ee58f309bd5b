import { rmSync } from 'node:fs';
import type { CrashNote } from '../../engine/log/ports.ts';
import { endLeftovers, type Owner, readOwner, tagName } from '../process/launch-record.ts';
import { readTextIfThere, replaceFile } from '../store/text-file.ts';
import { type WatchSetup, watchFolder } from './watched-folder.ts';

/**
 * For a runner that was killed: ends its processes, then notes the checklist and the workspaces. By that note the next
 * launch tells the agent's edits from those that the user makes afterwards. `atStart` serves if the lock file is gone.
 */
export async function cleanUpAfterKill(lockFile: string, atStart: Owner): Promise<void> {
  const owner = readOwner(lockFile) ?? atStart;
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
      const { snapshots, outsideFiles } = watchFolder(setup);
      const tree = await snapshots.take();
      note.workspaces[setup.snapshots.workspace] = { tree, outsideFiles: outsideFiles.capture() };
    }
    replaceFile(file, JSON.stringify(note), 0o600);
  }
  rmSync(lockFile, { force: true });
}
