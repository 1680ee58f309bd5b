import { attemptUnderWay } from '../log/queries.ts';
import { passingTrial } from '../log/stage.ts';
import type { Passed, TaskRecord } from '../log/state.ts';
import type { ProofSubject } from '../verify/proof/prove.ts';
import { changedSource } from '../verify/proof/source.ts';
import { findTestEdits } from '../verify/tampering/test-edits.ts';
import { loadBaseline } from './baseline-files.ts';
import type { Snapshots, TaskPorts } from './ports.ts';
import { changesOfTask, readersOf, withoutCheckOutput } from './task-changes.ts';

/** The work that has just passed the task's trial, as the proof and the review look at it. */
export async function readPassedWork(
  ports: Pick<TaskPorts, 'log' | 'files' | 'rules' | 'syntax'>,
  snapshots: Snapshots,
  task: TaskRecord,
): Promise<ProofSubject & { passed: Passed }> {
  const attempt = attemptUnderWay(task);
  const passed = attempt.submission && passingTrial(attempt, attempt.submission, task.baseline.tree);
  if (!passed) throw new Error('the task has no work that has passed');
  const base = loadBaseline(ports, task.baseline);
  const next = loadBaseline(ports, passed.baseline);
  const changes = withoutCheckOutput(await changesOfTask(ports, snapshots, task, passed.tree), ports.log.state);
  const readers = readersOf(snapshots, passed.onto, changes, ports.syntax);
  const edits = await findTestEdits(changes, readers, base, next.checks);
  return { passed, base, next, changes, edits, source: await changedSource(changes, edits, readers) };
}
