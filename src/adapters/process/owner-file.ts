import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf, UserError } from '../../engine/errors.ts';
import { upgradeOwnerFile } from '../../engine/log/migrate/stored-files.ts';
import { platform, renamePatiently, retryWhileBusy } from './platform.ts';
import { type Platform, type ProcessInfo, ProcessListingError } from './systems/system.ts';
import { terminateOwned } from './terminate.ts';

const LEFTOVERS_KILL_TIMEOUT_MS = 30_000;
const HEARTBEAT_MS = 2000;
const MAX_SILENCE_MS = 10_000;
const HEARTBEAT_POLL_MS = 100;

const identitySchema = z.object({ pid: z.number(), started: z.number() });

const ownerSchema = identitySchema.extend({
  boot: z.string(),
  /** Where its pid has a meaning. */
  machine: z.string().optional(),
  launch: z.string(),
  runId: z.string().nullable(),
  /** What it keeps other runners from. Null is everything. */
  claims: z.array(z.string()).nullable(),
  /** For the watchdog: the checklist and the workspaces to note when the runner dies, and in which file. */
  crashNote: z.object({ checklist: z.string(), workspaces: z.array(z.unknown()), file: z.string() }).nullable(),
  /** Where its clients reach it. */
  socket: z.string().optional(),
  /** For the watchdog to remove. */
  temporaryFolders: z.array(z.string()).optional(),
  watchdog: identitySchema.nullable(),
  /** Its child processes, as in `OwnershipProof`. */
  known: z.array(identitySchema),
  leaders: z.array(identitySchema),
});

/** A runner process, and the children that must be ended if it dies. */
export type Owner = z.infer<typeof ownerSchema>;

/** The name of the environment variable that marks every process of a launch. */
export const tagName = (launch: string): string => `AGY_RUNNER_${launch.toUpperCase()}`;

/** This process as an `Owner`. Once saved, the file is kept current for the watchdog and the next launch to read. */
export class OwnerFile {
  private saved: { path: string; text: string } | null = null;

  private heartbeat: NodeJS.Timeout | undefined;

  private constructor(readonly owner: Owner) {}

  static async unsaved(): Promise<OwnerFile> {
    const self = await findSelf(platform, 'itself');
    return new OwnerFile({
      pid: process.pid,
      started: self.started,
      boot: platform.bootId(),
      machine: thisMachine(),
      launch: randomBytes(6).toString('hex'),
      runId: null,
      claims: null,
      crashNote: null,
      watchdog: null,
      known: [],
      leaders: [],
    });
  }

  /** Null unless it is saved. */
  get path(): string | null {
    return this.saved?.path ?? null;
  }

  saveIn(folder: string): void {
    const path = join(folder, `${this.owner.launch}.json`);
    this.write(path);
    this.heartbeat = setInterval(() => utimes(path, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  }

  update(changes: Partial<Owner>): void {
    Object.assign(this.owner, changes);
    try {
      if (this.saved) this.write(this.saved.path);
    } catch {
      // A full disk or a deleted folder is the event log's to report, and the tag still finds the children.
    }
  }

  remove(): void {
    clearInterval(this.heartbeat);
    if (this.saved) rmSync(this.saved.path, { force: true });
    this.saved = null;
  }

  private write(path: string): void {
    const text = JSON.stringify(this.owner);
    if (text === this.saved?.text) return;
    writeFileSync(`${path}.new`, text, { mode: 0o600 });
    renamePatiently(`${path}.new`, path);
    this.saved = { path, text };
  }
}

/** Null if the file is gone or holds no record. */
export function readOwner(path: string): Owner | null {
  try {
    return ownerSchema.parse(upgradeOwnerFile(JSON.parse(retryWhileBusy(() => readFileSync(path, 'utf8')))));
  } catch {
    return null;
  }
}

export async function isAlive({ boot, pid, started }: Pick<Owner, 'boot' | 'pid' | 'started'>): Promise<boolean> {
  if (boot !== platform.bootId()) return false;
  const [running] = await platform.processes(pid);
  return running?.started === started;
}

/** Containers may share a host name, and each has its own list of processes. */
function thisMachine(): string {
  const namespace = process.platform === 'linux' ? statSync('/proc/self/ns/pid', { throwIfNoEntry: false }) : undefined;
  return `${hostname()} ${namespace?.ino ?? ''}`;
}

/** A process on another machine or in another container cannot be looked up, so it counts while it touches its file. */
export async function isOwnerAlive(owner: Owner, path: string): Promise<boolean> {
  if (await isAlive(owner)) return true;
  if (owner.machine === undefined || owner.machine === thisMachine()) return false;
  const touchedAt = (): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const first = touchedAt();
  const deadline = Math.min(first, Date.now()) + MAX_SILENCE_MS;
  while (touchedAt() === first && Date.now() < deadline) await sleep(HEARTBEAT_POLL_MS);
  return touchedAt() > first;
}

/** Ends the processes that a dead runner left behind. */
export async function endLeftovers({ boot, launch, started, known, leaders }: Owner): Promise<void> {
  if (boot !== platform.bootId()) return;
  const proof = { tag: `${tagName(launch)}=`, notBefore: started, known, leaders };
  await terminateOwned(proof, { killTimeoutMs: LEFTOVERS_KILL_TIMEOUT_MS });
}

/** The first listing of a command. If it fails, nothing has begun, and the user is told what to mend. */
export async function findSelf(system: Platform, among: 'all' | 'itself'): Promise<ProcessInfo> {
  try {
    const table = await system.processes(among === 'all' ? undefined : process.pid);
    const self = table.find(({ pid }) => pid === process.pid);
    if (!self) throw new ProcessListingError('the runner itself is not among them');
    return self;
  } catch (error) {
    throw new UserError(`${messageOf(error)}. No run can start until ${system.lister} works for this user.`);
  }
}
