import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Live } from '../../engine/ports.ts';
import type { RunEvent } from '../../engine/run/events.ts';
import { outputFile } from '../../engine/run/file-names.ts';
import { lastSession, type RunState } from '../../engine/run/state.ts';
import type { JournalReader } from './journal.ts';
import { liveRunId } from './lock.ts';
import { readRun, runFolder } from './runs.ts';
import { readIfThere } from './text-file.ts';

const POLL_MS = 250;

/** Follows a run that another process may be writing. It only reads. */
export class RunFollower {
  alive = false;
  live: Live | null = null;
  private readonly listeners = new Set<(event: RunEvent) => void>();

  private constructor(
    private readonly stateFolder: string,
    private readonly runId: string,
    private readonly reader: JournalReader,
  ) {}

  static async open(stateFolder: string, runId: string): Promise<RunFollower> {
    const follower = new RunFollower(stateFolder, runId, readRun(stateFolder, runId));
    await follower.poll();
    return follower;
  }

  get state(): RunState {
    return this.reader.state;
  }

  subscribe(listener: (event: RunEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async follow(isDone: () => boolean): Promise<void> {
    while (!isDone()) await sleep(POLL_MS).then(() => this.poll());
  }

  private async poll(): Promise<void> {
    // The lock is asked first: a run that ends in between is then seen as ended, never as dead.
    const alive = (await liveRunId(this.stateFolder)) === this.runId;
    for (const event of this.reader.read()) for (const listener of this.listeners) listener(event);
    this.alive = alive;
    const { check, current } = this.state;
    const session = current && lastSession(current);
    const file = check?.running ? check.file : session && !session.end ? outputFile(session) : null;
    this.live = alive && file ? this.liveOutput(file) : null;
  }

  private liveOutput(file: string): Live | null {
    const path = join(runFolder(this.stateFolder, this.runId), file);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return null;
    if (this.live?.file === file && this.live.lastOutputAt === stats.mtimeMs) return this.live;
    const lines = (readIfThere(path) ?? '').trimEnd().split('\n');
    return {
      file,
      bytes: stats.size,
      lastOutputAt: stats.mtimeMs,
      pane: { length: lines.length, line: (index) => lines[index] ?? '' },
    };
  }
}
