import { reviewEdits } from '../checklist/edit-review.ts';
import { quote } from '../checklist/edits.ts';
import { isSignOff } from '../checklist/permissions.ts';
import { UserError } from '../errors.ts';
import { isAuditDue } from '../goal/audit.ts';
import { collectOwnSession } from '../goal/own-session.ts';
import { logComparison } from '../land/base-branch.ts';
import { baselineOfHead } from '../land/baseline.ts';
import { returnLane } from '../land/borrow-lane.ts';
import { beginUpdate, updateDue } from '../land/update.ts';
import type { Failure } from '../log/evidence.ts';
import type { HaltError } from '../log/halt.ts';
import { activeTasks, allRecords, currentAttempt, HEAD_LANE, haltToResume } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import { endOpenTrials } from '../manage/interrupted.ts';
import { workspaceOf } from '../manage/ports.ts';
import { archiveOf } from '../task/archive.ts';
import { collectWork, hasUnseenSession } from '../task/collect.ts';
import { failAttempt, haltOnTask } from '../task/failures.ts';
import { savePatch } from '../task/inspect-work.ts';
import { takeChecklistEdits } from '../task/side-lane.ts';
import { changesAmong, withoutCheckOutput } from '../task/task-changes.ts';
import { withUpdates } from '../task/update.ts';
import { pruneIgnoredCopies } from '../task/user-files.ts';
import { listSome } from '../text/format.ts';
import { evidenceOfChanges } from '../verify/changes.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { manualHalt } from './hand-over.ts';
import type { RunPorts } from './ports.ts';
import { isOnlyUpdate } from './ports.ts';
import { tasksInScope, tasksLeft } from './task-order.ts';

/** No agent has work left in this launch. It ends well unless red tests or an audit are due, or sign-offs are open. */
export async function finish(
  ports: RunPorts,
  scope: string | null,
  signal: AbortSignal,
): Promise<'end' | 'goOn' | 'audit' | 'pause'> {
  const { log } = ports;
  if (isOnlyUpdate(ports.options)) return finishUpdate(ports, signal);
  const checklist = ports.checklist.read();
  const additions = log.state.additions.length;
  const hasMoreToDo = (): boolean => log.state.reopenings.length > 0 || log.state.additions.length > additions;
  const isListDone = tasksLeft(log.state, checklist, null).length === 0;
  await assertNoRedTestIsDue(ports, isListDone, signal);
  const source = ports.base && ports.options.update === 'atEnd' ? await updateDue(ports.base) : null;
  if (hasMoreToDo()) return 'goOn';
  if (source && log.state.pauseRequested) return 'pause';
  if (source && ports.base) return beginUpdate(ports, ports.base, source, signal).then(() => 'goOn');
  if (isListDone && isAuditDue(ports)) return log.state.pauseRequested ? 'pause' : 'audit';
  const left = tasksInScope(checklist, scope);
  if (left.length > 0 && left.every((task) => isSignOff(log.state, task))) throw manualHalt(log.state, left);
  await logResult(ports);
  if (hasMoreToDo()) return 'goOn';
  if (isListDone) moveToArchive(ports);
  pruneIgnoredCopies(ports, ports.head);
  return 'end';
}

async function finishUpdate(ports: RunPorts, signal: AbortSignal): Promise<'end' | 'goOn'> {
  const { log, base, options } = ports;
  if (!base) throw new Error('a run with no worktree was to be updated');
  const holder = log.state.lanes.get(HEAD_LANE);
  if (holder)
    throw new UserError(
      `${quote(holder)} is unfinished in the run's worktree. Finish it, or undo it with "agy-runner rollback".`,
    );
  const source = await updateDue(base, typeof options.update === 'object' ? options.update : undefined);
  if (source) return beginUpdate(ports, base, source, signal).then(() => 'goOn');
  await logResult(ports);
  return 'end';
}

/** What the summary and the report say of the work as a whole. */
async function logResult(ports: Pick<RunPorts, 'log' | 'head' | 'base'>): Promise<void> {
  await logTotal(ports);
  if (ports.base) await logComparison(ports.log, ports.base);
}

/** The sum of the tasks' own figures would count a line twice that two of them changed. */
async function logTotal({ log, head }: Pick<RunPorts, 'log' | 'head'>): Promise<void> {
  const { firstBaseline, total, lanes } = log.state;
  const done = allRecords(log.state).filter(({ state }) => state === 'done');
  if (firstBaseline === null || total !== null || done.length === 0) return;
  const evidence = done.flatMap(({ attempts }) => attempts.at(-1)?.evidence ?? []);
  const paths = new Set(evidence.flatMap(({ files }) => files.map(({ path }) => path)));
  const areAllListed = evidence.every(({ files, fileCount }) => files.length === fileCount);
  const holder = lanes.get(HEAD_LANE);
  const tree = (holder?.update ?? holder)?.baseline.tree ?? (await head.snapshots.take());
  const start = await withUpdates(head.snapshots, log.state, firstBaseline.tree);
  const all = withoutCheckOutput(await head.snapshots.changes(start, tree), log.state);
  const { fileCount: files, added, removed } = evidenceOfChanges(areAllListed ? changesAmong(all, paths) : all);
  log.record({ type: 'work.totalled', files, added, removed });
}

async function assertNoRedTestIsDue(ports: RunPorts, isListDone: boolean, signal: AbortSignal): Promise<void> {
  const { log } = ports;
  const areExpectedFailuresDue = isListDone && Boolean(log.state.baseline?.expectedFailures.length);
  // What a task that was closed by hand has left behind is checked too, for the warning.
  const wasTaskReleased = Boolean(log.state.launch?.tasksReleased);
  if (!areExpectedFailuresDue && !wasTaskReleased) return;
  const { expectedFailures } = (await baselineOfHead(ports, { isForSideLane: false }, signal)).summary;
  if (!areExpectedFailuresDue || expectedFailures.length === 0) return;
  const reason = `No task is left for the agent, but tests that were written to fail first are still red: ${listSome(expectedFailures, 10)}`;
  const advice = 'Add a task that makes them pass, or mend them yourself. Then run:';
  throw haltToResume(log.state, 'TestsFailed', reason, advice);
}

function moveToArchive({ log, checklist, head }: Pick<RunPorts, 'log' | 'checklist' | 'head'>): void {
  const { archive } = log.state;
  if (!archive) return;
  if (archiveOf(log.state, archive.task) === null) {
    const moved = `A session moved the checklist to ${archive.to}`;
    log.notice('warning', `${moved}, which its task does not ask for. It is back.`);
    return;
  }
  checklist.file.moveTo(head.path, archive.to);
  log.notice('info', `The checklist is now at ${archive.to}.`);
}

/** Why the coordinator has stopped working. */
export type Ending =
  | { outcome: 'completed' | 'stopped' }
  /** The launch read settings that an agent wrote, so it must be made again. */
  | { outcome: 'relaunch' }
  /** `task` is the key of the task that was being worked on when the error arose, if that is known. */
  | { outcome: 'halted'; error: unknown; task: string | null }
  | { outcome: 'skipped'; task: string };

/**
 * Call it once every step has returned. It leaves nothing of an interrupted session or trial unaccounted for, so that later
 * edits are known to be the user's. Returns how the launch ends. It never rejects.
 */
export async function windDown(
  ports: RunPorts,
  ending: Ending,
  reportFault: (error: unknown) => void,
): Promise<Ending> {
  await endOpenTrials(ports, { wasKilled: false }).catch(reportFault);
  await collectOwnSession(ports).catch(reportFault);
  for (const task of activeTasks(ports.log.state)) await accountFor(ports, task).catch(reportFault);
  await logResult(ports).catch(reportFault);
  try {
    reviewEdits(ports);
    pruneIgnoredCopies(ports, ports.head);
  } catch (error) {
    reportFault(error);
  }
  if (ending.outcome !== 'skipped') return ending;
  const error = await giveUp(ports, ending.task).catch((fault: unknown) => fault);
  return { outcome: 'halted', error, task: ending.task };
}

async function accountFor(ports: RunPorts, task: TaskRecord): Promise<void> {
  const workspace = workspaceOf(ports.lanes, task);
  await returnLane(ports.log, workspace, task);
  if (hasUnseenSession(task)) await collectWork(ports, workspace, task);
  await takeChecklistEdits(ports.log, workspace);
  const attempt = currentAttempt(task);
  if (task.state !== 'open' || !attempt || attempt.evidence) return;
  // For `agy-runner diff`.
  await savePatch(ports, workspace.snapshots, task, await workspace.snapshots.take());
}

/** Skip to halt: the operator gives up the task's remaining attempts. */
async function giveUp(ports: RunPorts, key: string): Promise<HaltError> {
  const failure: Failure = { kind: 'OperatorHalt', message: 'the operator gave up on this task', final: true };
  const task = ports.log.state.tasks.get(key);
  const attempt = task?.state === 'open' ? currentAttempt(task) : undefined;
  if (task && attempt && !attempt.failure) {
    const { snapshots } = workspaceOf(ports.lanes, task);
    const { changes } = await savePatch(ports, snapshots, task, await snapshots.take());
    failAttempt(ports, task, failure, verdictOf(evidenceOfChanges(changes), failed('Operator', failure)).evidence);
  }
  return haltOnTask(ports, key, failure);
}
