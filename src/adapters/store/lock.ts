import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../engine/errors.ts';
import { endLeftovers, isAlive, isOwnerAlive, type Owner, OwnerFile, readOwner } from '../process/owner-file.ts';

/** The folder may hold files of the user's too. */
const LOCK_NAME = /^[0-9a-f]{12}\.json$/;
const MAX_TRIES = 5;
/** Checking out a large worktree can take minutes. */
const MAX_WAIT_FOR_START_MS = 300_000;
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

/** The right to change the user's own files and branch. */
export const CHECKOUT = 'checkout';
/** The right to work on a checklist and its runs. `name` is as a log has it. */
export const claimOfChecklist = (name: string): string => `checklist ${name}`;
/** Runners start one after another, since a start may number a run, add a worktree or make the snapshot store. */
const STARTING = 'starting';

/** Null is everything. */
export type Claims = Owner['claims'];

/**
 * No two runners hold the same claim. Each contender saves a record of its own and then looks for others, so taking over
 * from a dead owner has no race. On one machine an owner is a pid and a start time, so a suspended runner keeps its
 * lock. Removing the record releases the lock.
 */
export async function acquireLock(stateFolder: string, claims: Claims): Promise<OwnerFile> {
  const folder = locksFolder(stateFolder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const record = await OwnerFile.unsaved();
  record.update({ claims: claims && [...claims, STARTING] });
  const deadline = Date.now() + MAX_WAIT_FOR_START_MS;
  for (let tries = 1; ; tries++) {
    record.saveIn(folder);
    const others = (await readLockFiles(folder)).filter(({ path }) => path !== record.path);
    const rival = rivalAmong(others, claims);
    const starter = rivalAmong(others, [STARTING]);
    if (!rival && !starter) {
      for (const file of others.filter(({ isAlive }) => !isAlive)) await clearStaleLock(file);
      return record;
    }
    record.remove();
    if (rival && (rival.runId !== null || tries >= MAX_TRIES)) throw lockedBy(rival, claims);
    if (starter && Date.now() > deadline) throw lockedBy(starter, null);
    // Two that start together both step back, for different times.
    await sleep(MIN_BACKOFF_MS + Math.random() * BACKOFF_JITTER_MS);
  }
}

/** For a runner that is still starting, so that no other can be taking the claim at the same time. */
export async function addClaim(stateFolder: string, record: OwnerFile, claim: string): Promise<void> {
  const others = (await readLockFiles(locksFolder(stateFolder))).filter(({ path }) => path !== record.path);
  // One that says it is starting is only looking, and will step back.
  const settled = others.filter(({ owner }) => owner.claims?.includes(STARTING) === false);
  const rival = rivalAmong(settled, [claim]);
  if (rival) throw lockedBy(rival, [claim]);
  record.update({ claims: record.owner.claims && [...record.owner.claims, claim] });
}

/** Says that its holder has the checkout only for one run of the checks, so that it is worth a wait. */
const BORROWING = 'borrowing';

/** For a runner that works in a worktree. Returns how to give the claim back, or null if a run is at work in the checkout. */
export async function borrowCheckout(
  stateFolder: string,
  record: OwnerFile,
  signal: AbortSignal,
): Promise<(() => void) | null> {
  const { claims } = record.owner;
  const giveBack = (): void => record.update({ claims });
  for (;;) {
    record.update({ claims: claims && [...claims, CHECKOUT, BORROWING] });
    const others = (await readLockFiles(locksFolder(stateFolder))).filter(({ path }) => path !== record.path);
    const rival = rivalAmong(others, [CHECKOUT]);
    if (!rival) return giveBack;
    giveBack();
    if (rival.claims?.every((claim) => claim !== BORROWING && claim !== STARTING)) return null;
    await sleep(MIN_BACKOFF_MS + Math.random() * BACKOFF_JITTER_MS, null, { signal });
  }
}

export function endStart(record: OwnerFile): void {
  record.update({ claims: record.owner.claims?.filter((claim) => claim !== STARTING) ?? null });
}

/** The ids of the runs that living runners are working on. */
export async function liveRunIds(stateFolder: string): Promise<Set<string>> {
  const files = await readLockFiles(locksFolder(stateFolder));
  return new Set(files.flatMap(({ isAlive, owner }) => (isAlive ? (owner.runId ?? []) : [])));
}

/** The living runner that is working on a run. */
export async function ownerOfRun(stateFolder: string, runId: string): Promise<Owner | undefined> {
  const files = await readLockFiles(locksFolder(stateFolder));
  return files.find(({ isAlive, owner }) => isAlive && owner.runId === runId)?.owner;
}

export const isLive = async (stateFolder: string, runId: string): Promise<boolean> =>
  (await ownerOfRun(stateFolder, runId)) !== undefined;

function rivalAmong(files: LockFile[], wanted: Claims): Owner | undefined {
  const overlaps = (held: Claims): boolean =>
    held === null || wanted === null || held.some((claim) => wanted.includes(claim));
  return files.find(({ isAlive, owner }) => isAlive && overlaps(owner.claims))?.owner;
}

async function readLockFiles(folder: string): Promise<LockFile[]> {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const files: LockFile[] = [];
  for (const name of names.filter((each) => LOCK_NAME.test(each))) {
    const path = join(folder, name);
    const owner = readOwner(path);
    if (owner) files.push({ path, owner, isAlive: await isOwnerAlive(owner, path) });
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

function lockedBy({ pid, runId, claims }: Owner, wanted: Claims): UserError {
  const who = runId ? `pid ${pid}, run ${runId}` : `pid ${pid}`;
  const isInWorktree = claims !== null && wanted !== null && !claims.includes(CHECKOUT);
  const what = isInWorktree ? 'this checklist' : 'this workspace';
  const attach = ['agy-runner attach', runId].filter(Boolean).join(' ');
  const isOtherChecklist = claims !== null && wanted?.join() === CHECKOUT;
  const beside = isOtherChecklist ? ' Another checklist can run beside it with --worktree.' : '';
  return new UserError(
    `Another agy-runner (${who}) holds the lock on ${what}. Watch it with "${attach}", or stop it first.${beside}`,
  );
}

/** Throws if a runner that keeps its files in this other folder is at work in the checkout. */
export async function assertNoRunInCheckout(stateFolder: string): Promise<void> {
  const files = (await readLockFiles(locksFolder(stateFolder))).filter(({ owner }) => owner.claims !== null);
  const rival = rivalAmong(files, [CHECKOUT]);
  if (!rival) return;
  throw new UserError(
    `Another agy-runner (pid ${rival.pid}) is at work in ${dirname(stateFolder)}, and each run would take the other's changes for its own. Stop it first, or use --worktree.`,
  );
}
