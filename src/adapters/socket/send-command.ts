import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../engine/errors.ts';
import type { Command, CommandOutcome } from '../../engine/log/commands.ts';
import { NO_RUNNER_AT_THE_TIME } from '../../engine/log/commands.ts';
import { runFolder } from '../../engine/log/file-names.ts';
import { postCommand } from '../store/inbox.ts';
import { JournalReader } from '../store/journal.ts';
import { ownerOfRun } from '../store/lock.ts';
import { Connection } from './connection.ts';

const POLL_MS = 100;
const MAX_WAIT_MS = 30_000;

/** Returns what the runner has made of the command, or null if no runner has taken it or will. */
export async function sendToLiveRun(
  stateFolder: string,
  runId: string,
  command: Command,
): Promise<CommandOutcome | null> {
  const owner = await ownerOfRun(stateFolder, runId);
  if (!owner) return null;
  const folder = runFolder(stateFolder, runId);
  const reader = new JournalReader(folder);
  reader.read();
  const receipt = randomUUID();
  const deadline = Date.now() + MAX_WAIT_MS;
  const connection = owner.socket ? new Connection(owner.socket, 'command') : null;
  const timer = setTimeout(() => connection?.close(), MAX_WAIT_MS);
  const isOpen = await connection?.opened;
  const answered = isOpen ? await connection?.send(command, receipt) : null;
  clearTimeout(timer);
  connection?.close();
  if (answered) return answered;

  // A runner on another machine, or of another version, can be reached only through the run's folder.
  const withdraw = isOpen || Date.now() >= deadline ? null : postCommand(folder, command, receipt);
  try {
    for (; Date.now() < deadline; await sleep(POLL_MS)) {
      // The lock is asked first, so that a command which a runner took in its last moment is not made twice.
      const ownerNow = await ownerOfRun(stateFolder, runId);
      const outcome = findOutcome(reader, receipt);
      if (outcome && outcome.refusal !== NO_RUNNER_AT_THE_TIME) return outcome;
      if (outcome || ownerNow?.launch !== owner.launch) break;
    }
  } finally {
    withdraw?.();
  }
  if (Date.now() < deadline) return sendToLiveRun(stateFolder, runId, command);
  throw new UserError(`The runner of run ${runId} does not answer, so look whether it is suspended.`);
}

function findOutcome(reader: JournalReader, receipt: string): CommandOutcome | undefined {
  const event = reader.read().find((each) => 'receipt' in each && each.receipt === receipt);
  return event && { refusal: event.type === 'command.rejected' ? event.reason : null };
}
