import { join } from 'node:path';
import { JournalReader } from '../../adapters/store/journal.ts';
import { liveRunId } from '../../adapters/store/lock.ts';
import { findRunId, readRun, runFolder, runIds } from '../../adapters/store/runs.ts';
import { HaltError } from '../../engine/errors.ts';
import { phaseOf, progressOf, statusOf } from '../../engine/report/overview.ts';
import { REPORT_FILE } from '../../engine/run/file-names.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import { eventLines, type RunListing, runListLines, statusLines } from '../../ui/text/status.ts';
import { type Flags, loadProject } from '../project.ts';

export default async function status(
  flags: Flags & { events?: number; all?: boolean },
  wanted: string | undefined,
): Promise<number> {
  const { stateFolder } = loadProject(flags);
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
  const count = flags.events ?? 0;
  if (flags.json)
    printJson({
      ...statusOf(reader.state, runId === live),
      runId,
      ...(flags.events === undefined ? {} : { events: events.slice(events.length - Math.min(count, events.length)) }),
    });
  else
    printLines([
      ...statusLines(reader.state, runId === live, outputWidth(), join(folder, REPORT_FILE)),
      ...eventLines(events, count),
    ]);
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
