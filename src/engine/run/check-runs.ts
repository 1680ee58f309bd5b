import { HaltError } from '../errors.ts';
import type { Overrides } from '../ports.ts';
import {
  type Baseline,
  baseline as baselineSchema,
  type Check,
  type CheckResult,
  countTests,
  describeResult,
  isRed,
  isUnexplained,
  testsOf,
} from '../verify/checks.ts';
import { leftByChecks } from '../verify/paths.ts';
import type { Run } from './context.ts';
import type { Measured } from './events.ts';
import { withoutCheckFiles } from './work.ts';

const MOST_NAMES = 200;

export interface CheckRun {
  checks: Check[];
  /** The checks of the last run, which tell whether dependencies have changed. */
  previous: Check[] | null;
  outputFile: string;
  signal: AbortSignal;
}

/** Runs checks in the workspace, and notes the files that they leave there. */
export async function runChecks(run: Run, request: CheckRun): Promise<CheckResult[]> {
  const checks = request.checks.filter((check) => isDue(check, request.previous));
  if (checks.length === 0) return [];
  const before = await run.currentTree();
  run.touch();
  try {
    return await runInOrder(run, { ...request, checks });
  } finally {
    const changes = await run.ports.snapshots.changes(before, await run.currentTree());
    const paths = leftByChecks(withoutCheckFiles(changes, run.state));
    if (paths.length > 0) run.record({ type: 'checks.left', paths });
  }
}

/** Runs the build and the tests in a temporary copy of the workspace, with some files replaced. */
export async function runChecksInCopy(run: Run, request: CheckRun, overrides: Overrides): Promise<CheckResult[]> {
  const checks = request.checks.filter(({ stage }) => stage !== 'install');
  return run.ports.checks.inCopy(await run.currentTree(), overrides, (root) =>
    runInOrder(run, { ...request, checks }, root),
  );
}

export function isDue({ name, dependencies }: Check, previous: Check[] | null): boolean {
  if (!dependencies || dependencies.missing) return true;
  return previous !== null && previous.find((old) => old.name === name)?.dependencies?.digest !== dependencies.digest;
}

async function runInOrder(run: Run, { checks, outputFile, signal }: CheckRun, root?: string): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const check of checks) {
    const { name, stage, command } = check;
    run.record({ type: 'check.started', name, stage, command, file: outputFile, replay: root !== undefined });
    const result = await run.ports.checks.run(check, outputFile, signal, root);
    const { outcome, milliseconds } = result;
    run.record({ type: 'check.ended', name, outcome, detail: describeResult(result), milliseconds });
    results.push(result);
    if (stage !== 'test' && isUnexplained(result)) break;
  }
  return results;
}

/** Test results can be large, so they go to a file and the log points at it. */
export async function saveBaseline(run: Run, file: string, baseline: Baseline): Promise<Measured> {
  run.ports.files.keep(file, JSON.stringify(baseline));
  const red = testsOf(baseline.results).filter(isRed);
  return {
    tree: await run.currentTree(),
    file,
    tests: countTests(baseline.results),
    red: red.slice(0, MOST_NAMES).map(({ id }) => id),
    owed: [...baseline.owed, ...Object.keys(baseline.setAside)].slice(0, MOST_NAMES),
  };
}

export function loadBaseline({ ports, options }: Run, { file }: Measured): Baseline {
  try {
    return baselineSchema.parse(JSON.parse(ports.files.read(file) ?? ''));
  } catch {
    throw new HaltError({
      kind: 'StateDamaged',
      reason: `The saved test results at ${ports.files.locate(file)} are missing or damaged.`,
      nextAction: `Check the unfinished task's changes, then drop the run: agy-runner clean ${options.runId} --force`,
    });
  }
}

export const sameChecks = (one: readonly Check[], other: readonly Check[]): boolean => {
  const commands = (checks: readonly Check[]): string =>
    checks.map(({ name, command }) => `${name}\0${command}`).join('\0');
  return commands(one) === commands(other);
};
