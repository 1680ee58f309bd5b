import type { Failure } from '../log/evidence.ts';
import { userFilesFlag } from '../log/evidence.ts';
import { checksFile, resultsFile } from '../log/file-names.ts';
import { attemptUnderWay, isAtGitsMerge, taskOf } from '../log/queries.ts';
import { isReadyToLand } from '../log/stage.ts';
import type { Passed, Submission } from '../log/state.ts';
import type { Assignment } from '../task/assignment.ts';
import { loadBaseline, saveBaseline } from '../task/baseline-files.ts';
import { excusedAtFirst, failAttempt } from '../task/failures.ts';
import { inspectTree, type Judged } from '../task/inspect-work.ts';
import { isLastTask, waitsForKind } from '../task/kinds.ts';
import type { Snapshots } from '../task/ports.ts';
import { changesOfTask, readersOf, sourceChangedSince, withoutCheckOutput } from '../task/task-changes.ts';
import { listSome } from '../text/format.ts';
import { isOnlyRestamp } from '../verify/by-products.ts';
import type { Change } from '../verify/changes.ts';
import type { Baseline, Check } from '../verify/checks.ts';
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
import type { Tried } from './blame.ts';
import { judgeFairly } from './blame.ts';
import type { Look } from './look-ahead.ts';
import type { LandPorts } from './ports.ts';
import { changedSinceJudged, sendBack } from './rejudge.ts';
import { installIfDue } from './set-up.ts';
import type { KnownResults } from './trial.ts';
import { tryChecks } from './trial.ts';

/**
 * The trial of a candidate that lies on top of the task's base, in its workspace. The log says how it went. `passed`
 * means that nothing else is needed before it lands, and `blocked` that another lane stood in the way of its checks.
 */
export async function tryCandidate(
  ports: LandPorts,
  assignment: Assignment,
  submission: Submission,
  look: Look | null,
  signal: AbortSignal,
): Promise<'passed' | 'blocked' | Judged> {
  const { log, files, syntax } = ports;
  const { item, policy, workspace } = assignment;
  const { snapshots } = workspace;
  const task = taskOf(log.state, item.key);
  const attempt = attemptUnderWay(task);
  const { tree } = task;
  const onto = task.baseline.tree;
  const base = loadBaseline(ports, task.baseline);
  // An install may write the lock file only for dependencies that the task itself has changed.
  await installIfDue(ports, { workspace, task }, signal, (install) => !isOwnInstall(install, base, policy));
  const changes = await changesOfTask(ports, snapshots, task, tree);
  const changedByAnyone = await sourceChangedSince(snapshots, log.state, onto, tree);
  const work: InspectedWork = {
    changes: withoutCheckOutput(changes, log.state),
    isSameAsBase: changes.length === 0 && changedByAnyone.length === 0,
    detectedChecks: workspace.checks.detect(),
    isLastTask: task.baseline.expectedFailures.length > 0 && isLastTask(ports, task.key),
    isMerge: task.update !== null,
    evidence: submission.evidence,
  };
  const readers = readersOf(snapshots, onto, work.changes, syntax);
  // An install that has just written the lock file need not be made again.
  const isInstalled = attempt.rejudgedFor.at(-1)?.every((path) => LOCK_FILE.test(path));
  const previous = isInstalled ? work.detectedChecks : base.checks;
  const plan = { purpose: 'verdict', task, tree, workspace, previous, outputFile: checksFile(attempt), signal };
  const runVerdict = (known?: KnownResults): Promise<Tried> =>
    tryChecks(ports, { ...plan, known }, (runner) => verify(base, work, policy, { ...readers, ...runner }));
  const tried = await judgeFairly(ports, { workspace, task, look }, runVerdict, signal);
  if (tried === 'blocked') return tried;
  const { judged: verdict, trial, left } = tried;

  const fail = ({ evidence }: Verdict, failure: Failure): Judged => {
    if (waitsForKind(ports, task.key, { evidence, failure })) return 'needsKind';
    failAttempt(ports, task, attempt.wasRebased ? excusedAtFirst(task, failure) : failure, evidence);
    return 'judged';
  };
  const guarded = verdictOf(
    verdict.evidence,
    judgeProtectedFiles(left.offending, policy),
    flagged(task.lostUserFiles.map(userFilesFlag)),
  );
  if (guarded.failure) return fail(guarded, guarded.failure);
  if (verdict.failure) return fail(guarded, verdict.failure);
  if (sendBack(ports, task, await changedSinceJudged(log, snapshots, task, tree, left.tree))) return 'judged';
  const restamped = await restampedPaths(snapshots, work.changes, await snapshots.changes(tree, left.tree));
  // An agent that only ran the build has done no work.
  const withoutStamps = restamped.length > 0 ? await inspectTree(ports, assignment, tree, restamped) : null;
  if (withoutStamps?.failure) return fail(withoutStamps, withoutStamps.failure);
  if (waitsForKind(ports, task.key, guarded)) return 'needsKind';

  const passed: Passed = {
    trial,
    candidate: submission.candidate,
    onto,
    policy: submission.policy,
    evidence: guarded.evidence,
    tree,
    baseline: saveBaseline(files, resultsFile(attempt), left.tree, verdict.baseline),
    needsProof: verdict.needsProof,
    // What git has merged by itself is nobody's work.
    needsReview: verdict.needsReview && !isAtGitsMerge(task),
  };
  log.record({ type: 'attempt.checked', task: task.key, ...passed });
  return isReadyToLand(submission, passed) ? 'passed' : 'judged';
}

const isOwnInstall = ({ name, dependencies }: Check, base: Baseline, { settings }: Policy): boolean =>
  settings.build.commands === null &&
  base.checks.find((check) => check.name === name)?.dependencies?.digest !== dependencies?.digest;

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
