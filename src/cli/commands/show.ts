// The commands that show a run, and change nothing.

import { once } from 'node:events';
import { join } from 'node:path';
import { openInBrowser } from '../../adapters/host/browser.ts';
import { SecretKeeper } from '../../adapters/secrets/keeper.ts';
import type { FollowedRun } from '../../adapters/socket/followed-run.ts';
import { RunClient } from '../../adapters/socket/run-client.ts';
import { readComments } from '../../adapters/store/comments-file.ts';
import { JournalReader } from '../../adapters/store/journal.ts';
import { isLive } from '../../adapters/store/lock.ts';
import { runIds } from '../../adapters/store/runs.ts';
import { type RunDiff, readRunDiff } from '../../adapters/workspace/run-diff.ts';
import { quote } from '../../engine/checklist/edits.ts';
import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import { objectionTo } from '../../engine/goal/approval.ts';
import { isMerged } from '../../engine/land/merge-state.ts';
import { withChecklistOf } from '../../engine/land/run-paths.ts';
import { REPORT_FILE, REPORT_PAGE, runFolder } from '../../engine/log/file-names.ts';
import { EXIT_CODE } from '../../engine/log/halt.ts';
import { publicEvent, publicStatus } from '../../engine/log/public-json.ts';
import { exitCodeOf, lastSession, unfinishedUpdate } from '../../engine/log/queries.ts';
import { readRunSummaries } from '../../engine/log/run-summary.ts';
import { plainText } from '../../engine/text/clean.ts';
import { canShowDashboard } from '../../ui/dashboard/terminal.ts';
import { followPlain } from '../../ui/plain/follow.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import { colourDiff, countByFile, isBinaryData, statLines } from '../../ui/text/diff.ts';
import { linesOf } from '../../ui/text/fit.ts';
import { logSections } from '../../ui/text/logs.ts';
import { unsentCommentsLines } from '../../ui/text/needs.ts';
import { eventLines, runListLines, statusLines } from '../../ui/text/status.ts';
import { adapters } from '../adapters.ts';
import { describeRefusedStart, exitCodeFor } from '../background.ts';
import { baseNow } from '../base-now.ts';
import { complain, onStopSignal } from '../exit.ts';
import { type Flags, loadProject } from '../project.ts';
import { chooseRun, openSavedRun, runsNamedBy } from '../saved-run.ts';

type StatusFlags = Flags & { events?: number; all?: boolean; wait?: boolean };

export async function status(flags: StatusFlags, wantedRun: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  if (flags.all) {
    const runs = await readRunSummaries(adapters.runs, stateFolder, runsNamedBy(project, flags) ?? runIds(stateFolder));
    if (flags.json) printJson({ version: 1, runs });
    else printLines(runListLines(runs, outputWidth()));
    return 0;
  }

  const choose = (): Promise<string> => chooseRun(project, flags, wantedRun);
  const waited = flags.wait && runIds(stateFolder).length > 0 ? await untilEnded(stateFolder, await choose()) : null;
  const wasRefused = wantedRun === undefined && tellOfRefusedStart(project);
  const code = waited && wasRefused ? EXIT_CODE.cannotStart : (waited?.code ?? EXIT_CODE.done);
  // A run that could not start has been removed.
  const runId = waited && runIds(stateFolder).includes(waited.runId) ? waited.runId : await choose();
  const folder = runFolder(stateFolder, runId);
  const reader = new JournalReader(folder);
  const events = reader.read();
  const merged = await isMerged(adapters, project, reader.state);
  const state = { ...reader.state, merged, base: merged ? null : await baseNow(project, reader.state, complain) };
  const alive = await isLive(stateFolder, runId);
  const count = Math.min(flags.events ?? 0, events.length);
  if (flags.json) {
    const lastEvents = events.slice(events.length - count).map((event) => publicEvent(event, state));
    printJson({ ...publicStatus(state, alive), runId, events: flags.events === undefined ? undefined : lastEvents });
  } else {
    printLines(statusLines(state, alive, outputWidth(), join(folder, REPORT_FILE)));
    const isPlanWritten = !state.started?.goal || state.planning.phase === 'written';
    const objection = isPlanWritten && !alive ? objectionTo(adapters, withChecklistOf(project, state)) : null;
    if (objection !== null) printLines([plainText(objection)]);
    printLines([...unsentCommentsLines(readComments(folder).length), ...eventLines(events, count)]);
  }
  return code;
}

/** Returns whether the last start was refused. Throws that instead, if there is no run to show. */
function tellOfRefusedStart(project: Project): boolean {
  const refused = describeRefusedStart(project);
  if (refused === null) return false;
  if (runIds(project.stateFolder).length === 0) throw new UserError(refused);
  complain(refused);
  return true;
}

/** A runner that has written a plan may go on to another run, which is then the one that counts. */
async function untilEnded(stateFolder: string, runId: string): Promise<{ runId: string; code: number }> {
  const client = new RunClient(stateFolder, 'follower');
  const first = await client.open(runId);
  await client.follow(() => !client.run?.alive);
  const last = client.run ?? first;
  return { runId: last.runId, code: client.exitCode ?? exitCodeOf(last.state) };
}

export async function attach(flags: Flags, wantedRun: string | undefined): Promise<number> {
  const project = loadProject(flags);
  tellOfRefusedStart(project);
  const runId = await chooseRun(project, flags, wantedRun);
  if (canShowDashboard()) {
    const { RunScreen } = await import('../run-screen.ts');
    return exitCodeFor(await RunScreen.attach(project, flags, runId));
  }
  const client = new RunClient(project.stateFolder, 'follower');
  const first = await client.open(runId);
  const printStatus = ({ state, alive, folder }: FollowedRun): void =>
    printLines(statusLines(state, alive, outputWidth(), join(folder, REPORT_FILE)));
  printStatus(first);
  if (!first.alive) return 0;
  let stopPrinting = followPlain(first);
  client.on('run', (run) => {
    stopPrinting();
    stopPrinting = followPlain(run);
  });
  await Promise.race([new Promise(onStopSignal), client.follow(() => !client.run?.alive)]);
  printStatus(client.run ?? first);
  return 0;
}

export async function report(flags: Flags & { open?: boolean }, wantedRun: string | undefined): Promise<number> {
  const { project, state, read } = await openSavedRun(flags, wantedRun);
  const folder = runFolder(project.stateFolder, state.started?.runId ?? '');
  // A run that is under way or was killed has none yet, or an old one. One of an earlier release has no page.
  const isCurrent = state.ended !== null && read(flags.open ? REPORT_PAGE : REPORT_FILE) !== null;
  if (!isCurrent)
    (await import('../write-reports.ts')).writeReports(
      folder,
      state,
      new SecretKeeper(project.workspace, project.settings),
    );
  if (!flags.open) {
    printLines(linesOf(read(REPORT_FILE) ?? ''));
    return 0;
  }
  const page = join(folder, REPORT_PAGE);
  const problem = await openInBrowser(page);
  if (problem !== null) throw new UserError(`No browser could be opened (${problem}). The page is ${page}`);
  printLines([plainText(page)]);
  return 0;
}

export async function logs(flags: Flags, wantedRun: string | undefined): Promise<number> {
  const { state, tasks, read } = await openSavedRun(flags, wantedRun);
  const own = flags.task === undefined ? state.own.sessions : [];
  for (const lines of logSections(own, tasks, read)) printLines(lines);
  return 0;
}

type DiffFlags = Flags & { stat?: boolean; nameOnly?: boolean };

export async function diff(flags: DiffFlags, wantedRun: string | undefined): Promise<number> {
  const { project, state, tasks } = await openSavedRun(flags, wantedRun);
  const unseen = tasks.find((task) => lastSession(task)?.seen === null);
  if (unseen) {
    complain(
      `The last session on ${quote(unseen)} is running or was cut off. Its changes show here once the runner has looked at them.`,
    );
  }
  const update = flags.task === undefined ? unfinishedUpdate(state) : undefined;
  if (update) complain('An unfinished update is left out. "agy-runner diff --task update" shows how far it has got.');
  const shown = tasks.filter((task) => flags.task !== undefined || (task.state !== 'rolledBack' && task !== update));
  const runDiff = await readRunDiff(project, state, shown);
  const files = countByFile(runDiff.changes);
  if (flags.stat) printLines(statLines(files));
  else if (flags.nameOnly) printLines(files.map(({ path }) => path));
  else await printPatch(runDiff);
  return 0;
}

/** A pipe gets the bytes, for `git apply`. A terminal gets nothing that it would act on. */
async function printPatch({ patch }: RunDiff): Promise<void> {
  let wasMasked = false;
  for await (const { bytes, isMasked } of patch()) {
    wasMasked ||= isMasked;
    if (process.stdout.isTTY)
      printLines(
        linesOf(bytes.toString())
          .filter((line) => !isBinaryData(line))
          .map(colourDiff),
      );
    else if (!process.stdout.write(bytes)) await once(process.stdout, 'drain');
  }
  if (wasMasked) complain('Secrets are masked in this patch, so applying it would not give the same files.');
}
