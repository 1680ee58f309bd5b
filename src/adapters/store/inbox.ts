import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from '../../engine/log/commands.ts';
import type { Inbox } from '../../engine/run/ports.ts';
import { renamePatiently } from '../process/platform.ts';
import { namesIn } from './folders.ts';

const POLL_MS = 250;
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

export interface Posted {
  /** The log has it beside the outcome. */
  receipt: string;
  /** Takes the command back, if it is still there. */
  withdraw(): void;
}

export function postCommand(runFolder: string, command: Command): Posted {
  const folder = inboxFolder(runFolder);
  const receipt = randomUUID();
  const path = join(folder, `${Date.now()}-${receipt}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(path, JSON.stringify({ ...command, receipt }), { mode: 0o600 });
  renamePatiently(path, `${path}.json`);
  return { receipt, withdraw: () => rmSync(`${path}.json`, { force: true }) };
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
