import type { Failure } from '../log/evidence.ts';
import { checksFile, resultsFile } from '../log/file-names.ts';
import { taskOf } from '../log/queries.ts';
import type { Assignment } from '../task/assignment.ts';
import { loadBaseline, saveBaseline } from '../task/baseline-files.ts';
import { excusedOnce, failAttempt } from '../task/failures.ts';
import { inspectTree } from '../task/inspect-work.ts';
import { isLastTask, waitsForKind } from '../task/kinds.ts';
import type { Snapshots } from '../task/ports.ts';
import { attemptUnderWay } from '../task/progress.ts';
import { changesOfTask, sourceChangedSince, withoutCheckOutput } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { isOnlyRestamp } from '../verify/by-products.ts';
import type { Change } from '../verify/changes.ts';
import { LOCK_FILE } from '../verify/file-kinds.ts';
import {
  failed,
  flagged,
  type Judgement,
  NOTHING_FOUND,
  type Policy,
  type Verdict,
  verdictOf,
} from '../verify/judgement.ts';
import { type InspectedWork, verify } from '../verify/verify.ts';
import { WorkspaceCheckRunner } from './check-runner.ts';
import type { IntegratorServices, StepResult } from './ports.ts';
import { verdictStands } from './rejudge.ts';

/** Runs the checks on the candidate and logs their verdict. `stale`: files changed meanwhile, so it is judged again. */
export async function checkCandidate(
  services: IntegratorServices,
  assignment: Assignment,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<StepResult<'passed' | 'needsReview' | 'failed' | 'stale' | 'needsKind'>> {
  const { log, files, syntax } = services;
  const { item, policy, workspace } = assignment;
  const { snapshots } = workspace;
  const task = taskOf(log.state, item.key);
  const attempt = attemptUnderWay(task);
  if (!attempt.evidence) throw new Error('there is no inspected attempt to check');
  const tree = knownTree ?? (await snapshots.take());
  const base = loadBaseline(services, task.baseline);
  const changes = await changesOfTask(services, snapshots, task, tree);
  const changedByAnyone = await sourceChangedSince(snapshots, log.state, task.baseline.tree, tree);
  const hasRedTests = task.baseline.expectedFailures.length > 0;
  const candidate: InspectedWork = {
    changes: withoutCheckOutput(changes, log.state),
    isSameAsBase: changes.length === 0 && changedByAnyone.length === 0,
    detectedChecks: workspace.checks.detect(),
    isLastTask: hasRedTests && isLastTask(services, task.key),
    evidence: attempt.evidence,
  };
  // An install that has just written the lock file need not be made again.
  const isInstalled = attempt.rejudgedFor.at(-1)?.every((path) => LOCK_FILE.test(path));
  const previous = isInstalled ? candidate.detectedChecks : base.checks;
  const options = { task, previous, outputFile: checksFile(attempt), signal };
  const runner = new WorkspaceCheckRunner(services, workspace, tree, options);

  const verdict = await verify(base, candidate, policy, {
    base: {
      paths: () => snapshots.paths(task.baseline.tree),
      read: (path) => snapshots.read(task.baseline.tree, path),
      search: (texts) => snapshots.search(task.baseline.tree, texts),
    },
    texts: snapshots.texts(candidate.changes),
    syntax,
    run: (checks) => runner.run(checks),
    runInCopy: (copy, checks) => runner.runInCopy(copy, checks),
  });
  const left = await runner.collect();
  const fail = ({ evidence }: Verdict, failure: Failure): StepResult<'failed' | 'needsKind'> => {
    if (waitsForKind(services, task.key, { evidence, failure })) return { outcome: 'needsKind', tree: left.tree };
    failAttempt(services, task, attempt.wasRebased ? excusedOnce(task, failure) : failure, evidence);
    return { outcome: 'failed', tree: left.tree };
  };
  const guarded = verdictOf(verdict.evidence, judgeProtectedFiles(left.offending, policy));
  if (guarded.failure) return fail(guarded, guarded.failure);
  if (verdict.failure) return fail(guarded, verdict.failure);

  const stands = await verdictStands(services, snapshots, task, { judged: tree, tree: left.tree });
  if (!stands) return { outcome: 'stale', tree: left.tree };
  const restamped = await restampedPaths(snapshots, candidate.changes, await snapshots.changes(tree, left.tree));
  // An agent that only ran the build has done no work.
  const withoutStamps = restamped.length > 0 ? await inspectTree(services, assignment, tree, restamped) : null;
  if (withoutStamps?.failure) return fail(withoutStamps, withoutStamps.failure);

  if (waitsForKind(services, task.key, guarded)) return { outcome: 'needsKind', tree: left.tree };
  const { needsReview } = verdict;
  const baseline = saveBaseline(files, resultsFile(attempt), left.tree, verdict.baseline);
  log.record({ type: 'attempt.checked', task: task.key, evidence: guarded.evidence, tree, baseline, needsReview });
  const isReviewDue = needsReview && attempt.approvedAfter === null;
  return { outcome: isReviewDue ? 'needsReview' : 'passed', tree: left.tree };
}

function judgeProtectedFiles(offending: string[], { settings }: Policy): Judgement {
  if (offending.length === 0) return NOTHING_FOUND;
  const message = `a protected file was changed while the checks ran: ${listSome(offending)}`;
  if (settings.gates.forbiddenPath === 'flag') return flagged([{ kind: 'forbiddenPath', message }]);
  return failed('Gates', { kind: 'RiskGate', message, needs: 'forbiddenPath' });
}

async function restampedPaths(snapshots: Snapshots, ofTask: Change[], ofChecks: Change[]): Promise<string[]> {
  const rewrites = new Map(ofChecks.map((change) => [change.path, change]));
  const restamped: string[] = [];
  for (const change of ofTask) {
    const rewrite = rewrites.get(change.path);
    if (rewrite && (await isOnlyRestamp(change, rewrite, snapshots.texts([change, rewrite]))))
      restamped.push(change.path);
  }
  return restamped;
}
