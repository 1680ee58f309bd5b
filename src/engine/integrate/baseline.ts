import type { BaselineSummary } from '../log/events.ts';
import type { RunLog } from '../log/run-log.ts';
import { loadBaseline, saveBaseline } from '../task/baseline-files.ts';
import type { ProtectServices } from '../task/protect.ts';
import { sourceChangedSince } from '../task/task-changes.ts';
import { listSome, plural } from '../text/format.ts';
import { type CheckResult, failedWithoutTestNames, isReusable, withoutOutput } from '../verify/checks.ts';
import { measureBaseline } from '../verify/measure-baseline.ts';
import { WorkspaceCheckRunner } from './check-runner.ts';
import type { IntegratorServices } from './ports.ts';

type BaselineServices = ProtectServices & Pick<IntegratorServices, 'head'>;

/**
 * What the checks say of the head. That is the last passing run if the head is still the tree that it passed on, and
 * otherwise a new run. `broken` is a check that fails in a way that no task could be compared against.
 */
export async function baselineOfHead(
  services: BaselineServices,
  knownTree: string | null,
  signal: AbortSignal,
): Promise<{ summary: BaselineSummary; broken?: CheckResult }> {
  const { log, files, settings, head } = services;
  const { state } = log;
  const checks = head.checks.detect();
  if (checks.length === 0 && settings.build.enabled) {
    log.notice(
      'warning',
      'No build or test command was found. Until there is one, a tick rests on the changes alone. Name one with --test.',
    );
  }
  const tree = knownTree ?? (await head.snapshots.take());
  const previous = state.baseline && loadBaseline(services, state.baseline);
  if (state.baseline && previous && isReusable(previous, checks)) {
    const changed = await sourceChangedSince(head.snapshots, state, state.baseline.tree, tree);
    if (changed.length === 0) return { summary: { ...state.baseline, tree } };
  }

  const name = `baselines/${state.baselinesTaken + 1}`;
  const options = { task: null, previous: previous?.checks ?? null, outputFile: `${name}.log`, signal };
  const runner = new WorkspaceCheckRunner(services, head, tree, options);
  const { baseline, newlyRed } = await measureBaseline(checks, previous, runner);
  const left = await runner.collect();
  const summary = saveBaseline(files, `${name}.json`, left.tree, {
    ...baseline,
    results: baseline.results.map(withoutOutput),
  });
  log.record({ type: 'baseline.taken', baseline: summary });
  const broken = baseline.results.find(failedWithoutTestNames);
  warnOfBreakage(log, newlyRed, broken);
  return { summary, broken };
}

function warnOfBreakage(log: RunLog, newlyRed: string[], broken: CheckResult | undefined): void {
  const wasTaskReleased = Boolean(log.state.launch?.tasksReleased);
  const cause = wasTaskReleased ? 'The leftovers of the task that was closed by hand' : 'Changes made outside the run';
  if (newlyRed.length > 0)
    log.notice('warning', `${cause} broke ${plural(newlyRed.length, 'test')}: ${listSome(newlyRed)}`);
  else if (broken && wasTaskReleased) log.notice('warning', `${cause} broke the check "${broken.name}".`);
}
