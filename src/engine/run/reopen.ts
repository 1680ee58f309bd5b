// Carries out the redos and undos that have been accepted.

import { readAndLogChecklist } from '../checklist/listing.ts';
import { UserError } from '../errors.ts';
import type { Reopening } from '../log/commands.ts';
import type { Reopened } from '../log/events.ts';
import type { TaskRecord } from '../log/state.ts';
import type { RunServices } from './options.ts';
import { planUndo } from './undo.ts';

/**
 * Returns, by task, why any was refused. `isForNextRun` says that this run is over for good. Each reopening can be made
 * again after a crash.
 */
export async function reopenTasks(
  services: RunServices,
  signal: AbortSignal,
  isForNextRun = false,
): Promise<Map<string, string>> {
  const { log } = services;
  const refusals = new Map<string, string>();
  for (let command = log.state.reopenings[0]; command; command = log.state.reopenings[0]) {
    try {
      await reopen(services, command, signal);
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
  readAndLogChecklist(services);
  return refusals;
}

function answersIn(task: TaskRecord | undefined): Reopened['answers'] {
  const own = task?.exchanges.flatMap(({ question, answer }) => (answer === null ? [] : { question, answer }));
  return [...(task?.reopened?.answers ?? []), ...(own ?? [])];
}

async function reopen(services: RunServices, { type, task, text }: Reopening, signal: AbortSignal): Promise<void> {
  const { checklist } = services;
  if (!checklist.read().byKey.has(task)) throw new UserError('That task is no longer in the checklist.');
  checklist.file.assertWritable();
  if (type === 'undo') await (await planUndo(services, task)).apply(text, signal);
  checklist.reopen(task);
}
