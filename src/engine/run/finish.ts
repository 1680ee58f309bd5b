import { isSignOff } from '../checklist/manual.ts';
import { isAuditDue } from '../goal/audit.ts';
import { baselineOfHead } from '../land/baseline.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { archiveOf } from '../task/archive.ts';
import { listSome } from '../text/format.ts';
import { manualHalt } from './hand-over.ts';
import type { RunServices } from './options.ts';
import type { Schedule } from './schedule.ts';
import { tasksInScope, tasksLeft } from './task-order.ts';

/** No agent has work left in this launch. It ends well unless red tests or an audit are due, or sign-offs are open. */
export async function finish(
  services: RunServices,
  { headTree, scope }: Schedule,
  signal: AbortSignal,
): Promise<'end' | 'reopen' | 'audit' | 'pause'> {
  const { log, resumeCommand } = services;
  const checklist = services.checklist.read();
  const isListDone = tasksLeft(log.state, checklist, null).length === 0;
  await assertNoRedTestIsDue(services, isListDone, headTree, signal);
  if (log.state.reopenings.length > 0) return 'reopen';
  if (isListDone && isAuditDue(services)) return log.state.pauseRequested ? 'pause' : 'audit';
  const left = tasksInScope(checklist, scope);
  if (left.length > 0 && left.every((task) => isSignOff(log.state, task))) throw manualHalt(left, resumeCommand);
  if (isListDone) moveToArchive(services);
  return 'end';
}

async function assertNoRedTestIsDue(
  services: RunServices,
  isListDone: boolean,
  headTree: string | null,
  signal: AbortSignal,
): Promise<void> {
  const { log, resumeCommand } = services;
  const areFailuresDue = isListDone && Boolean(log.state.baseline?.expectedFailures.length);
  // What a task that was closed by hand has left behind is checked too, for the warning.
  const wasTaskReleased = Boolean(log.state.launch?.tasksReleased);
  if (!areFailuresDue && !wasTaskReleased) return;
  const { expectedFailures } = (await baselineOfHead(services, headTree, signal)).summary;
  if (!areFailuresDue || expectedFailures.length === 0) return;
  const reason = `No task is left for the agent, but tests that were written to fail first are still red: ${listSome(expectedFailures, 10)}`;
  const advice = 'Add a task that makes them pass, or mend them yourself. Then run:';
  throw new HaltError(haltWithCommand('TestsFailed', reason, advice, resumeCommand));
}

function moveToArchive({ log, checklist, head }: RunServices): void {
  const { archive } = log.state;
  if (!archive) return;
  if (archiveOf(log.state, archive.task) === null) {
    log.notice(
      'warning',
      `A session moved the checklist to ${archive.to}, which its task does not ask for. It is back.`,
    );
    return;
  }
  checklist.file.moveTo(head.path, archive.to);
  log.notice('info', `The checklist is now at ${archive.to}.`);
}
