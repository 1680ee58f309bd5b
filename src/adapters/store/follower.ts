import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RunEvent } from '../../engine/log/events.ts';
import { outputFile } from '../../engine/log/file-names.ts';
import { activeTasks, allActivities, lastSession } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { LiveOutput, Pane } from '../../live-output.ts';
import type { JournalReader } from './journal-reader.ts';
import { liveRunIds } from './lock.ts';
import { readRun, runFolder } from './runs.ts';
import { readIfThere } from './text-file.ts';

const POLL_MS = 250;

/** Follows a run that another process may be writing. It only reads. */
export class RunFollower {
  alive = false;
  liveOutputs: readonly LiveOutput[] = [];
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
    while (!isDone()) {
      await sleep(POLL_MS);
      await this.poll();
    }
  }

  private async poll(): Promise<void> {
    // The lock is asked first: a run that ends in between is then seen as ended, never as dead.
    const alive = (await liveRunIds(this.stateFolder)).has(this.runId);
    this.reader.read((event) => {
      for (const listener of this.listeners) listener(event);
    });
    this.alive = alive;
    this.liveOutputs = alive ? filesBeingWritten(this.state).flatMap((file) => this.outputOf(file) ?? []) : [];
  }

  private outputOf(file: string): LiveOutput | null {
    const path = join(runFolder(this.stateFolder, this.runId), file);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return null;
    const known = this.liveOutputs.find((output) => output.file === file);
    if (known?.lastOutputAt === stats.mtimeMs) return known;
    const lines = (readIfThere(path) ?? '').trimEnd().split('\n');
    const pane: Pane = { length: lines.length, line: (index) => lines[index] ?? '' };
    return { file, pane, bytes: stats.size, lastOutputAt: stats.mtimeMs };
  }
}

function filesBeingWritten(state: RunState): string[] {
  const ofChecks = allActivities(state).flatMap(({ check }) => (check?.running ? check.file : []));
  const sessions = activeTasks(state).flatMap((task) => lastSession(task) ?? []);
  return [...ofChecks, ...sessions.filter(({ end }) => end === null).map(outputFile)];
}
