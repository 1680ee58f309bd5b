import type { Project } from '../../engine/checklist/project.ts';
import { GitError } from '../../engine/errors.ts';
import { compareWithBase } from '../../engine/land/base-branch.ts';
import { asWorktreeRun } from '../../engine/land/run-paths.ts';
import type { BaseComparison } from '../../engine/log/events.ts';
import type { RunState } from '../../engine/log/state.ts';
// The commands that show a run, and change nothing.

import { once } from 'node:events';
import { join } from 'node:path';
import { JournalReader } from '../../adapters/store/journal.ts';
import { isLive, RunFollower } from '../../adapters/store/live-run.ts';
import { viewRunFolder } from '../../adapters/store/run-files.ts';
import { runIds } from '../../adapters/store/runs.ts';
import { type RunDiff, readRunDiff } from '../../adapters/workspace/run-diff.ts';
import { quote } from '../../engine/checklist/edits.ts';
import { objectionTo } from '../../engine/goal/approval.ts';
import { isMerged } from '../../engine/land/merge-state.ts';
import { withChecklistOf } from '../../engine/land/run-paths.ts';
import { REPORT_FILE, runFolder } from '../../engine/log/file-names.ts';
import { publicEvent, publicStatus } from '../../engine/log/public-json.ts';
import { lastSession } from '../../engine/log/queries.ts';
import { readRunSummaries } from '../../engine/log/run-summary.ts';
import { plainText } from '../../engine/text/clean.ts';
import { canShowDashboard } from '../../ui/dashboard/terminal.ts';
import { followPlain } from '../../ui/plain/follow.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import type { RunSource } from '../../ui/source.ts';
import { colourDiff, countByFile, isBinaryData, statLines } from '../../ui/text/diff.ts';
import { linesOf } from '../../ui/text/fit.ts';
import { logSections } from '../../ui/text/logs.ts';
import { eventLines, runListLines, statusLines } from '../../ui/text/status.ts';
import { adapters } from '../adapters.ts';
import { complain, STOP_SIGNALS } from '../exit.ts';
import { type Flags, loadProject, projectTitle } from '../project.ts';
import { chooseRun, openSavedRun, runsNamedBy } from '../saved-run.ts';

type StatusFlags = Flags & { events?: number; all?: boolean };

export async function status(flags: StatusFlags, wantedRun: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const { stateFolder } = project;
  if (flags.all) {
    const runs = await readRunSummaries(adapters.runs, stateFolder, runsNamedBy(project, flags) ?? runIds(stateFolder));
    if (flags.json) printJson({ version: 1, runs });
    else printLines(runListLines(runs, outputWidth()));
    return 0;
  }

  const runId = await chooseRun(project, flags, wantedRun);
  const folder = runFolder(stateFolder, runId);
  const reader = new JournalReader(folder);
  const events = reader.read();
  const merged = await isMerged(adapters, project, reader.state);
  const state = { ...reader.state, merged, base: merged ? null : await baseNow(project, reader.state) };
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
    printLines(eventLines(events, count));
  }
  return 0;
}

/** The log knows only how the base branch stood when the run last looked. */
async function baseNow(project: Project, state: RunState): Promise<BaseComparison | null> {
  const { worktree } = state.started ?? {};
  const run =
    worktree && adapters.history.isRepository(worktree.repository) && asWorktreeRun(adapters.disk, project, state);
  if (!run) return null;
  return compareWithBase({ ...adapters, run }).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    complain(`Whether the work still merges is not known: ${error.message}`);
    return null;
  });
}

export async function attach(flags: Flags, wantedRun: string | undefined): Promise<number> {
  const project = loadProject(flags);
  const runId = await chooseRun(project, flags, wantedRun);
  const follower = await RunFollower.open(project.stateFolder, runId);
  const source: RunSource = {
    ...viewRunFolder(runFolder(project.stateFolder, runId)),
    state: follower.state,
    subscribe: (listener) => follower.subscribe(listener),
    get alive() {
      return follower.alive;
    },
    get liveOutputs() {
      return follower.liveOutputs;
    },
  };
  if (canShowDashboard()) await watchOnScreen(source, follower, projectTitle(project));
  else await watchInLines(source, follower);
  return 0;
}

async function watchOnScreen(source: RunSource, follower: RunFollower, title: string): Promise<void> {
  const signalled = untilStopped();
  const { FullScreen } = await import('../../ui/dashboard/full-screen.tsx');
  const screen = new FullScreen({ source, title, isReadOnly: true });
  try {
    // A run that has ended may be resumed, so it is followed until the operator leaves.
    await Promise.race([screen.waitForChoice(), signalled, follower.follow(() => false)]);
  } finally {
    screen.close();
  }
}

async function watchInLines(source: RunSource, follower: RunFollower): Promise<void> {
  const signalled = untilStopped();
  const printStatus = (): void =>
    printLines(statusLines(source.state, source.alive, outputWidth(), join(source.folder, REPORT_FILE)));
  printStatus();
  if (!source.alive) return;
  followPlain(source);
  await Promise.race([signalled, follower.follow(() => !source.alive)]);
  printStatus();
}

const untilStopped = (): Promise<unknown> => Promise.race(STOP_SIGNALS.map((signal) => once(process, signal)));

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
  const shown = tasks.filter((task) => flags.task !== undefined || task.state !== 'rolledBack');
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
