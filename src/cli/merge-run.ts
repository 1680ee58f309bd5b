import { checklistFile } from '../adapters/store/checklist-file.ts';
import { runFiles } from '../adapters/store/run-files.ts';
import { syntax } from '../adapters/syntax/syntax.ts';
import type { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import type { Project } from '../engine/checklist/project.ts';
import type { Merged, MergePorts } from '../engine/land/merge.ts';
import { mergeRun } from '../engine/land/merge.ts';
import { MergeTrials } from '../engine/land/merge-trials.ts';
import type { RunEvent } from '../engine/log/events.ts';
import { runFolder } from '../engine/log/file-names.ts';
import type { RunState } from '../engine/log/state.ts';
import { judgingPorts } from '../engine/manage/ports.ts';
import { loadBaseline } from '../engine/task/baseline-files.ts';
import { applyCheckFlags, checkFlagsOf } from '../engine/verify/chosen-checks.ts';
import { adapters } from './adapters.ts';
import { openLog } from './saved-run.ts';
import { wireStoppedRun } from './stopped-run.ts';
import { givenRules, wireBase } from './wire.ts';
import { writeReports } from './write-reports.ts';

interface MergeRequest {
  wantsLine: boolean;
  signal: AbortSignal;
  onEvent(event: RunEvent, state: RunState): void;
}

/** Connects `merge` to a run whose lock is held. It does not need the run's own worktree, which may be gone. */
export async function mergeLocked(
  project: Project,
  lock: WorkspaceLock,
  runId: string,
  { wantsLine, signal, onEvent }: MergeRequest,
): Promise<Merged> {
  const log = openLog(project, runId, lock, onEvent);
  const { state } = log;
  const files = runFiles(runFolder(project.stateFolder, runId), lock.secrets);

  const withTrials: MergePorts['withTrials'] = async (run, start, use) => {
    if (state.baseline)
      applyCheckFlags(project.settings, checkFlagsOf(loadBaseline({ log, files }, state.baseline), project.settings));
    const wiring = await wireStoppedRun(project, lock, state, { isInCheckout: false, commits: true });
    lock.endStart();
    const folders = {
      clock: adapters.clock,
      files,
      secrets: lock.secrets,
      checklist: checklistFile(project.tasksFile),
    };
    const ports = { ...judgingPorts(folders, project.settings, givenRules(wiring, false), log), syntax };
    return MergeTrials.with(ports, wireBase(wiring, run), start, signal, use);
  };
  try {
    return await mergeRun({ ...adapters, log, withTrials, signal }, project, wantsLine);
  } finally {
    writeReports(runFolder(project.stateFolder, runId), state, lock.secrets);
  }
}
