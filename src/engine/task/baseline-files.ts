import type { BaselineSummary } from '../log/events.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { upgradeBaselineFile } from '../log/migrate/stored-files.ts';
import type { RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState } from '../log/state.ts';
import {
  type Baseline,
  baselineSchema,
  bindingChecks,
  countTests,
  describeCommand,
  isRed,
  testsOf,
} from '../verify/checks.ts';

const MAX_NAMES_IN_LOG = 200;

/** In the run's folder, and without an extension. */
export const nextBaselineName = ({ baselinesTaken }: RunState): string => `baselines/${baselinesTaken + 1}`;

/** Test results can be large, so they go to a file, and the log gets a summary that points at it. */
export function saveBaseline(files: RunFiles, file: string, tree: string, baseline: Baseline): BaselineSummary {
  const digest = files.writeSealed(file, baseline);
  const red = testsOf(baseline.results).filter(isRed);
  const expectedFailures = [...baseline.expectedFailures, ...Object.keys(baseline.excludedTestFiles)];
  return {
    tree,
    file,
    digest,
    tests: countTests(baseline.results),
    red: red.slice(0, MAX_NAMES_IN_LOG).map(({ id }) => id),
    expectedFailures: expectedFailures.slice(0, MAX_NAMES_IN_LOG),
    stages: [...new Set(baseline.checks.map(({ stage }) => stage))],
    commands: bindingChecks(baseline).map(describeCommand),
  };
}

export function loadBaseline(
  { log, files }: { log: Pick<RunLog, 'state'>; files: RunFiles },
  { file, digest }: BaselineSummary,
): Baseline {
  try {
    return baselineSchema.parse(upgradeBaselineFile(files.readSealed(file, digest)));
  } catch {
    throw new HaltError(
      haltWithCommand(
        'StateDamaged',
        `The saved test results at ${files.locate(file)} are missing or damaged, or were edited after the runner wrote them.`,
        "Check the unfinished task's changes, then drop the run:",
        `agy-runner clean ${log.state.started?.runId} --force`,
      ),
    );
  }
}
