import { allows } from '../../checklist/permissions.ts';
import { listSome } from '../../text/format.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  describeResult,
  isUnexplained,
  keepAndAdd,
  STAGE_MINUTES,
  testsOf,
} from '../../verify/checks.ts';
import { type Evidence, type Failure, noteFailed, notePassed } from '../../verify/evidence.ts';
import { judgeChecks } from '../../verify/judge-checks.ts';
import { findTestEdits } from '../../verify/old-tests.ts';
import { type CheckRun, loadBaseline, runChecks, runChecksInCopy, sameChecks, saveBaseline } from '../check-runs.ts';
import type { Run } from '../context.ts';
import { checksFile } from '../file-names.ts';
import { currentAttempt } from '../state.ts';
import { changesOfTask, isStill } from '../work.ts';
import { failAttempt } from './fail.ts';

/** The part of the verdict that runs things: install, build, tests, the old tests, and the task's `verify`. */
export async function check(run: Run, signal: AbortSignal): Promise<'passed' | 'review' | 'failed'> {
  const { task, asGiven: box, ports, settings, permissions } = run;
  const attempt = currentAttempt(task);
  if (!attempt?.evidence) throw new Error('there is no inspected attempt to check');
  const evidence = structuredClone(attempt.evidence);
  const claimed = evidence.flags.some(({ kind }) => kind === 'alreadyDone');
  const fail = (failure: Failure): 'failed' =>
    failAttempt(run, claimed ? { ...failure, final: true } : failure, evidence);

  const { baseline, checks, lost } = checksOfTask(run);
  const tree = await run.currentTree();
  const changes = await changesOfTask(run, tree);
  const suites = new Set(testsOf(baseline.results).map(({ suite }) => suite));
  const both = { before: baseline.checks, after: checks };
  const edits = await findTestEdits(
    checks.length > 0 ? changes : [],
    ports.snapshots.texts(changes),
    ports.syntax,
    both,
    suites,
  );
  const request: CheckRun = { checks, previous: baseline.checks, outputFile: checksFile(attempt), signal };
  // Tests are not run on a tree that they have already been run on.
  const isKnown =
    (await isStill(run, task.baseline.tree)) &&
    sameChecks(baseline.checks, checks) &&
    !baseline.results.some(isUnexplained);
  const runSome = async (some: Check[]): Promise<CheckResult[]> =>
    isKnown && some === checks ? baseline.results : runChecks(run, { ...request, checks: some });

  const judged = await judgeChecks(
    {
      ...{ baseline, checks, edits, permissions, settings },
      words: `${box.text}\n${box.details}`,
      syntax: ports.syntax,
      run: runSome,
      runInCopy: (overrides) => runChecksInCopy(run, request, overrides),
    },
    evidence,
  );
  if (judged.failure && lost.length > 0) {
    const message = `${judged.failure.message}; the project no longer declares ${listSome(lost)}, which the task started with`;
    return fail({ ...judged.failure, message, needs: 'test-changes' });
  }
  if (judged.failure) return fail(judged.failure);
  const failure = (await runVerify(run, request, evidence)) ?? noteAbsence(run, checks, evidence);
  if (failure) return fail(failure);

  const next = isKnown ? { ...judged.next, setAside: baseline.setAside } : judged.next;
  const needsReview = settings.phases.review || (claimed && !allows(permissions, 'no-change'));
  const measured = await saveBaseline(run, `${attempt.folder}/results.json`, next);
  run.record({ type: 'attempt.checked', task: task.key, evidence, baseline: measured, needsReview });
  return needsReview ? 'review' : 'passed';
}

/** The agent can only add checks. The user can also take them away, by a setting or a permission. */
function checksOfTask(run: Run): { baseline: Baseline; checks: Check[]; lost: string[] } {
  const { build } = run.settings;
  const started = loadBaseline(run, run.task.baseline);
  const detected = run.ports.checks.detect();
  const byUser =
    !build.enabled || !build.runTests || build.commands !== null || allows(run.permissions, 'test-changes');
  const checks = byUser ? detected : keepAndAdd(started.checks, detected);
  const kept = ({ name }: { name: string }): boolean => checks.some((each) => each.name === name);
  return {
    checks,
    lost: checks
      .filter(({ name }) => !detected.some((each) => each.name === name))
      .map(({ name }) => `the check "${name}"`),
    baseline: { ...started, checks: started.checks.filter(kept), results: started.results.filter(kept) },
  };
}

async function runVerify(run: Run, request: CheckRun, evidence: Evidence): Promise<Failure | null> {
  const command = run.box.options.verify;
  if (command === undefined) return null;
  const verify: Check = { name: 'verify', stage: 'verify', folder: '', command, timeoutMinutes: STAGE_MINUTES.verify };
  const [result] = await runChecks(run, { ...request, checks: [verify] });
  if (result && result.outcome !== 'passed') {
    const message = `the task's verify command (${command}) ${describeResult(result)}`;
    return noteFailed(evidence, 'verify', { kind: 'TestsFailed', message, output: result.output });
  }
  notePassed(evidence, 'verify', command);
  return null;
}

function noteAbsence({ settings, box }: Run, checks: Check[], evidence: Evidence): Failure | null {
  if (checks.some(({ stage }) => stage !== 'install')) return null;
  const message = settings.build.enabled
    ? 'no build or test command was found'
    : 'build validation is off: no build or tests ran';
  if (settings.build.enabled && !settings.build.skipWhenNoProject) {
    return noteFailed(evidence, 'Checks', {
      kind: 'BuildFailed',
      message: `${message}, and build.skipWhenNoProject is off`,
    });
  }
  evidence.findings.push({ name: 'Checks', result: 'skipped', detail: message });
  if (box.options.verify === undefined) evidence.flags.push({ kind: 'noChecks', message });
  return null;
}
