import { checksFile, resultsFile } from '../log/file-names.ts';
import { taskOf } from '../log/queries.ts';
import type { Assignment } from '../task/assignment.ts';
import { loadBaseline, saveBaseline } from '../task/baseline-files.ts';
import { failAttempt } from '../task/failures.ts';
import { attemptUnderWay } from '../task/progress.ts';
import { changesOfTask, treeUnchangedSince } from '../task/task-changes.ts';
import { type Candidate, verify } from '../verify/verify.ts';
import { WorkspaceCheckRunner } from './check-runner.ts';
import type { IntegratorServices, StepResult } from './ports.ts';

/** Has the checks' verdict made on the candidate, and logs it. */
export async function checkCandidate(
  services: IntegratorServices,
  { item, policy, workspace }: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'passed' | 'needsReview' | 'failed'>> {
  const { log, files, syntax } = services;
  const { snapshots } = workspace;
  const task = taskOf(log.state, item.key);
  const attempt = attemptUnderWay(task);
  if (!attempt.evidence) throw new Error('there is no inspected attempt to check');
  const tree = knownTree ?? (await snapshots.take());
  const base = loadBaseline(services, task.baseline);
  const candidate: Candidate = {
    changes: await changesOfTask(services, snapshots, task, tree),
    isSameAsBase: await treeUnchangedSince(snapshots, log.state, task.baseline.tree, tree),
    detectedChecks: workspace.checks.detect(),
    evidence: attempt.evidence,
  };
  const options = { task: task.key, previous: base.checks, outputFile: checksFile(attempt), signal };
  const runner = new WorkspaceCheckRunner(log, workspace, tree, options);

  const verdict = await verify(base, candidate, policy, {
    texts: snapshots.texts(candidate.changes),
    syntax,
    run: (checks) => runner.run(checks),
    runInCopy: (checks, overrides) => runner.runInCopy(checks, overrides),
  });
  if (verdict.failure) {
    failAttempt(services, task, verdict.failure, verdict.evidence);
    return { outcome: 'failed', tree: runner.tree };
  }
  const { evidence, needsReview } = verdict;
  const baseline = saveBaseline(files, resultsFile(attempt), runner.tree, verdict.baseline);
  log.record({ type: 'attempt.checked', task: task.key, evidence, baseline, needsReview });
  return { outcome: needsReview ? 'needsReview' : 'passed', tree: runner.tree };
}
