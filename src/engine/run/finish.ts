import { remainingTasks } from '../checklist/select.ts';
import { baselineOfHead } from '../integrate/baseline.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { listSome } from '../text/format.ts';
import type { RunServices } from './options.ts';

/** The checklist may end only when no test that was left failing on purpose still fails. */
export async function finish(services: RunServices, headTree: string | null, signal: AbortSignal): Promise<void> {
  const { log, checklist, resumeCommand } = services;
  const isListDone = remainingTasks(checklist.read(), null).length === 0;
  const areFailuresDue = isListDone && Boolean(log.state.baseline?.expectedFailures.length);
  // What a task that was closed by hand has left behind is checked too, for the warning.
  const wasTaskReleased = Boolean(log.state.launch?.tasksReleased);
  if (!areFailuresDue && !wasTaskReleased) return;
  const { expectedFailures } = (await baselineOfHead(services, headTree, signal)).summary;
  if (!areFailuresDue || expectedFailures.length === 0) return;
  const reason = `Every task is ticked, but tests that were written to fail first are still red: ${listSome(expectedFailures, 10)}`;
  const advice = 'Add a task that makes them pass, or mend them yourself. Then run:';
  throw new HaltError(haltWithCommand('TestsFailed', reason, advice, resumeCommand));
}
