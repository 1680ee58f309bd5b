import { isSignOff } from '../checklist/manual.ts';
import { isAuditDue } from '../goal/audit.ts';
import { baselineOfHead } from '../land/baseline.ts';
import { haltToResume } from '../log/queries.ts';
import { archiveOf } from '../task/archive.ts';
import { listSome } from '../text/format.ts';
import { manualHalt } from './hand-over.ts';
import type { RunPorts } from './ports.ts';
import { tasksInScope, tasksLeft } from './task-order.ts';

/** No agent has work left in this launch. It ends well unless red tests or an audit are due, or sign-offs are open. */
export async function finish(
  ports: RunPorts,
  scope: string | null,
  signal: AbortSignal,
): Promise<'end' | 'reopen' | 'audit' | 'pause'> {
  const { log } = ports;
  const checklist = ports.checklist.read();
  const isListDone = tasksLeft(log.state, checklist, null).length === 0;
  await assertNoRedTestIsDue(ports, isListDone, signal);
  if (log.state.reopenings.length > 0) return 'reopen';
  if (isListDone && isAuditDue(ports)) return log.state.pauseRequested ? 'pause' : 'audit';
  const left = tasksInScope(checklist, scope);
  if (left.length > 0 && left.every((task) => isSignOff(log.state, task))) throw manualHalt(log.state, left);
  if (isListDone) moveToArchive(ports);
  return 'end';
}

async function assertNoRedTestIsDue(ports: RunPorts, isListDone: boolean, signal: AbortSignal): Promise<void> {
  const { log } = ports;
  const areFailuresDue = isListDone && Boolean(log.state.baseline?.expectedFailures.length);
  // What a task that was closed by hand has left behind is checked too, for the warning.
  const wasTaskReleased = Boolean(log.state.launch?.tasksReleased);
  if (!areFailuresDue && !wasTaskReleased) return;
  const { expectedFailures } = (await baselineOfHead(ports, { isForSideLane: false }, signal)).summary;
  if (!areFailuresDue || expectedFailures.length === 0) return;
  const reason = `No task is left for the agent, but tests that were written to fail first are still red: ${listSome(expectedFailures, 10)}`;
  const advice = 'Add a task that makes them pass, or mend them yourself. Then run:';
  throw haltToResume(log.state, 'TestsFailed', reason, advice);
}

function moveToArchive({ log, checklist, head }: Pick<RunPorts, 'log' | 'checklist' | 'head'>): void {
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
