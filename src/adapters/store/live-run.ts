// Talks to a run that another process is working on.

import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../engine/errors.ts';
import { type Command, NO_RUNNER_AT_THE_TIME } from '../../engine/log/commands.ts';
import type { EventOf } from '../../engine/log/events.ts';
import { postCommand } from './inbox.ts';
import type { JournalReader } from './journal-reader.ts';
import { liveRunIds } from './lock.ts';
import { readRun, runFolder } from './runs.ts';

const POLL_MS = 100;
const MAX_WAIT_MS = 30_000;

type Outcome = EventOf<'command.accepted' | 'command.rejected'>;

export const isLive = async (stateFolder: string, runId: string): Promise<boolean> =>
  (await liveRunIds(stateFolder)).has(runId);

/** Returns what the runner has logged of the command, or null if no runner has taken it or will. */
export async function sendToLiveRun(stateFolder: string, runId: string, command: Command): Promise<Outcome | null> {
  if (!(await isLive(stateFolder, runId))) return null;
  const reader = readRun(stateFolder, runId);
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
