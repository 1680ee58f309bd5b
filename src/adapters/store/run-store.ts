// Lists, reads, makes and removes runs.

import { closeSync, existsSync, mkdirSync, openSync, readFileSync, readSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ordinalOf, runFolder } from '../../engine/log/file-names.ts';
import { HaltError } from '../../engine/log/halt.ts';
import type { RunHeading, RunStore } from '../../engine/log/ports.ts';
import type { RunState } from '../../engine/log/state.ts';
import { removeFolder } from './folders.ts';
import { JournalReader, journalPath } from './journal.ts';
import { liveRunIds } from './lock.ts';
import { newRunId, readingCopiesOfRun, runIds } from './runs.ts';
import { replaceFile } from './text-file.ts';

/** The first event holds a few paths. */
const MAX_FIRST_LINE_BYTES = 65_536;

export const runStore: RunStore = {
  runIds,
  headings: runHeadings,
  runsOfChecklist,
  latestRuns,
  liveRunIds,
  readRun,
  salvageRun,
  newRunId,
  create(folder, files) {
    mkdirSync(folder, { mode: 0o700 });
    for (const [name, text] of Object.entries(files)) replaceFile(join(folder, name), text, 0o600);
  },
  remove(folder) {
    removeFolder(readingCopiesOfRun(folder));
    // The log goes first, so that what a kill leaves is no run that could be resumed without its files.
    rmSync(journalPath(folder), { force: true });
    rmSync(folder, { recursive: true, force: true });
  },
};

export function readRun(stateFolder: string, runId: string): RunState {
  const reader = new JournalReader(runFolder(stateFolder, runId));
  reader.read();
  return reader.state;
}

function salvageRun(stateFolder: string, runId: string): ReturnType<RunStore['salvageRun']> {
  const folder = runFolder(stateFolder, runId);
  const reader = new JournalReader(folder);
  let isLogDamaged = false;
  try {
    reader.read();
  } catch (error) {
    if (!(error instanceof HaltError)) throw error;
    isLogDamaged = true;
  }
  return { state: reader.state, isLogDamaged, lastActiveAt: reader.state.lastEventAt || statSync(folder).mtimeMs };
}

function runHeadings(stateFolder: string): RunHeading[] {
  return runIds(stateFolder).flatMap((runId) => headingOf(stateFolder, runId) ?? []);
}

export function headingOf(stateFolder: string, runId: string): RunHeading | null {
  const start = startOf(journalPath(runFolder(stateFolder, runId)));
  if (!start.includes('\n')) return null;
  try {
    const { tasksFile, worktree } = JSON.parse(start.slice(0, start.indexOf('\n')));
    return { runId, checklist: typeof tasksFile === 'string' ? tasksFile : null, hasWorktree: Boolean(worktree) };
  } catch {
    return { runId, checklist: null, hasWorktree: false };
  }
}

function runsOfChecklist(stateFolder: string, checklist: string): string[] {
  return runHeadings(stateFolder)
    .filter((run) => (run.checklist ?? checklist) === checklist)
    .map(({ runId }) => runId);
}

function latestRuns(stateFolder: string): RunHeading[] {
  const newest = [...new Map(runHeadings(stateFolder).map((run) => [run.checklist, run])).values()];
  if (newest.length <= 1) return newest;
  const timed = newest.map((run) => ({ run, time: lastWorkedAt(runFolder(stateFolder, run.runId)) }));
  timed.sort(
    (one, other) => other.time.localeCompare(one.time) || ordinalOf(other.run.runId) - ordinalOf(one.run.runId),
  );
  return timed.map(({ run }) => run);
}

/** The time of its last event, other than a merge. It is read as text, so that a damaged log has one too. */
function lastWorkedAt(folder: string): string {
  const lines = readFileSync(journalPath(folder), 'latin1').split('\n');
  const last = lines.findLast((line) => line.includes('"at":"') && !line.includes('"type":"run.merged"'));
  return /"at":"([^"]*)"/.exec(last ?? '')?.[1] ?? '';
}

function startOf(path: string): string {
  if (!existsSync(path)) return '';
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(MAX_FIRST_LINE_BYTES);
    const length = readSync(file, bytes);
    // A line that is longer than any first event has been damaged.
    return bytes.toString('utf8', 0, length) + (length === bytes.length ? '\n' : '');
  } finally {
    closeSync(file);
  }
}
