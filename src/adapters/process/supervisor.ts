import { type ChildProcess, spawn } from 'node:child_process';
import { HaltError } from '../../engine/log/halt.ts';
import { asset } from './assets.ts';
import { diagnostics } from './diagnostics.ts';
import { type OwnerFile, tagName } from './owner-file.ts';
import { platform } from './platform.ts';
import { noteOwned, type OwnershipProof, ownedAmong, terminateOwned } from './terminate.ts';

/** One child and all that it starts. */
export interface ProcessTree {
  /** To be added to the child's environment. */
  tag: Record<string, string>;
  /** Takes charge of a child that was started as the leader of a new group. */
  adopt(pid: number | undefined): void;
  /** For what must wait until they are all dead. */
  afterEnd(action: () => void): void;
  /** Resolves when every process of the tree is dead, and rejects if that cannot be shown. */
  end(): Promise<void>;
}

/** The tag's value for what the runner starts outside any tree, which is git and its hooks. */
const RUNNER_TAG_VALUE = 'runner';
/** How often to note the descendants of the running children. */
const TRACK_EVERY_MS = 2000;

/** Owns the processes of one launch, and records them for the watchdog and the next start in case it is killed. */
export class Supervisor {
  /** One for each tree that has not ended. */
  private readonly proofs = new Set<OwnershipProof>();
  private readonly usersOwn = new WeakSet<OwnershipProof>();
  private readonly tagName: string;
  private watchdog: ChildProcess | null = null;
  /** Those whose end has not begun. One listing serves them all, however many lanes there are. */
  private readonly tracked = new Set<OwnershipProof>();
  private tracker: NodeJS.Timeout | undefined;
  private isTracking = false;
  private treeCount = 0;
  private skipsGracePeriod = false;

  constructor(
    private readonly record: OwnerFile,
    private readonly killTimeoutMs: number,
  ) {
    this.tagName = tagName(record.owner.launch);
  }

  /** The watchdog acts only if this process dies without calling `close`. */
  async startWatchdog(): Promise<void> {
    const { path, owner } = this.record;
    if (path === null) throw new Error('The watchdog needs a launch record that is saved.');
    const [file = '', ...args] = platform.sentinel([
      process.execPath,
      asset('watchdog.js'),
      path,
      JSON.stringify(owner),
    ]);
    this.watchdog = spawn(file, args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true });
    this.watchdog.on('error', () => {}).stdin?.on('error', () => {});
    this.watchdog.unref();
    // From here on git and its hooks carry the tag too, so that no commit goes on behind the next launch's back.
    process.env[this.tagName] = RUNNER_TAG_VALUE;
    const [running] = this.watchdog.pid === undefined ? [] : await platform.processes(this.watchdog.pid);
    if (running) this.record.update({ watchdog: { pid: running.pid, started: running.started } });
  }

  /** Null until it has been started. */
  get watchdogPid(): number | null {
    return this.watchdog?.pid ?? null;
  }

  /** From now on, processes are killed without a wait for them to exit. */
  skipGracePeriod(): void {
    this.skipsGracePeriod = true;
  }

  /** Whether a process belongs to a session, a check or a git hook, whose code an agent may have written. */
  async owns(pid: number): Promise<boolean> {
    const table = await platform.processes();
    const proofs = [...this.proofs, this.proofFor(RUNNER_TAG_VALUE)].filter((proof) => !this.usersOwn.has(proof));
    return proofs.some((proof) => ownedAmong(table, proof).some((owned) => owned.pid === pid));
  }

  /** Has the watchdog remove this folder if the runner is killed, until the result is called. */
  removeIfKilled(folder: string): () => void {
    const listed = (): string[] => this.record.owner.temporaryFolders ?? [];
    this.record.update({ temporaryFolders: [...listed(), folder] });
    return () => this.record.update({ temporaryFolders: listed().filter((other) => other !== folder) });
  }

  /** `isUsersOwn`: it is a command that the user wrote to act for them, and may speak as they do. */
  newProcessTree({ isUsersOwn = false } = {}): ProcessTree {
    const tagValue = String(++this.treeCount);
    const proof = this.proofFor(tagValue);
    let adopted: Promise<void> = Promise.resolve();
    const afterwards: (() => void)[] = [];
    let ending: Promise<void> | undefined;
    if (this.tracked.size === 0) this.tracker = setInterval(() => void this.track(), TRACK_EVERY_MS).unref();
    this.tracked.add(proof);
    const end = async (): Promise<void> => {
      this.tracked.delete(proof);
      if (this.tracked.size === 0) clearInterval(this.tracker);
      await adopted.finally(() => this.endTree(proof));
      for (const action of afterwards) action();
    };
    this.proofs.add(proof);
    if (isUsersOwn) this.usersOwn.add(proof);
    return {
      tag: { [this.tagName]: tagValue },
      adopt: (pid) => {
        if (pid === undefined) return;
        adopted = this.addLeader(proof, pid);
        // A failure is reported when the tree is ended.
        adopted.catch(() => {});
      },
      afterEnd: (action) => afterwards.push(action),
      end: () => {
        ending ??= end();
        return ending;
      },
    };
  }

  /** Ends what git has left running, such as a hook that was cut short. Otherwise its housekeeping is left to finish. */
  async endHooks(): Promise<void> {
    await this.terminate(this.proofFor(RUNNER_TAG_VALUE));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.proofs].map((proof) => this.endTree(proof)));
    delete process.env[this.tagName];
    this.watchdog?.stdin?.end('done\n');
  }

  private proofFor(tagValue: string): OwnershipProof {
    return { tag: `${this.tagName}=${tagValue}\0`, notBefore: this.record.owner.started, known: [], leaders: [] };
  }

  private async addLeader(proof: OwnershipProof, pid: number): Promise<void> {
    const [child] = await platform.processes(pid);
    proof.leaders.push({ pid, started: child?.started ?? proof.notBefore });
    this.updateRecord();
  }

  /** Notes the trees' members now, so that they are still known when their parents have died. */
  private async track(): Promise<void> {
    // Slow listings must not queue up in front of one that decides something.
    if (this.isTracking) return;
    this.isTracking = true;
    try {
      const proofs = [...this.tracked];
      const table = await platform.processes();
      for (const proof of proofs) noteOwned(table, proof);
      this.updateRecord();
    } catch (error) {
      // Nothing is decided here. The listing that ends the tree must succeed.
      diagnostics.warn({ err: error }, 'processes not tracked');
    } finally {
      this.isTracking = false;
    }
  }

  private terminate(proof: OwnershipProof): Promise<number[]> {
    return terminateOwned(proof, { killTimeoutMs: this.killTimeoutMs, skipsGracePeriod: () => this.skipsGracePeriod });
  }

  private async endTree(proof: OwnershipProof): Promise<void> {
    const survivors = await this.terminate(proof);
    if (survivors.length > 0) {
      throw new HaltError({
        kind: 'Exception',
        reason: `These processes did not die within timeout.sessionTeardownSeconds: ${survivors.join(', ')}.`,
        nextAction: 'End them, then run the command again.',
        toType: [],
      });
    }
    this.proofs.delete(proof);
  }

  private updateRecord(): void {
    const proofs = [...this.proofs];
    this.record.update({
      known: proofs.flatMap(({ known }) => known),
      leaders: proofs.flatMap(({ leaders }) => leaders),
    });
  }
}
