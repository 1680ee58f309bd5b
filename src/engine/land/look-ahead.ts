import { verifyCommandsOf } from '../checklist/model.ts';
import { allows } from '../checklist/permissions.ts';
import { checksFile } from '../log/file-names.ts';
import { attemptUnderWay } from '../log/queries.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { loadBaseline } from '../task/baseline-files.ts';
import type { Snapshots } from '../task/ports.ts';
import { isSameSource } from '../task/task-changes.ts';
import { newFailures } from '../verify/compare.ts';
import { isAmong } from '../verify/globs.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import { verifyCheck } from '../verify/stages/verify-command.ts';
import { withLaneHolding } from './borrow-lane.ts';
import type { LandPorts } from './ports.ts';
import type { Queue, QueueEntry } from './queue.ts';
import { installIfDue } from './set-up.ts';
import type { KnownResults } from './trial.ts';
import { tryChecks } from './trial.ts';

// While a candidate waits, the checks run on the tree that it will have if those before it land. Nothing is judged
// then. If that tree comes true, its verdict reads these results and need not run them again.

export interface Look {
  tree: string;
  /** Empty if the checks changed files, since only a verdict's own run can judge that. */
  results: KnownResults;
  /** No other checks ran meanwhile. */
  wasAlone: boolean;
}

/** Resolves with the last look, once no candidate is before this one. */
export async function lookAheadUntilFirst(
  ports: LandPorts,
  queue: Queue,
  entry: QueueEntry,
  assignment: Assignment,
  signal: AbortSignal,
): Promise<Look | null> {
  const { log, slots } = ports;
  const { snapshots } = assignment.workspace;
  let look: Look | null = null;
  const unseenTree = async (): Promise<string | null> => {
    const changesFiles = attemptUnderWay(entry.task).rejudgedFor.length > 0;
    if (queue.line[0] === entry || slots.limit() === 1 || changesFiles) return null;
    const tree = await expectedTree(log.state, snapshots, queue.line, entry);
    return tree === null || (look && (await isSameSource(snapshots, log.state, look.tree, tree))) ? null : tree;
  };

  while (queue.line[0] !== entry) {
    const { version } = queue;
    if ((await unseenTree()) === null) await queue.changeSince(version, signal);
    else
      await slots.share(signal, async (wasAlone) => {
        // The line may have changed while this waited for a slot.
        const tree = await unseenTree();
        if (tree === null) return;
        const { results, isRed } = await checkAhead(ports, assignment, entry.task, tree, signal);
        look = { tree, results, wasAlone: wasAlone() };
        entry.redTree = isRed ? tree : null;
        queue.announceChange();
      });
  }
  return look;
}

/** The head with `own` and those before it, less any that is going to fail. Null if `own` conflicts with them. */
async function expectedTree(
  state: RunState,
  snapshots: Snapshots,
  line: QueueEntry[],
  own: QueueEntry,
): Promise<string | null> {
  let expected = state.baseline?.tree ?? own.task.baseline.tree;
  for (const entry of line.filter(({ task }) => task.state !== 'done')) {
    const { base, tree: work } = entry.submission.candidate;
    const { tree, conflicts } = await snapshots.mergeTrees(base, expected, work);
    const fits = conflicts.every((path) => isAmong(path, state.checkOutput));
    if (entry === own) return fits ? tree : null;
    const isRed = entry.redTree !== null && (await isSameSource(snapshots, state, entry.redTree, tree));
    if (fits && !isRed) expected = tree;
  }
  return null;
}

async function checkAhead(
  ports: LandPorts,
  { workspace, policy }: Assignment,
  task: TaskRecord,
  tree: string,
  signal: AbortSignal,
): Promise<{ results: KnownResults; isRed: boolean }> {
  const { log } = ports;
  const base = loadBaseline(ports, task.baseline);
  const known: KnownResults = new Map();
  const isUsable = await withLaneHolding(log, workspace, task, tree, async () => {
    await installIfDue(ports, { workspace, task }, signal);
    const running = { previous: base.checks, known, outputFile: checksFile(attemptUnderWay(task)), signal };
    const { left } = await tryChecks(
      ports,
      { purpose: 'look ahead', task, tree, workspace, ...running },
      async (runner) => {
        const { baseline } = await measureBaseline(workspace.checks.detect(), base, runner);
        if (newFailures(base, baseline.results).length > 0) return;
        for (const command of verifyCommandsOf(policy.task)) await runner.run([verifyCheck(command)]);
      },
    );
    return left.offending.length === 0 && (await isSameSource(workspace.snapshots, log.state, tree, left.tree));
  });
  if (!isUsable) known.clear();
  const isRed = !allows(policy.permissions, 'failing-tests') && newFailures(base, [...known.values()]).length > 0;
  return { results: known, isRed };
}
