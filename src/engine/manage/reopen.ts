import { readAndLogChecklist } from '../checklist/listing.ts';
import { UserError } from '../errors.ts';
import type { Reopening } from '../log/commands.ts';
import type { Reopened } from '../log/events.ts';
import type { TaskRecord } from '../log/state.ts';
import type { ManagePorts } from './ports.ts';
import { planUndo } from './undo.ts';
// Carries out the redos and undos that have been accepted.

/**
 * Returns, by task, why any was refused. `isForNextRun` says that this run is over for good. Each reopening can be made
 * again after a crash.
 */
export async function reopenTasks(
  ports: ManagePorts,
  signal: AbortSignal,
  isForNextRun = false,
): Promise<Map<string, string>> {
  const { log } = ports;
  const refusals = new Map<string, string>();
  for (let command = log.state.reopenings[0]; command; command = log.state.reopenings[0]) {
    try {
      await reopen(ports, command, signal);
      const { task, text: reason } = command;
      log.record({
        type: 'task.reopened',
        task,
        reason,
        wasUndone: command.type === 'undo',
        answers: answersIn(log.state.tasks.get(task)),
        isForNextRun,
      });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      log.record({ type: 'reopening.refused', command, reason: error.message });
      refusals.set(command.task, error.message);
    }
  }
  readAndLogChecklist(ports);
  return refusals;
}

function answersIn(task: TaskRecord | undefined): Reopened['answers'] {
  const own = task?.exchanges.flatMap(({ question, answer }) => (answer === null ? [] : { question, answer }));
  return [...(task?.reopened?.answers ?? []), ...(own ?? [])];
}

async function reopen(ports: ManagePorts, { type, task, text }: Reopening, signal: AbortSignal): Promise<void> {
  const { checklist } = ports;
  if (!checklist.read().byKey.has(task)) throw new UserError('That task is no longer in the checklist.');
  checklist.file.assertWritable();
  if (type === 'undo') await (await planUndo(ports, task)).apply(text, signal);
  checklist.reopen(task);
}
