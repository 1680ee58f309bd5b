import type { RunStore } from './ports.ts';
import { phaseOf, progressOf, type RunPhase } from './queries.ts';
import type { RunState } from './state.ts';

/** One run in `status --all`, and in its JSON. */
export interface RunSummary {
  runId: string;
  state: RunPhase | 'damaged';
  tasksFile: string;
  startedAt: string | null;
  finished: number;
  total: number;
  /** Set for a run that writes its checklist, and does not work through it. */
  planning?: true;
}

/** The runs in reverse, so the newest first. One whose log cannot be read does not hide the others. */
export async function readRunSummaries(
  runs: Pick<RunStore, 'salvageRun' | 'liveRunIds'>,
  stateFolder: string,
  runIds: string[],
): Promise<RunSummary[]> {
  const live = await runs.liveRunIds(stateFolder);
  return runIds.toReversed().map((runId) => {
    const { state, isLogDamaged } = runs.salvageRun(stateFolder, runId);
    return isLogDamaged ? summaryOfDamagedRun(runId) : summaryOfRun(runId, state, live.has(runId));
  });
}

const summaryOfRun = (runId: string, state: RunState, alive: boolean): RunSummary => ({
  runId,
  state: phaseOf(state, alive),
  tasksFile: state.started?.tasksFile ?? '',
  startedAt: state.started?.at ?? null,
  ...progressOf(state),
  ...(state.started?.goal && { planning: true }),
});

const summaryOfDamagedRun = (runId: string): RunSummary => ({
  runId,
  state: 'damaged',
  tasksFile: '',
  startedAt: null,
  finished: 0,
  total: 0,
});
