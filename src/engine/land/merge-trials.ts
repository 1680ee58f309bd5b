import type { BaselineSummary } from '../log/events.ts';
import type { Failure } from '../log/evidence.ts';
import { NO_EVIDENCE } from '../log/evidence.ts';
import { allRecords, MERGE_LANE } from '../log/queries.ts';
import { loadBaseline, nextBaselineName, saveBaseline } from '../task/baseline-files.ts';
import { readersOf } from '../task/task-changes.ts';
import { policyOfUpdate } from '../task/update.ts';
import { baselineOfBoth } from '../verify/both-sides.ts';
import type { Baseline } from '../verify/checks.ts';
import { digestOfChoice, failedWithoutTestNames, withoutOutput } from '../verify/checks.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import type { InspectedWork } from '../verify/verify.ts';
import { verify } from '../verify/verify.ts';
import { startOfRun } from './base-branch.ts';
import type { BasePorts, LandPorts, MergeLane, Sides } from './ports.ts';
import { installIfDue, setUpWorktrees } from './set-up.ts';
import type { ChecksPlan, TrialPorts } from './trial.ts';
import { abandonTrial, tryChecks } from './trial.ts';

/** What it takes to run the checks in the merge lane. */
export type MergeTrialPorts = TrialPorts & Pick<LandPorts, 'secrets' | 'syntax'>;

/** Runs the checks on commits, and on merges of them, in the merge lane. */
export class MergeTrials {
  /** By commit, for those that are made here. */
  private readonly passed = new Map<string, Baseline>();
  private lastPassed: Baseline | null = null;

  private constructor(
    private readonly ports: MergeTrialPorts,
    private readonly base: Pick<BasePorts, 'run' | 'history'>,
    readonly lane: MergeLane,
    private readonly signal: AbortSignal,
  ) {}

  /** `start` is a commit of the base branch. */
  static with<T>(
    ports: MergeTrialPorts,
    base: BasePorts,
    start: string,
    signal: AbortSignal,
    use: (trials: MergeTrials) => Promise<T>,
  ): Promise<T> {
    const { log } = ports;
    return base.withMergeLane(start, async (lane) => {
      try {
        await setUpWorktrees(ports, [lane], signal);
        return await use(new MergeTrials(ports, base, lane, signal));
      } finally {
        for (const { id, place } of [...log.state.openTrials.values()].reverse())
          if (place.lane === MERGE_LANE) abandonTrial(log, id);
      }
    });
  }

  /** What the two must pass together. `ofWork` is given if it is known already. */
  async baselineFor({ work, base, fork: given }: Sides, ofWork?: Baseline): Promise<Baseline> {
    const fork = given ?? (await this.base.history.mergeBase(this.base.run.worktree.repository, work, base));
    const sides = { base: await this.baselineOf(base), work: ofWork ?? (await this.baselineOf(work)) };
    return baselineOfBoth({
      ...sides,
      fork: fork ? await this.baselineOf(fork) : { ...sides.work, checks: [], results: [] },
    });
  }

  /** Why git's tree `tree`, which merges the two, does not pass. Null if it does. The lane is left holding it. */
  async failureOf(tree: string, sides: Sides): Promise<Failure | null> {
    const { ports, lane } = this;
    const baseline = await this.baselineFor(sides);
    const plan = await this.ready('merge', sides.base, tree);
    const work: InspectedWork = {
      changes: [],
      isSameAsBase: false,
      detectedChecks: lane.checks.detect(),
      isLastTask: false,
      isMerge: true,
      evidence: NO_EVIDENCE,
    };
    const update = { key: '', branch: this.base.run.worktree.base, commitsAhead: 0, conflicts: [] };
    const policy = policyOfUpdate(update, ports.settings, []);
    const readers = readersOf(lane.snapshots, plan.tree, [], ports.syntax);
    const { judged } = await tryChecks(ports, plan, (runner) =>
      verify(baseline, work, policy, { ...readers, ...runner }),
    );
    this.lastPassed = judged.failure ? null : judged.baseline;
    return judged.failure;
  }

  /** Says that `commit` has the tree that has passed last, so that it need not be measured. */
  noteCommit(commit: string): void {
    if (this.lastPassed) this.passed.set(commit, this.lastPassed);
  }

  private async baselineOf(commit: string): Promise<Baseline> {
    const { log, files, settings } = this.ports;
    const chosenBy = digestOfChoice(settings);
    const summary = await this.summaryOf(commit);
    const known = this.passed.get(commit) ?? (summary && loadBaseline(this.ports, summary));
    if (known?.chosenBy === chosenBy && !known.results.some(failedWithoutTestNames)) return known;

    const plan = await this.ready('base', commit, commit);
    // It tells which linters and steps of CI are checks.
    const ofRun = log.state.baseline && { ...loadBaseline(this.ports, log.state.baseline), excludedTestFiles: {} };
    const { judged } = await tryChecks(this.ports, plan, (runner) =>
      measureBaseline(this.lane.checks.detect(), ofRun, runner),
    );
    const baseline = { ...judged.baseline, chosenBy, results: judged.baseline.results.map(withoutOutput) };
    const file = `${nextBaselineName(log.state)}.json`;
    log.record({ type: 'commit.measured', commit, baseline: saveBaseline(files, file, plan.tree, baseline) });
    return baseline;
  }

  private async summaryOf(commit: string): Promise<BaselineSummary | null> {
    const { state } = this.ports.log;
    const known =
      state.measuredCommits.get(commit) ??
      allRecords(state).find((task) => task.commit === commit)?.verifiedBy?.baseline;
    return (
      known ??
      (commit === (await startOfRun(this.base.history, this.base.run.worktree.repository, state))
        ? state.firstBaseline
        : null)
    );
  }

  private async ready(purpose: string, head: string, tree: string): Promise<ChecksPlan> {
    const { ports, lane: workspace, signal } = this;
    await workspace.hold(head, tree);
    await installIfDue(ports, { workspace, task: null }, signal);
    const outputFile = `merges/${ports.log.state.trialsStarted + 1}.log`;
    return {
      purpose,
      task: null,
      tree: await workspace.snapshots.take(),
      workspace,
      previous: null,
      outputFile,
      signal,
    };
  }
}
