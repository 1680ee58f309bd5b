import { UserError } from '../errors.ts';
import type { BaselineSummary } from '../log/events.ts';
import type { RunLog } from '../log/run-log.ts';
import { loadBaseline, nextBaselineName, saveBaseline } from '../task/baseline-files.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { listSome, plural } from '../text/format.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  describeResult,
  digestOfChoice,
  failedWithoutTestNames,
  hasPassed,
  isLint,
  isReusable,
  lacksBuildAndTests,
  lastLineOf,
  withoutOutput,
} from '../verify/checks.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import { isPrivate } from '../verify/protected.ts';
import { describeUnrunTests } from '../verify/stages/unchecked.ts';
import type { LandPorts } from './ports.ts';
import { installIfDue } from './set-up.ts';
import { type ChecksPlan, tryChecks } from './trial.ts';

export interface HeadBaseline {
  summary: BaselineSummary;
  /** A check that fails in a way that no task could be compared against. */
  broken?: CheckResult;
}

/**
 * What the checks say of the head. That is the last passing run if the head is still the tree that it passed on, and
 * otherwise, or with `isAgain`, a new run.
 */
export async function baselineOfHead(
  ports: LandPorts,
  { isForSideLane, isAgain = false }: { isForSideLane: boolean; isAgain?: boolean },
  signal: AbortSignal,
): Promise<HeadBaseline> {
  const { log, files, settings, head, slots } = ports;
  const { state } = log;
  let checks = head.checks.detect();
  if (lacksBuildAndTests(checks) && settings.build.enabled) {
    log.notice(
      'warning',
      'No build or test command was found. Until there is one, a tick rests on the changes alone. Name one with --test.',
    );
  }
  let tree = await head.snapshots.take();
  if (isForSideLane) await assertAllIsCommitted(ports, tree);
  const chosenBy = digestOfChoice(settings);
  const previous = state.baseline && loadBaseline(ports, state.baseline);
  if (!isAgain && state.baseline && previous?.chosenBy === chosenBy && isReusable(previous, checks)) {
    const changed = await sourceChangedSince(head.snapshots, state, state.baseline.tree, tree);
    if (changed.length === 0) {
      if (!state.launch?.isCalibrated) await warnOfGaps(ports, previous, tree);
      return { summary: { ...state.baseline, tree } };
    }
  }

  if (await installIfDue(ports, { workspace: head, task: null }, signal)) {
    checks = head.checks.detect();
    tree = await head.snapshots.take();
  }
  const name = nextBaselineName(state);
  const running = { previous: previous?.checks ?? null, outputFile: `${name}.log`, signal };
  const plan = { purpose: 'baseline', task: null, tree, workspace: head, ...running };
  const untried = checks.filter((check) => isLint(check) && !hasPassed(previous?.results ?? [], check.name));
  const trusted = checks.filter((check) => !untried.includes(check));
  const { judged, left } = await slots.alone(signal, () =>
    tryChecks(ports, plan, (runner) => measureBaseline(trusted, previous, runner)),
  );
  const { newlyRed } = judged;
  const broken = judged.baseline.results.find(failedWithoutTestNames);
  const ofLinters = await tryLinters(ports, { ...plan, tree: left.tree }, broken ? [] : untried);
  const baseline = { ...judged.baseline, checks, results: [...judged.baseline.results, ...ofLinters.results] };
  // Tests that an undone task had made pass are expected failures again.
  const redByUndo = state.hasUncheckedUndo ? newlyRed : [];
  const summary = saveBaseline(files, `${name}.json`, ofLinters.tree, {
    ...baseline,
    expectedFailures: [...baseline.expectedFailures, ...redByUndo],
    chosenBy,
    results: baseline.results.map(withoutOutput),
  });
  log.record({ type: 'baseline.taken', baseline: summary });
  if (redByUndo.length === 0) warnOfBreakage(log, newlyRed, broken);
  if (!broken) await warnOfGaps(ports, baseline, tree);
  return { summary, broken };
}

/** What linters keep for their next run, and a project may have forgotten to ignore. */
const LINTERS_CACHE = /\.tsbuildinfo$|(^|\/)\.\w*cache\b/;

/** A linter or a step of CI is a check only if it changes no file. Each has a trial of its own, which tells what it changed. */
async function tryLinters(
  ports: LandPorts,
  plan: ChecksPlan,
  linters: Check[],
): Promise<{ results: CheckResult[]; tree: string }> {
  const results: CheckResult[] = [];
  let { tree } = plan;
  for (const linter of linters) {
    const { judged, left } = await tryChecks(ports, { ...plan, tree, takesBack: 'changes' }, (runner) =>
      runner.run([linter]),
    );
    const rewrote = left.takenBack.filter((path) => !LINTERS_CACHE.test(path));
    results.push(
      ...judged.map((result): CheckResult => (rewrote.length > 0 ? { ...result, outcome: 'failed', rewrote } : result)),
    );
    tree = left.tree;
  }
  return { results, tree };
}

/** An edit that is only on the head's disk would pass a side lane's checks and be in no commit. */
async function assertAllIsCommitted(
  { log, head, repository, rules }: Pick<LandPorts, 'log' | 'rules' | 'head' | 'repository'>,
  tree: string,
): Promise<void> {
  const { state } = log;
  const isCopiedIn = (path: string): boolean =>
    rules.planDocuments.includes(path) || Boolean(head.worktree?.wasCopiedIn(path));
  const changed = (await sourceChangedSince(head.snapshots, state, state.baseline?.tree ?? tree, tree)).filter(
    (path) => !isPrivate(path) && !isCopiedIn(path) && !state.rewrittenByChecks.has(path),
  );
  const dirty = changed.length > 0 ? ((await repository?.dirtyPaths()) ?? []) : [];
  const uncommitted = changed.filter((path) => dirty.includes(path));
  if (uncommitted.length === 0) return;
  throw new UserError(
    `The run's worktree ${head.path} has changes that are in no commit: ${listSome(uncommitted)}. Commit them there, or take them back.`,
  );
}

/** What a tick will not stand for. */
async function warnOfGaps(
  { log, head, settings }: Pick<LandPorts, 'log' | 'settings' | 'head'>,
  { checks, results }: Pick<Baseline, 'checks' | 'results'>,
  tree: string,
): Promise<void> {
  for (const result of results.filter((each) => isLint(each) && each.outcome !== 'passed')) {
    const isFromCi = checks.some((check) => check.name === result.name && check.isFromCi);
    const what = result.rewrote ? `changed ${listSome(result.rewrote)}` : describeResult(result);
    const effect = isFromCi || result.rewrote ? 'is not run again' : 'blocks no task until it has passed once';
    const end = result.rewrote || result.isMissing ? '' : lastLineOf(result);
    log.notice('warning', `The check "${result.name}" ${what} before any work, so it ${effect}.${end}`);
  }
  const unrun = settings.build.runTests ? await describeUnrunTests(results, () => head.snapshots.paths(tree)) : null;
  if (unrun)
    log.notice('warning', `No test stands behind a tick: ${unrun}. Name a command that runs them with --test.`);
}

function warnOfBreakage(log: RunLog, newlyRed: string[], broken: CheckResult | undefined): void {
  const wasTaskReleased = Boolean(log.state.launch?.tasksReleased);
  const cause = wasTaskReleased ? 'The leftovers of the task that was closed by hand' : 'Changes made outside the run';
  if (newlyRed.length > 0)
    log.notice('warning', `${cause} broke ${plural(newlyRed.length, 'test')}: ${listSome(newlyRed)}`);
  else if (broken && wasTaskReleased) log.notice('warning', `${cause} broke the check "${broken.name}".`);
}
