import { HaltError } from '../../engine/log/halt.ts';
import { type RunSummary, summaryOfDamagedRun, summaryOfRun } from '../../engine/log/run-summary.ts';
import { readRun, runIds } from './runs.ts';

/** Every run of a project, the newest first. One whose log cannot be read does not hide the others. */
export function readRunSummaries(stateFolder: string, liveRunId: string | null): RunSummary[] {
  return runIds(stateFolder)
    .toReversed()
    .map((runId) => {
      try {
        return summaryOfRun(runId, readRun(stateFolder, runId).state, runId === liveRunId);
      } catch (error) {
        if (error instanceof HaltError) return summaryOfDamagedRun(runId);
        throw error;
      }
    });
}
