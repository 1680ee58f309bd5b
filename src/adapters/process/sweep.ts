import { setTimeout as sleep } from 'node:timers/promises';
import { type Platform, type ProcessInfo, platform } from './platform.ts';

export interface Identity {
  pid: number;
  started: number;
}

/** The proof that a process is ours. Nothing is signalled without it. */
export interface OwnershipProof {
  /** The start of an environment entry that only our children inherit. */
  tag: string;
  /** No process of ours is older than the runner. */
  notBefore: number;
  /** Processes that were seen to be ours. A scan adds to it, so that they stay ours when their parent dies. */
  known: Identity[];
  /** Children that were started a moment ago as leaders of their own group, which stays ours after they exit. */
  leaders: Identity[];
}

const GRACE_MS = 2000;

/** The processes in `table` that are tagged or known, share a group with one that is, or descend from one. */
export function ownedAmong(table: ProcessInfo[], claim: OwnershipProof): ProcessInfo[] {
  const self = table.find(({ pid }) => pid === process.pid);
  const candidates = table.filter((each) => each !== self && each.started >= claim.notBefore);
  const leaders = claim.leaders.filter(
    (leader) => !table.some(({ pid, started }) => pid === leader.pid && started !== leader.started),
  );
  const owned = new Set(
    candidates.filter(
      (each) =>
        claim.known.some(({ pid, started }) => pid === each.pid && started === each.started) ||
        leaders.some(
          ({ pid, started }) => (each.pid === pid || (each.group ?? each.parent) === pid) && each.started >= started,
        ) ||
        each.environment().some((entry) => `${entry}\0`.startsWith(claim.tag)),
    ),
  );
  for (const one of owned) {
    // A group counts only if one of ours founded it. The runner's own holds the user's shell and pipeline.
    const founded = [...owned].some(({ pid }) => pid === one.group);
    for (const other of candidates) {
      if ((other.parent === one.pid && other.started >= one.started) || (founded && other.group === one.group))
        owned.add(other);
    }
  }
  return [...owned];
}

export async function scan(claim: OwnershipProof, system: Platform = platform): Promise<number[]> {
  claim.known = ownedAmong(await system.processes(), claim).map(({ pid, started }) => ({ pid, started }));
  return claim.known.map(({ pid }) => pid);
}

/** Ends every process of the claim: a polite signal, then a kill. Returns the pids that would not die in time. */
export async function sweep(
  claim: OwnershipProof,
  timeoutMs: number,
  inHurry: () => boolean = () => false,
  system: Platform = platform,
): Promise<number[]> {
  let alive = await scan(claim, system);
  if (alive.length === 0) return [];
  const started = performance.now();
  await system.signal(alive, 'terminate');
  for (
    let pauseMs = 4;
    alive.length > 0 && !inHurry() && performance.now() - started < GRACE_MS;
    pauseMs = Math.min(pauseMs * 1.5, 100)
  ) {
    await sleep(pauseMs);
    alive = await scan(claim, system);
  }
  const killing = performance.now();
  while (alive.length > 0 && performance.now() - killing < timeoutMs) {
    // Frozen first, so that nothing forks between the scan and the kill.
    await system.signal(alive, 'freeze');
    await system.signal(await scan(claim, system), 'kill');
    await sleep(10);
    alive = await scan(claim, system);
  }
  return alive;
}
