import { allows, type Permissions } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import type { Overrides, Syntax } from '../ports.ts';
import { listSome } from '../text/format.ts';
import { type Baseline, type Check, type CheckResult, countTests, describeResult } from './checks.ts';
import { type Comparison, compareResults, mergeRerun, type Tolerance } from './compare.ts';
import { describeCounts, type Evidence, type Failure, noteFailed, notePassed } from './evidence.ts';
import type { TestEdits } from './old-tests.ts';
import { findTampering } from './tampering.ts';

export interface Trial {
  baseline: Baseline;
  checks: Check[];
  edits: TestEdits;
  words: string;
  permissions: Permissions;
  settings: Settings;
  syntax: Syntax;
  run(checks: Check[]): Promise<CheckResult[]>;
  runInCopy(overrides: Overrides): Promise<CheckResult[]>;
}

export type Judgement = { failure: Failure } | { failure: null; next: Baseline };

/** Runs the build and the tests and judges them against the baseline. On a pass, gives the next task's baseline. */
export async function judgeChecks(trial: Trial, evidence: Evidence): Promise<Judgement> {
  const { baseline, checks, permissions } = trial;
  const tolerance: Tolerance = {
    words: trial.words,
    newMayFail: allows(permissions, 'failing-tests'),
    oldRedMayStay: trial.settings.build.failOnlyOnNewTestFailures,
    edited: trial.edits.altered,
  };
  let results = await trial.run(checks);
  let comparison = compareResults(baseline, results, tolerance);
  let setAside: Baseline['setAside'] = {};

  const aside = { ...(tolerance.newMayFail ? trial.edits.undo : {}), ...overridesFor(baseline.setAside) };
  if (comparison.failure && comparison.mayNotCompile && Object.keys(aside).length > 0) {
    // Owed tests may take the whole build down. What counts then is that all else holds without them.
    const without = await trial.runInCopy(aside);
    const held = compareResults(baseline, without, tolerance);
    if (!held.failure) {
      [results, comparison] = [without, { ...held, usedMayFail: tolerance.newMayFail }];
      setAside = { ...(tolerance.newMayFail ? formerTexts(trial.edits) : {}), ...baseline.setAside };
    }
  }
  [results, comparison] = await rerunFailing(trial, results, comparison, tolerance, evidence);

  noteResults(evidence, baseline, results, comparison);
  if (comparison.failure) {
    const { check: _, ...failure } = comparison.failure;
    const onlyTestsChanged = comparison.mayNotCompile && trial.edits.files.length === evidence.fileCount;
    return { failure: onlyTestsChanged && !tolerance.newMayFail ? { ...failure, needs: 'failing-tests' } : failure };
  }
  if (comparison.usedMayFail && permissions.inferred.includes('failing-tests')) {
    const red = listSome([...comparison.owed, ...Object.keys(setAside)]);
    evidence.flags.push({ kind: 'inferredPermission', message: `failing-tests: ${red} may stay red for now` });
  }
  const failure = checks.length > 0 ? await judgeIntegrity(trial, results, setAside, evidence) : null;
  if (failure) return { failure };
  return { failure: null, next: { checks, results: results.map(withoutOutput), owed: comparison.owed, setAside } };
}

export const withoutOutput = (result: CheckResult): CheckResult => ({ ...result, output: '' });

export const overridesFor = (setAside: Baseline['setAside']): Overrides =>
  Object.fromEntries(Object.entries(setAside).map(([path, text]) => [path, text === null ? null : { text }]));

function formerTexts({ undo, files }: TestEdits): Baseline['setAside'] {
  return Object.fromEntries(
    files.map(({ path, before }) => {
      const former = undo[path];
      return [path, former && ('text' in former ? former.text : before)];
    }),
  ) as Baseline['setAside'];
}

/** A newly failing test is run once more before it is blamed on the agent. */
async function rerunFailing(
  trial: Trial,
  firstResults: CheckResult[],
  firstComparison: Comparison,
  tolerance: Tolerance,
  evidence: Evidence,
): Promise<[CheckResult[], Comparison]> {
  let [results, comparison] = [firstResults, firstComparison];
  for (const check of trial.checks) {
    const first = results.find(({ name }) => name === check.name);
    if (comparison.failure?.check !== check.name || check.stage !== 'test' || first?.outcome !== 'failed') continue;
    const [second = first] = await trial.run([check]);
    const { result, flaky } = mergeRerun(first, second);
    results = results.map((each) => (each === first ? result : each));
    comparison = compareResults(trial.baseline, results, tolerance);
    if (flaky.length > 0) {
      evidence.flags.push({ kind: 'flakyTest', message: `${listSome(flaky)} failed in one run and passed in another` });
    }
  }
  return [results, comparison];
}

function noteResults(evidence: Evidence, baseline: Baseline, results: CheckResult[], { failure }: Comparison): void {
  for (const result of results) {
    if (failure?.check === result.name) {
      noteFailed(evidence, result.name, failure);
      break;
    }
    notePassed(
      evidence,
      result.name,
      result.tests?.length ? describeCounts(countTests([result])) : describeResult(result),
    );
    if (result.stage === 'test' && result.tests === null) {
      evidence.flags.push({
        kind: 'exitCodeOnly',
        message: `${result.name} gives no test names, so only its exit code was checked`,
      });
    }
  }
  if (results.some(({ tests }) => tests))
    evidence.tests = { before: countTests(baseline.results), after: countTests(results) };
}

async function judgeIntegrity(
  trial: Trial,
  results: CheckResult[],
  setAside: Baseline['setAside'],
  evidence: Evidence,
): Promise<Failure | null> {
  const name = 'Old tests';
  if (allows(trial.permissions, 'test-changes')) {
    evidence.findings.push({ name, result: 'skipped', detail: 'the task may change them' });
    return null;
  }
  const replay = (): Promise<CheckResult[]> => trial.runInCopy({ ...trial.edits.undo, ...overridesFor(setAside) });
  const tampering = await findTampering({ ...trial, results, replay });
  const block = (message: string, output?: string): Failure =>
    noteFailed(evidence, name, { kind: 'TestsTampered', message, output, needs: 'test-changes' });
  if (tampering.blocked !== undefined) return block(tampering.blocked, tampering.output);
  const changed = tampering.flags.find(({ kind }) => kind === 'changedTests');
  if (changed && trial.settings.verification.changedTests === 'block') return block(changed.message);
  evidence.flags.push(...tampering.flags);
  notePassed(evidence, name, trial.edits.altered.length > 0 ? 'replayed on the new code' : 'left alone');
  return null;
}
