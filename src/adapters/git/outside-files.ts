import { hash } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Captured, OutsideFiles } from '../../engine/task/ports.ts';
import { relativePath } from '../../engine/text/paths.ts';
import { holdsCredentials } from '../../engine/verify/protected.ts';
import { ensureParentDir, namesIn } from '../store/folders.ts';
import { UserFiles } from '../store/user-files.ts';

/** Settings and credentials are small. A link may lead to anything, and it is copied before every session. */
const MAX_FILE_BYTES = 4 * 2 ** 20;
const MAX_FILES_PER_LINK = 200;

export interface OutsideSetup {
  workspace: string;
  stateFolder: string;
  runFolder: string;
  hookFolders: string[];
  /** From the workspace: the folders whose files of credentials no snapshot holds. */
  credentialFolders: string[];
  files: string[];
}

/**
 * Guards `files`, all in `hookFolders`, credentials, and what `protectedLinks` lead to, with private copies in the run's folder. An
 * entry reads `mode:digest`, under its path from the workspace.
 */
export function outsideFiles(setup: OutsideSetup, protectedLinks: () => string[]): OutsideFiles {
  const { workspace, stateFolder, runFolder, hookFolders } = setup;
  const copyOf = (entry: string): string => ensureParentDir(runFolder, `protected/${entry.replace(':', '-')}`);

  const entryOf = (path: string): string | undefined => {
    const file = readSmallFile(path);
    if (!file) return undefined;
    const entry = `${file.mode.toString(8)}:${hash('sha256', file.content).slice(0, 32)}`;
    if (!existsSync(copyOf(entry))) writeFileSync(copyOf(entry), file.content, { mode: 0o600, flush: true });
    return entry;
  };

  const capture = (earlier: Captured = {}): Captured => {
    const hooks = hookFolders.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
    const credentials = setup.credentialFolders
      .flatMap((folder) =>
        namesIn(join(workspace, folder))
          .filter(holdsCredentials)
          .map((name) => join(workspace, folder, name)),
      )
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
    const named = [...setup.files, ...credentials, ...hooks.filter((hook) => !hook.endsWith('.sample'))];
    const links = protectedLinks().map((link) => join(workspace, link));
    const paths = [...[...named, ...links].flatMap(filesBehind), ...named];
    const captured: Captured = {};
    for (const path of [...paths, ...Object.keys(earlier).map((name) => resolve(workspace, name))]) {
      const name = relativePath(workspace, path);
      const entry = captured[name] ?? entryOf(path);
      if (entry !== undefined) captured[name] = entry;
    }
    return captured;
  };

  return {
    capture,
    changed(before, after) {
      // Any other file that is new was only not guarded before, such as the target of a new link.
      const isHook = (name: string): boolean => hookFolders.includes(dirname(resolve(workspace, name)));
      const names = new Set([...Object.keys(before), ...Object.keys(after).filter(isHook)]);
      return [...names].filter((name) => before[name] !== after[name]);
    },
    restore(captured, names) {
      const userFiles = new UserFiles(stateFolder, workspace, 'put-back');
      // One by one: a link's target comes before the link, which is then as it was and stays a link.
      for (const name of names) {
        const path = resolve(workspace, name);
        const entry = captured[name];
        if (entryOf(path) === entry) continue;
        userFiles.replace([{ path: name, source: entry === undefined ? null : copyOf(entry) }]);
        if (entry !== undefined) chmodSync(path, Number.parseInt(entry, 8));
      }
      return userFiles.savedAt;
    },
  };
}

/** The real paths of the file that `path` leads to, or of the files in the folder that it leads to. */
function filesBehind(path: string): string[] {
  if (!existsSync(path)) return [];
  const queue = [realpathSync(path)];
  for (const each of queue) {
    const room = Math.max(0, MAX_FILES_PER_LINK - queue.length);
    queue.push(
      ...namesIn(each)
        .slice(0, room)
        .map((name) => join(each, name)),
    );
  }
  return queue;
}

function readSmallFile(path: string): { mode: number; content: Buffer } | null {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return null;
    return { mode: stats.mode & 0o777, content: readFileSync(path) };
  } catch {
    return null;
  }
}
