import { existsSync, lstatSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Inbox } from '../../engine/run/ports.ts';
import { namesIn } from './folders.ts';

const POLL_MS = 250;
const MAX_COMMAND_BYTES = 100_000;

/**
 * The folder `inbox` in a run's folder, with one JSON file for each command. A sender writes under another name and
 * then renames to `.json`, so half a command is never read. Files are taken in the order of their names.
 */
export function openInbox(runFolder: string): Inbox {
  const folder = join(runFolder, 'inbox');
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
