import { platform } from './platform.ts';
import type { Platform, ProcessInfo } from './systems/system.ts';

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
export async function findOwned(proof: OwnershipProof, system: Platform = platform): Promise<number[]> {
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
