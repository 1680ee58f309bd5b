import { join } from 'node:path';
import { JournalReader } from '../../adapters/store/journal-reader.ts';
import { liveRunId } from '../../adapters/store/lock.ts';
import { findRunId, readRun, runFolder, runIds } from '../../adapters/store/runs.ts';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { HaltError } from '../../engine/log/halt.ts';
import { publicEvent, publicStatus } from '../../engine/log/public-json.ts';
import { phaseOf, progressOf } from '../../engine/log/queries.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import { eventLines, type RunListing, runListLines, statusLines } from '../../ui/text/status.ts';
import { type Flags, loadProject } from '../project.ts';

export default async function status(
  flags: Flags & { events?: number; all?: boolean },
  wanted: string | undefined,
): Promise<number> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  const live = await liveRunId(stateFolder);
  if (flags.all) {
    const runs = runIds(stateFolder)
      .reverse()
      .map((runId) => listing(stateFolder, runId, runId === live));
    if (flags.json) printJson({ version: 1, runs });
    else printLines(runListLines(runs, outputWidth()));
    return 0;
  }
  const runId = findRunId(stateFolder, wanted);
  const folder = runFolder(stateFolder, runId);
  const reader = new JournalReader(folder);
  const events = reader.read();
  const { state } = reader;
  if (state.started?.worktree)
    await (await import('../../adapters/workspace/merge-state.ts')).noteMergeByHand(project, state);
  const alive = runId === live;
  const count = Math.min(flags.events ?? 0, events.length);
  if (flags.json) {
    const lastEvents = events.slice(events.length - count).map((event) => publicEvent(event, state));
    printJson({ ...publicStatus(state, alive), runId, events: flags.events === undefined ? undefined : lastEvents });
  } else
    printLines([...statusLines(state, alive, outputWidth(), join(folder, REPORT_FILE)), ...eventLines(events, count)]);
  return 0;
}

function listing(stateFolder: string, runId: string, alive: boolean): RunListing {
  try {
    const { state } = readRun(stateFolder, runId);
    return {
      runId,
      state: phaseOf(state, alive),
      tasksFile: state.started?.tasksFile ?? '',
      startedAt: state.started?.at ?? null,
      ...progressOf(state),
    };
  } catch (error) {
    if (!(error instanceof HaltError)) throw error;
    return { runId, state: 'damaged', tasksFile: '', startedAt: null, finished: 0, total: 0 };
  }
}
