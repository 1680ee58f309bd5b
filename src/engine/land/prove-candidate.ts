import type { Failure, Proof } from '../log/evidence.ts';
import { checksFile } from '../log/file-names.ts';
import { attemptUnderWay, noTestReasonOf, taskOf } from '../log/queries.ts';
import type { TaskRecord } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { failAttempt } from '../task/failures.ts';
import { readPassedWork } from '../task/passed-work.ts';
import type { Copy } from '../verify/changes.ts';
import type { Check, CheckResult } from '../verify/checks.ts';
import { failed, verdictOf } from '../verify/judgement.ts';
import { prove } from '../verify/proof/prove.ts';
import type { LandPorts } from './ports.ts';
import { tryChecks } from './trial.ts';

/**
 * Looks for a test that needs the work, in a copy of its own, so that the integrator is free for other lanes meanwhile.
 * The log says what was found, or that the task goes back for a test.
 */
export async function proveCandidate(
  ports: LandPorts,
  { item, workspace }: Assignment,
  signal: AbortSignal,
): Promise<void> {
  const { log, clock, settings, syntax } = ports;
  const { snapshots, checks } = workspace;
  const task = taskOf(log.state, item.key);
  const work = await readPassedWork(ports, snapshots, task);
  const { tree, evidence } = work.passed;
  const outputFile = checksFile(attemptUnderWay(task));

  const found = await checks.withProofCopy((holding) => {
    const run = async ({ purpose, description, overrides }: Copy, chosen: Check[]): Promise<CheckResult[]> => {
      const edited = await snapshots.editTree(tree, overrides);
      const copy = { description, watchedTree: null, proofRoot: await holding(edited) };
      const plan = { purpose, task, tree: edited, workspace, copy, previous: null, outputFile, signal };
      return (await tryChecks(ports, plan, (runner) => runner.run(chosen))).judged;
    };
    return prove(work, settings.verification, {
      syntax,
      run,
      now: () => clock.now(),
      paths: () => snapshots.paths(tree),
    });
  });
  signal.throwIfAborted();
  if (mustGoBack(task, found)) {
    const failure: Failure = { kind: 'Unproven', message: `no test needs this change: ${found.detail}`, isFree: true };
    failAttempt(ports, task, failure, verdictOf(evidence, failed('Proof', failure)).evidence);
    return;
  }
  const reason = found.result === 'unproven' ? noTestReasonOf(task) : null;
  const proof = reason ? { ...found, detail: `${found.detail}; the agent says: ${reason}` } : found;
  log.record({ type: 'attempt.proved', task: task.key, proof });
}

const mustGoBack = (task: TaskRecord, { result }: Proof): boolean =>
  result === 'unproven' &&
  noTestReasonOf(task) === null &&
  !task.attempts.some(({ failure }) => failure?.kind === 'Unproven');
