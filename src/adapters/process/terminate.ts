import { setTimeout as sleep } from 'node:timers/promises';
import { diagnostics } from './diagnostics.ts';
import { platform } from './platform.ts';
import type { Platform, ProcessInfo, SignalKind } from './systems/system.ts';

/** How long processes have to exit by themselves before they are killed. */
const GRACE_PERIOD_MS = 2000;
/** Most processes exit at once, so the wait starts short and then backs off. */
const FIRST_POLL_MS = 4;
const MAX_POLL_MS = 100;
const POLL_BACKOFF = 1.5;
const KILL_POLL_MS = 10;

export interface TerminateOptions {
  /** How long to keep killing after the grace period. */
  killTimeoutMs: number;
  /** Asked throughout the grace period, which a second Ctrl+C cuts short. */
  skipsGracePeriod?(): boolean;
  system?: Platform;
}

/** Asks every process that `proof` covers to exit, then kills the rest. Returns the pids that would not die in time. */
export async function terminateOwned(
  proof: OwnershipProof,
  { killTimeoutMs, skipsGracePeriod = () => false, system = platform }: TerminateOptions,
): Promise<number[]> {
  const alive = await findOwned(proof, system);
  if (alive.length === 0) return [];
  await sendSignal(system, alive, 'terminate');
  if (await exitWithinGracePeriod(proof, system, skipsGracePeriod)) return [];
  return forceKill(proof, system, killTimeoutMs);
}

async function exitWithinGracePeriod(
  proof: OwnershipProof,
  system: Platform,
  isSkipped: () => boolean,
): Promise<boolean> {
  const deadline = performance.now() + GRACE_PERIOD_MS;
  let pollMs = FIRST_POLL_MS;
  while (!isSkipped() && performance.now() < deadline) {
    await sleep(pollMs);
    const alive = await findOwned(proof, system);
    if (alive.length === 0) return true;
    pollMs = Math.min(pollMs * POLL_BACKOFF, MAX_POLL_MS);
  }
  return false;
}

async function forceKill(proof: OwnershipProof, system: Platform, timeoutMs: number): Promise<number[]> {
  const deadline = performance.now() + timeoutMs;
  let alive = proof.known.map(({ pid }) => pid);
  while (alive.length > 0 && performance.now() < deadline) {
    // Frozen first, so that nothing forks between the listing and the kill.
    await sendSignal(system, alive, 'freeze');
    await sendSignal(system, await findOwned(proof, system), 'kill');
    await sleep(KILL_POLL_MS);
    alive = await findOwned(proof, system);
  }
  return alive;
}

async function sendSignal(system: Platform, pids: number[], signal: SignalKind): Promise<void> {
  if (pids.length === 0) return;
  diagnostics.info({ pids, signal }, 'signal');
  await system.signal(pids, signal);
}

interface ProcessIdentity {
  pid: number;
  started: number;
}

/** The proof that a process is ours. Nothing is signalled without it. */
export interface OwnershipProof {
  /** The start of an environment entry that only our children inherit. */
  tag: string;
  /** No process of ours is older than the runner. */
  notBefore: number;
  /** Processes that were seen to be ours. `findOwned` adds to it, so that they stay ours when their parent dies. */
  known: ProcessIdentity[];
  /** Children that were started a moment ago as leaders of their own group, which stays ours after they exit. */
  leaders: ProcessIdentity[];
}

/** The pids of the living processes that `proof` shows to be ours. They become its `known` ones. */
async function findOwned(proof: OwnershipProof, system: Platform = platform): Promise<number[]> {
  noteOwned(await system.processes(), proof);
  return proof.known.map(({ pid }) => pid);
}

export function noteOwned(table: ProcessInfo[], proof: OwnershipProof): void {
  proof.known = ownedAmong(table, proof).map(({ pid, started }) => ({ pid, started }));
}

/** The processes in `table` that are tagged or known, share a group with one that is, or descend from one. */
export function ownedAmong(table: ProcessInfo[], proof: OwnershipProof): ProcessInfo[] {
  const candidates = table.filter(({ pid, started }) => pid !== process.pid && started >= proof.notBefore);
  const wasPidReused = (leader: ProcessIdentity): boolean =>
    table.some(({ pid, started }) => pid === leader.pid && started !== leader.started);
  const leaders = proof.leaders.filter((leader) => !wasPidReused(leader));

  const isKnown = (candidate: ProcessInfo): boolean =>
    proof.known.some(({ pid, started }) => pid === candidate.pid && started === candidate.started);
  const isLed = (candidate: ProcessInfo): boolean => leaders.some((leader) => isLedBy(candidate, leader));
  const isTagged = (candidate: ProcessInfo): boolean =>
    candidate.environment().some((entry) => `${entry}\0`.startsWith(proof.tag));
  const owned = new Set(candidates.filter((each) => isKnown(each) || isLed(each) || isTagged(each)));

  // The loop also visits what it adds, and so reaches every descendant.
  for (const member of owned) {
    // A group counts only if one of ours founded it. The runner's own holds the user's shell and pipeline.
    const isOurGroup = [...owned].some(({ pid }) => pid === member.group);
    for (const other of candidates) {
      const isChild = other.parent === member.pid && other.started >= member.started;
      if (isChild || (isOurGroup && other.group === member.group)) owned.add(other);
    }
  }
  return [...owned];
}

/** Windows has no groups, so there the parent stands in for the leader. */
function isLedBy(candidate: ProcessInfo, leader: ProcessIdentity): boolean {
  if (candidate.started < leader.started) return false;
  return candidate.pid === leader.pid || (candidate.group ?? candidate.parent) === leader.pid;
}
