import { activeTasks, attemptUnderWay } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState, TaskRecord } from '../log/state.ts';
import { loadBaseline } from '../task/baseline-files.ts';
import { hasUnseenSession } from '../task/collect.ts';
import type { Workspace } from '../task/ports.ts';
import { isSameSource } from '../task/task-changes.ts';
import { bindingChecks, idsOf, testsOf } from '../verify/checks.ts';
import { newFailures } from '../verify/compare.ts';
import { flakyFlag } from '../verify/stages/build-and-tests.ts';
import type { CheckedVerdict } from '../verify/verify.ts';
import { withLaneHolding } from './borrow-lane.ts';
import type { Look } from './look-ahead.ts';
import type { LandPorts } from './ports.ts';
import type { Effect, KnownResults } from './trial.ts';
import { tryChecks } from './trial.ts';

// Lanes share a machine. Before a task is blamed for a failure, it is made sure that no other lane has caused it.

/** What programs print when another has their port, their file or their database. */
const IN_USE =
  /EADDRINUSE|address already in use|port is already allocated|database is locked|being (accessed|used) by (other users|another process)/i;

/** A run of a candidate's verdict. */
export interface Tried {
  judged: CheckedVerdict;
  trial: number;
  left: Effect;
}

/** An agent may be running the tests, or a server, at any moment of its session. */
export const areOtherLanesBusy = (state: RunState, task: TaskRecord): boolean =>
  activeTasks(state).some((other) => other !== task && hasUnseenSession(other));

/**
 * Has `runVerdict` judge the task, and once more alone if it fails beside other lanes. `blocked`: another lane's agent
 * seems to be the cause, so the task is to be tried later.
 */
export async function judgeFairly(
  ports: LandPorts,
  { workspace, task, look }: { workspace: Workspace; task: TaskRecord; look: Look | null },
  runVerdict: (known?: KnownResults) => Promise<Tried>,
  signal: AbortSignal,
): Promise<Tried | 'blocked'> {
  const { log, slots } = ports;
  const { state } = log;
  if (!workspace.side || (activeTasks(state).length === 1 && !look)) return slots.alone(signal, () => runVerdict());
  const isForeseen = look !== null && (await isSameSource(workspace.snapshots, state, look.tree, task.tree));
  // With these, a check that fails is not run again until it can be alone.
  const known: KnownResults = new Map(isForeseen ? look.results : []);
  const wereLanesBusy = areOtherLanesBusy(state, task);
  const { first, hasOverlapped } = await slots.share(signal, async (wasAlone) => {
    const tried = await runVerdict(known);
    return { first: tried, hasOverlapped: !wasAlone() || (isForeseen && !look.wasAlone) };
  });
  if (!first.judged.failure || first.left.offending.length > 0) return first;

  return slots.alone(signal, async () => {
    const failures = newFailures(loadBaseline(ports, task.baseline), [...known.values()]);
    if (areOtherLanesBusy(state, task) && (await failsOnBaseToo(ports, workspace, task, failures, signal)))
      return 'blocked';
    const second = await runVerdict();
    const { failure } = second.judged;
    if (failure) return areOtherLanesBusy(state, task) && IN_USE.test(failure.output ?? '') ? 'blocked' : second;
    if (hasOverlapped) noteCollision(log);
    else if (!wereLanesBusy && failures.length > 0) second.judged.evidence.flags.push(flakyFlag(failures));
    return second;
  });
}

/** Something failed beside other checks, and passed alone. */
export function noteCollision(log: RunLog): void {
  if (!log.state.haveChecksCollided) log.record({ type: 'checks.collided' });
}

async function failsOnBaseToo(
  ports: LandPorts,
  workspace: Workspace,
  task: TaskRecord,
  failures: string[],
  signal: AbortSignal,
): Promise<boolean> {
  const base = loadBaseline(ports, task.baseline);
  const passedOnBase = new Set([...base.results.map(({ name }) => name), ...idsOf(testsOf(base.results))]);
  if (!failures.some((name) => passedOnBase.has(name))) return false;
  const { tree } = task.baseline;
  const running = { previous: base.checks, outputFile: `${attemptUnderWay(task).folder}/base.log`, signal };
  const tried = await withLaneHolding(ports.log, workspace, task, tree, () =>
    tryChecks(ports, { purpose: 'base', task, tree, workspace, ...running }, (runner) =>
      runner.run(bindingChecks(base)),
    ),
  );
  return newFailures(base, tried?.judged ?? []).some((name) => failures.includes(name));
}
