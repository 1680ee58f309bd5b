import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from '../../engine/log/commands.ts';
import type { Inbox } from '../../engine/run/ports.ts';
import { renamePatiently } from '../process/platform.ts';
import { namesIn } from './folders.ts';

const POLL_MS = 500;
const MAX_COMMAND_BYTES = 100_000;

const inboxFolder = (runFolder: string): string => join(runFolder, 'inbox');

/**
 * The folder `inbox` in a run's folder, with one JSON file for each command. A sender writes under another name and
 * then renames to `.json`, so half a command is never read. Files are taken in the order of their names.
 */
export function openInbox(runFolder: string): Inbox {
  const folder = inboxFolder(runFolder);
  const waiting = (): string[] => (existsSync(folder) ? namesIn(folder).filter((name) => name.endsWith('.json')) : []);
  return {
    take: () =>
      waiting()
        .sort()
        .map((name) => takeFile(join(folder, name))),
    // Polled, because file events are not delivered on every file system.
    watch(listener) {
      const timer = setInterval(() => {
        if (waiting().length > 0) listener();
      }, POLL_MS);
      return () => clearInterval(timer);
    },
  };
}

/** The log has the receipt beside the outcome. Returns how to take the command back, if it is still there. */
export function postCommand(runFolder: string, command: Command, receipt: string): () => void {
  const folder = inboxFolder(runFolder);
  const path = join(folder, `${Date.now()}-${receipt}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(path, JSON.stringify({ ...command, receipt }), { mode: 0o600 });
  renamePatiently(path, `${path}.json`);
  return () => rmSync(`${path}.json`, { force: true });
}

/** Anybody can write here, so whatever is not a small JSON file counts as null. */
function takeFile(path: string): unknown {
  try {
    const stats = lstatSync(path);
    return stats.isFile() && stats.size <= MAX_COMMAND_BYTES ? JSON.parse(readFileSync(path, 'utf8')) : null;
  } catch {
    return null;
  } finally {
    rmSync(path, { force: true, recursive: true });
  }
}
