import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../engine/errors.ts';
import { platform } from '../process/platform.ts';
import { type Identity, type OwnershipProof, sweep } from '../process/sweep.ts';

export interface Owner extends Identity, Pick<OwnershipProof, 'known' | 'leaders'> {
  boot: string;
  launch: string;
  runId: string | null;
  /** For the watchdog: the checklist to copy when the runner dies, and where to. */
  crashNote: { checklist: string; file: string } | null;
}

export const newLaunchId = (): string => randomBytes(6).toString('hex');

export const tagName = (launch: string): string => `AGY_RUNNER_${launch.toUpperCase()}`;

/**
 * One run per workspace. Each contender writes a file of its own and then looks for others, so taking over from a
 * dead owner has no race. An owner is a pid and a start time, never a heartbeat: a suspended runner keeps its lock.
 */
export class Lock {
  private written = '';

  private constructor(
    readonly path: string,
    readonly owner: Owner,
  ) {}

  /** A lock that excludes nobody, for a command that only reads but must still own its children. */
  static async unshared(folder: string, launch: string): Promise<Lock> {
    const [self] = await platform.processes(process.pid);
    const identity = { pid: process.pid, started: self?.started ?? 0, boot: platform.bootId() };
    return new Lock(join(folder, `${launch}.json`), {
      ...identity,
      launch,
      runId: null,
      crashNote: null,
      known: [],
      leaders: [],
    });
  }

  static async acquire(stateFolder: string, launch: string): Promise<Lock> {
    const folder = join(stateFolder, 'locks');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lock = await Lock.unshared(folder, launch);
    for (let tries = 1; ; tries++) {
      lock.write();
      const others = (await owners(stateFolder)).filter(({ path }) => path !== lock.path);
      const rival = others.find(({ alive }) => alive)?.owner;
      if (!rival) {
        for (const { owner, path } of others) {
          // The groups of a launch that died long ago may have been given to others since.
          await endLeftovers({ ...owner, known: [...owner.known, ...owner.leaders], leaders: [] });
          rmSync(path, { force: true });
        }
        return lock;
      }
      lock.release();
      if (rival.runId !== null || tries === 5) {
        throw new UserError(
          `Another agy-runner (pid ${rival.pid}${rival.runId ? `, run ${rival.runId}` : ''}) holds the lock on this workspace. ` +
            'Watch it with "agy-runner attach", or stop it first.',
        );
      }
      // Two that start together both step back, for different times.
      await sleep(20 + Math.random() * 100);
    }
  }

  note(facts: Partial<Owner>): void {
    Object.assign(this.owner, facts);
    try {
      if (this.written !== '') this.write();
    } catch {
      // A full disk or a deleted folder is the event log's to report, and the tag still finds the children.
    }
  }

  release(): void {
    rmSync(this.path, { force: true });
    this.written = '';
  }

  private write(): void {
    const text = JSON.stringify(this.owner);
    if (text === this.written) return;
    writeFileSync(`${this.path}.new`, text, { mode: 0o600 });
    renameSync(`${this.path}.new`, this.path);
    this.written = text;
  }
}

export function readOwner(path: string): Owner | null {
  try {
    return JSON.parse(readFileSync(path, 'utf8')) as Owner;
  } catch {
    return null;
  }
}

async function owners(stateFolder: string): Promise<{ path: string; owner: Owner; alive: boolean }[]> {
  const folder = join(stateFolder, 'locks');
  const found = [];
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const path = join(folder, name);
    const owner = name.endsWith('.json') ? readOwner(path) : null;
    if (!owner) continue;
    const [holder] = owner.boot === platform.bootId() ? await platform.processes(owner.pid) : [];
    found.push({ path, owner, alive: holder?.started === owner.started });
  }
  return found;
}

/** The id of the run that a living runner is working on, if any. */
export const liveRunId = async (stateFolder: string): Promise<string | null> =>
  (await owners(stateFolder)).find(({ alive }) => alive)?.owner.runId ?? null;

export async function endLeftovers({ boot, launch, started, known, leaders }: Owner): Promise<void> {
  if (boot === platform.bootId())
    await sweep({ tag: `${tagName(launch)}=`, notBefore: started, known, leaders }, 30_000);
}
