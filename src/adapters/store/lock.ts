import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../engine/errors.ts';
import { endLeftovers, isAlive, LaunchRecord, type Owner, readOwner } from '../process/launch-record.ts';

/** The folder may hold files of the user's too. */
const LOCK_NAME = /^[0-9a-f]{12}\.json$/;
const MAX_TRIES = 5;
const MIN_BACKOFF_MS = 20;
const BACKOFF_JITTER_MS = 100;
const MAX_WATCHDOG_WAIT_MS = 15_000;
const WATCHDOG_POLL_MS = 50;

interface LockFile {
  path: string;
  owner: Owner;
  isAlive: boolean;
}

const locksFolder = (stateFolder: string): string => join(stateFolder, 'locks');

/**
 * One run per workspace. Each contender saves a record of its own and then looks for others, so taking over from a
 * dead owner has no race. An owner is a pid and a start time, never a heartbeat: a suspended runner keeps its lock.
 * Removing the record releases the lock.
 */
export async function acquireLock(stateFolder: string): Promise<LaunchRecord> {
  const folder = locksFolder(stateFolder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const record = await LaunchRecord.unsaved();
  for (let tries = 1; ; tries++) {
    record.saveIn(folder);
    const others = (await readLockFiles(folder)).filter(({ path }) => path !== record.path);
    const rival = others.find((file) => file.isAlive)?.owner;
    if (!rival) {
      for (const file of others) await clearStaleLock(file);
      return record;
    }
    record.remove();
    if (rival.runId !== null || tries === MAX_TRIES) throw lockedBy(rival);
    // Two that start together both step back, for different times.
    await sleep(MIN_BACKOFF_MS + Math.random() * BACKOFF_JITTER_MS);
  }
}

/** The id of the run that a living runner is working on, if any. */
export async function liveRunId(stateFolder: string): Promise<string | null> {
  const files = await readLockFiles(locksFolder(stateFolder));
  return files.find((file) => file.isAlive)?.owner.runId ?? null;
}

async function readLockFiles(folder: string): Promise<LockFile[]> {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const files: LockFile[] = [];
  for (const name of names.filter((each) => LOCK_NAME.test(each))) {
    const path = join(folder, name);
    const owner = readOwner(path);
    if (owner) files.push({ path, owner, isAlive: await isAlive(owner) });
  }
  return files;
}

async function clearStaleLock({ owner, path }: LockFile): Promise<void> {
  const watchdog = owner.watchdog ? [owner.watchdog] : [];
  // Its note of the workspace is worth a wait, and no launch may take snapshots beside it.
  for (let waitedMs = 0; waitedMs < MAX_WATCHDOG_WAIT_MS; waitedMs += WATCHDOG_POLL_MS) {
    if (!owner.watchdog || !(await isAlive({ ...owner.watchdog, boot: owner.boot }))) break;
    await sleep(WATCHDOG_POLL_MS);
  }
  // The group ids of a launch that died long ago may have been given to others since, so only its leaders count.
  await endLeftovers({ ...owner, known: [...owner.known, ...owner.leaders, ...watchdog], leaders: [] });
  rmSync(path, { force: true });
}

function lockedBy({ pid, runId }: Owner): UserError {
  const who = runId ? `pid ${pid}, run ${runId}` : `pid ${pid}`;
  return new UserError(
    `Another agy-runner (${who}) holds the lock on this workspace. Watch it with "agy-runner attach", or stop it first.`,
  );
}
