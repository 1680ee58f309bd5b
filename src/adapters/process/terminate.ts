import { setTimeout as sleep } from 'node:timers/promises';
import { diagnostics } from './diagnostics.ts';
import { findOwned, type OwnershipProof } from './ownership.ts';
import { platform } from './platform.ts';
import type { Platform, SignalKind } from './systems/system.ts';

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
