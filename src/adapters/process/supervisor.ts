import { type ChildProcess, spawn } from 'node:child_process';
import { HaltError } from '../../engine/log/halt.ts';
import { asset } from '../assets.ts';
import { type Lock, tagName } from '../store/lock.ts';
import { platform } from './platform.ts';
import { type OwnershipProof, scan, sweep } from './sweep.ts';

/** One child and all that it starts. */
export interface ProcessTree {
  /** To be added to the child's environment. */
  tag: Record<string, string>;
  /** Takes charge of a child that was started as the leader of a new group. */
  adopt(pid: number | undefined): void;
  /** Resolves when all of the family is dead. */
  end(): Promise<void>;
}

/** Owns the processes of one launch, and leaves word for the watchdog and the next start in case it is killed. */
export class Supervisor {
  private readonly claims = new Set<OwnershipProof>();
  private readonly tagName: string;
  private watchdog: ChildProcess | null = null;
  private families = 0;
  private inHurry = false;

  constructor(
    private readonly lock: Lock,
    private readonly teardownMs: number,
  ) {
    this.tagName = tagName(lock.owner.launch);
  }

  /** Starts the watchdog, which acts only if this process dies without calling `close`. */
  watch(): void {
    const [file = '', ...args] = platform.sentinel([
      process.execPath,
      asset('watchdog.js'),
      this.lock.path,
      JSON.stringify(this.lock.owner),
    ]);
    this.watchdog = spawn(file, args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true });
    this.watchdog.on('error', () => {}).stdin?.on('error', () => {});
    this.watchdog.unref();
    // From here on git and its hooks carry the tag too, so that no commit goes on behind the next launch's back.
    process.env[this.tagName] = 'runner';
  }

  hurry(): void {
    this.inHurry = true;
  }

  family(): ProcessTree {
    const value = String(++this.families);
    const claim: OwnershipProof = {
      tag: `${this.tagName}=${value}\0`,
      notBefore: this.lock.owner.started,
      known: [],
      leaders: [],
    };
    let adopted: Promise<void> = Promise.resolve();
    let ending: Promise<void> | undefined;
    const tracker = setInterval(() => void scan(claim).then(() => this.publish()), platform.trackEveryMs).unref();
    this.claims.add(claim);
    return {
      tag: { [this.tagName]: value },
      adopt: (pid) => {
        if (pid === undefined) return;
        adopted = platform.processes(pid).then(([child]) => {
          claim.leaders.push({ pid, started: child?.started ?? claim.notBefore });
          this.publish();
        });
      },
      end: () => {
        clearInterval(tracker);
        ending ??= adopted.then(() => this.end(claim));
        return ending;
      },
    };
  }

  /** Ends what git has left running, such as a hook that was cut short. Otherwise its housekeeping is left to finish. */
  async endHooks(): Promise<void> {
    const claim = { tag: `${this.tagName}=runner\0`, notBefore: this.lock.owner.started, known: [], leaders: [] };
    await sweep(claim, this.teardownMs, () => this.inHurry);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.claims].map((claim) => this.end(claim)));
    delete process.env[this.tagName];
    this.watchdog?.stdin?.end('done\n');
  }

  private async end(claim: OwnershipProof): Promise<void> {
    const survivors = await sweep(claim, this.teardownMs, () => this.inHurry);
    if (survivors.length > 0) {
      throw new HaltError({
        kind: 'Exception',
        reason: `These processes did not die within timeout.sessionTeardownSeconds: ${survivors.join(', ')}.`,
        nextAction: 'End them, then run the command again.',
        toType: [],
      });
    }
    this.claims.delete(claim);
  }

  private publish(): void {
    const claims = [...this.claims];
    this.lock.note({ known: claims.flatMap(({ known }) => known), leaders: claims.flatMap(({ leaders }) => leaders) });
  }
}
