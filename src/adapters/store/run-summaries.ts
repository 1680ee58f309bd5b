import { HaltError } from '../../engine/log/halt.ts';
import { type RunSummary, summaryOfDamagedRun, summaryOfRun } from '../../engine/log/run-summary.ts';
import { readRun } from './runs.ts';

/** The runs in reverse, so the newest first. One whose log cannot be read does not hide the others. */
export function readRunSummaries(stateFolder: string, runIds: string[], live: Set<string>): RunSummary[] {
  return runIds.toReversed().map((runId) => {
    try {
      return summaryOfRun(runId, readRun(stateFolder, runId).state, live.has(runId));
    } catch (error) {
      if (error instanceof HaltError) return summaryOfDamagedRun(runId);
      throw error;
    }
  });
}
