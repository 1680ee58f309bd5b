import { join } from 'node:path';
import { JournalReader } from '../../adapters/store/journal-reader.ts';
import { liveRunIds } from '../../adapters/store/lock.ts';
import { readRunSummaries } from '../../adapters/store/run-summaries.ts';
import { runFolder, runIds } from '../../adapters/store/runs.ts';
import { objectionTo } from '../../adapters/workspace/approval.ts';
import { withChecklistOf } from '../../adapters/workspace/run-paths.ts';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { publicEvent, publicStatus } from '../../engine/log/public-json.ts';
import { plainText } from '../../engine/text/clean.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import { eventLines, runListLines, statusLines } from '../../ui/text/status.ts';
import { type Flags, loadProject } from '../project.ts';
import { chooseRun, runsNamedBy } from '../saved-run.ts';

type StatusFlags = Flags & { events?: number; all?: boolean };

export default async function status(flags: StatusFlags, wantedRun: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  const live = await liveRunIds(stateFolder);
  if (flags.all) {
    const runs = readRunSummaries(stateFolder, runsNamedBy(project, flags) ?? runIds(stateFolder), live);
    if (flags.json) printJson({ version: 1, runs });
    else printLines(runListLines(runs, outputWidth()));
    return 0;
  }

  const runId = await chooseRun(project, flags, wantedRun);
  const folder = runFolder(stateFolder, runId);
  const reader = new JournalReader(folder);
  const events = reader.read();
  const { state } = reader;
  if (state.started?.worktree) {
    const { noteMergeByHand } = await import('../../adapters/workspace/merge-state.ts');
    await noteMergeByHand(project, state);
  }
  const alive = live.has(runId);
  const count = Math.min(flags.events ?? 0, events.length);
  if (flags.json) {
    const lastEvents = events.slice(events.length - count).map((event) => publicEvent(event, state));
    printJson({ ...publicStatus(state, alive), runId, events: flags.events === undefined ? undefined : lastEvents });
  } else {
    printLines(statusLines(state, alive, outputWidth(), join(folder, REPORT_FILE)));
    const isPlanWritten = !state.started?.goal || state.planning.phase === 'written';
    const objection = isPlanWritten && !alive ? objectionTo(withChecklistOf(project, state)) : null;
    if (objection !== null) printLines([plainText(objection)]);
    printLines(eventLines(events, count));
  }
  return 0;
}
