import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../engine/errors.ts';
import { type Command, NO_RUNNER_AT_THE_TIME } from '../../engine/log/commands.ts';
import type { EventOf, RunEvent } from '../../engine/log/events.ts';
import { outputFile, runFolder } from '../../engine/log/file-names.ts';
import { activeTasks, allActivities, lastSession } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { LiveOutput, Pane } from '../../live-output.ts';
import { postCommand } from './inbox.ts';
import { JournalReader } from './journal.ts';
import { liveRunIds } from './lock.ts';
import { readIfThere } from './text-file.ts';

const POLL_MS = 100;
const FOLLOW_EVERY_MS = 250;
const MAX_WAIT_MS = 30_000;

type Outcome = EventOf<'command.accepted' | 'command.rejected'>;

export const isLive = async (stateFolder: string, runId: string): Promise<boolean> =>
  (await liveRunIds(stateFolder)).has(runId);

/** Returns what the runner has logged of the command, or null if no runner has taken it or will. */
export async function sendToLiveRun(stateFolder: string, runId: string, command: Command): Promise<Outcome | null> {
  if (!(await isLive(stateFolder, runId))) return null;
  const reader = new JournalReader(runFolder(stateFolder, runId));
  reader.read();
  const { receipt, withdraw } = postCommand(runFolder(stateFolder, runId), command);
  try {
    for (const deadline = Date.now() + MAX_WAIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      // The lock is asked first, so that a command which a runner took in its last moment is not made twice.
      const wasLive = await isLive(stateFolder, runId);
      const outcome = findOutcome(reader, receipt);
      const wasStarting = outcome?.type === 'command.rejected' && outcome.reason === NO_RUNNER_AT_THE_TIME;
      if (wasStarting) return await sendToLiveRun(stateFolder, runId, command);
      if (outcome || !wasLive) return outcome ?? null;
    }
  } finally {
    withdraw();
  }
  throw new UserError(`The runner of run ${runId} does not answer, so look whether it is suspended.`);
}

export async function untilRunnerHasGone(stateFolder: string, runId: string): Promise<void> {
  while (await isLive(stateFolder, runId)) await sleep(POLL_MS);
}

const findOutcome = (reader: JournalReader, receipt: string): Outcome | undefined =>
  reader.read().find((event): event is Outcome => 'receipt' in event && event.receipt === receipt);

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
    const follower = new RunFollower(stateFolder, runId, new JournalReader(runFolder(stateFolder, runId)));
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
      await sleep(FOLLOW_EVERY_MS);
      await this.poll();
    }
  }

  private async poll(): Promise<void> {
    // The lock is asked first: a run that ends in between is then seen as ended, never as dead.
    const alive = await isLive(this.stateFolder, this.runId);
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
