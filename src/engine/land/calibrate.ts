import { UserError } from '../errors.ts';
import { hasAnyTaskBegun, redFromBefore } from '../log/queries.ts';
import { loadBaseline } from '../task/baseline-files.ts';
import { joined, tailOf } from '../text/clean.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { type CheckResult, failedWithoutTestNames, isLint, testsOf } from '../verify/checks.ts';
import {
  type Flaw,
  findIdleTestCommand,
  findRefusedAccess,
  flawOfForeignCode,
  flawOfSandbox,
  flawOfWorktree,
  foreignCodeOf,
  passingOnlyThere,
} from '../verify/flaws.ts';
import { describeGaps } from '../verify/not-checked.ts';
import { isPrivate } from '../verify/protected.ts';
import { baselineOfHead, type HeadBaseline } from './baseline.ts';
import type { LandPorts } from './ports.ts';
import { isConfinedUnasked, tryChecks } from './trial.ts';

// A test that is red or skipped at the baseline guards nothing. So the place itself must not be why it is.

const MAX_OUTPUT_CHARACTERS = 1200;
const NO_HOOKS = 'No git hook runs, because the worktree lacks the folder that core.hooksPath names.';

/** Whether an earlier launch's baseline may show a flaw of the place, which the user may have mended since. */
export function isBaselineInDoubt(ports: Pick<LandPorts, 'log' | 'files' | 'head'>): boolean {
  const { state } = ports.log;
  if (!state.baseline || state.launch?.isCalibrated) return false;
  const { results } = loadBaseline(ports, state.baseline);
  if (foreignCodeOf(results).length > 0) return true;
  if (!hasAnyTaskBegun(state)) return hasGaps(results) || results.some(({ outcome }) => outcome === 'empty');
  return ports.head.worktree !== null && redFromBefore(state.baseline).length > 0;
}

/**
 * Once in each launch: shows that the checks see the work where they run, and logs what they leave unchecked. Throws if
 * they do not. Returns the baseline that counts, which may have been taken again.
 */
export async function calibrate(
  ports: LandPorts,
  given: HeadBaseline,
  { mayStartBroken }: { mayStartBroken: boolean },
  signal: AbortSignal,
): Promise<HeadBaseline> {
  const { log, head, settings } = ports;
  const { state } = log;
  if (state.launch?.isCalibrated) return given;
  const hasWorked = hasAnyTaskBegun(state);
  const baseline = loadBaseline(ports, given.summary);
  const paths = (): Promise<string[]> => head.snapshots.paths(given.summary.tree);
  const isCommandDetected = settings.build.commands === null && !mayStartBroken;
  const gaps = head.checks.gaps();
  let flaw = hasWorked || mayStartBroken ? null : flawOfManifests(gaps.brokenManifests);
  flaw ??= flawOfForeignCode(baseline.results);
  if (!hasWorked && !isConfinedUnasked(ports)) flaw ??= findRefusedAccess(baseline.results);
  let counted = given;
  // What an agent has written must never run in the user's own checkout.
  if (!hasWorked && !flaw && (head.worktree || isConfinedUnasked(ports)) && hasGaps(baseline.results))
    ({ flaw, counted } = await compareWithUsersCheckout(ports, given, signal));
  if (!hasWorked && isCommandDetected && !given.broken) flaw ??= await findIdleTestCommand(baseline, paths);

  const mayBeAccepted = mayStartBroken || !counted.broken;
  if (flaw && !(state.launch?.kept.acceptBaseline && mayBeAccepted)) {
    const orElse = mayBeAccepted ? ' To start all the same, pass --accept-baseline.' : '';
    throw new UserError(joined([flaw.problem, flaw.output, flaw.remedy + orElse]));
  }
  const accepted = flaw ? [`--accept-baseline let this pass: ${flaw.problem}`] : [];
  for (const message of [...gaps.unreadable, ...accepted]) log.notice('warning', message);
  const notChecked = settings.build.enabled
    ? await describeGaps(loadBaseline(ports, counted.summary), gaps, paths)
    : [];
  if (head.worktree && !(await head.worktree.findHooks())) notChecked.push(NO_HOOKS);
  log.record({ type: 'baseline.calibrated', notChecked, accepted });
  return counted;
}

const flawOfManifests = (problems: string[]): Flaw | null =>
  problems.length === 0
    ? null
    : {
        problem: `${problems.join(' ')} So the runner cannot tell which checks the project has.`,
        remedy: 'Mend the file, or name the checks with --test.',
      };

const hasGaps = (results: CheckResult[]): boolean =>
  results.some(failedWithoutTestNames) || testsOf(results).some(({ status }) => status !== 'passed');

async function compareWithUsersCheckout(
  ports: LandPorts,
  given: HeadBaseline,
  signal: AbortSignal,
): Promise<{ flaw: Flaw | null; counted: HeadBaseline }> {
  const { head, files } = ports;
  const { worktree } = head;
  const giveBack = worktree ? await worktree.borrowUsersCheckout(signal) : () => {};
  if (!giveBack) return { flaw: CHECKOUT_IN_USE, counted: given };
  const there = await tryUsersCheckout(ports, signal).finally(giveBack);
  const differences = (await head.snapshots.changes(given.summary.tree, there.tree)).filter(
    ({ path }) => !isPrivate(path),
  );
  const shared = new Set(await head.snapshots.paths(given.summary.tree));
  for (const path of pathsOf(differences)) shared.delete(path);
  const onlyThere = ({ summary }: HeadBaseline) =>
    passingOnlyThere(loadBaseline(ports, summary).results, there.results, shared);

  const hasChanged = !worktree && (await head.snapshots.take()) !== given.summary.tree;
  let counted = hasChanged ? await baselineOfHead(ports, { isForSideLane: false }, signal) : given;
  let passing = onlyThere(counted);
  // A flaky test must not stop the start, and nor must a download that the other run has now made.
  if (passing.hasFailed || (passing.check && isConfinedUnasked(ports))) {
    counted = await baselineOfHead(ports, { isForSideLane: false, isAgain: true }, signal);
    const again = onlyThere(counted);
    passing = { ...again, tests: again.tests.filter((id) => passing.tests.includes(id)) };
  }
  if (passing.tests.length === 0 && !passing.check) return { flaw: null, counted };
  const printed = counted.broken?.output ?? files.read(counted.summary.file.replace(/\.json$/, '.log')) ?? '';
  const isEdited = ({ kind }: Change): boolean => kind !== 'added';
  const refusal = loadBaseline(ports, counted.summary).results.find((result) => result.refusal)?.refusal;
  const output = passing.check && tailOf(printed, MAX_OUTPUT_CHARACTERS).trimEnd();
  if (!worktree || (refusal && isConfinedUnasked(ports)))
    return { flaw: { ...flawOfSandbox(passing, refusal), output: output ?? refusal?.line }, counted };
  const flaw = flawOfWorktree(passing, {
    printed,
    isConfined: isConfinedUnasked(ports),
    missing: worktree.missingFiles(),
    uncommitted: pathsOf(differences.filter(isEdited)).filter((path) => !ports.log.state.checkOutput.has(path)),
  });
  return { flaw: { ...flaw, output }, counted };
}

const CHECKOUT_IN_USE: Flaw = {
  problem:
    'Some tests do not pass in the worktree. Whether they pass in your own checkout is not known, because another run is at work there.',
  remedy: 'Wait until that run has ended.',
};

const RUNS_IN_CHECKOUT =
  'Edit no file for now: the checks run once in your own checkout. Some tests are red or skipped in the worktree, and may pass there.';

async function tryUsersCheckout(
  ports: LandPorts,
  signal: AbortSignal,
): Promise<{ tree: string; results: CheckResult[] }> {
  const { head, log } = ports;
  const workspace = (await head.worktree?.openUsersCheckout()) ?? head;
  const isUnconfined = isConfinedUnasked(ports);
  if (head.worktree) log.notice('warning', RUNS_IN_CHECKOUT);
  else log.notice('info', 'Some tests are red or skipped in the sandbox, so the checks run once outside it.');
  // Nothing is installed there.
  const checks = workspace.checks.detect().filter((check) => !isLint(check) && check.stage !== 'install');
  const tree = await workspace.snapshots.take();
  const running = { previous: null, outputFile: 'baselines/your-checkout.log', signal, isUnconfined };
  // A run that works in the checkout lets its checks write there anyway, and must not undo an edit of the user's.
  const takesBack = head.worktree ? 'changes' : undefined;
  const plan = { purpose: 'calibration', task: null, tree, workspace, takesBack, ...running } as const;
  return { tree, results: (await tryChecks(ports, plan, (runner) => runner.run(checks))).judged };
}
