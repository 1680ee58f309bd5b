// Which run a command is about.

import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { UserError } from '../../engine/errors.ts';
import { journalPath } from './journal.ts';
import { liveRunIds } from './lock.ts';
import { ordinalOf, runFolder, runIds } from './runs.ts';

/** The first event holds a few paths. */
const MAX_FIRST_LINE_BYTES = 65_536;

/** A run as the first line of its log describes it. */
export interface RunHeading {
  runId: string;
  /** As the log names it. Null if the line cannot be read, so that the run might be about any checklist. */
  checklist: string | null;
  hasWorktree: boolean;
}

/** Oldest first. A runner that died before its first event left no run. */
export const runHeadings = (stateFolder: string): RunHeading[] =>
  runIds(stateFolder).flatMap((runId) => headingOf(stateFolder, runId) ?? []);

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

/** Oldest first. */
export const runsOfChecklist = (stateFolder: string, checklist: string): string[] =>
  runHeadings(stateFolder)
    .filter((run) => (run.checklist ?? checklist) === checklist)
    .map(({ runId }) => runId);

/** The newest run of each checklist, with the one that ran last at the front. */
export function latestRuns(stateFolder: string): RunHeading[] {
  const newest = [...new Map(runHeadings(stateFolder).map((run) => [run.checklist, run])).values()];
  if (newest.length <= 1) return newest;
  const timed = newest.map((run) => ({ run, time: lastWorkedAt(runFolder(stateFolder, run.runId)) }));
  timed.sort(
    (one, other) => other.time.localeCompare(one.time) || ordinalOf(other.run.runId) - ordinalOf(one.run.runId),
  );
  return timed.map(({ run }) => run);
}

/** The run that the user named, by its id or its number; else the newest of `checklist`; else the one that ran last. */
export async function findRunId(
  stateFolder: string,
  wanted?: string,
  checklist: string | null = null,
  isPreferred = (_: RunHeading): boolean => true,
): Promise<string> {
  const ids = runIds(stateFolder);
  const newest = ids.at(-1);
  if (newest === undefined) throw new UserError(`There are no runs in ${stateFolder}. Start one with "agy-runner".`);
  if (wanted === undefined && checklist === null) {
    const live = await liveRunIds(stateFolder);
    const all = latestRuns(stateFolder);
    const latest = (all.some(isPreferred) ? all.filter(isPreferred) : all).map(({ runId }) => runId);
    return latest.find((runId) => live.has(runId)) ?? latest[0] ?? newest;
  }
  const found =
    wanted === undefined
      ? runsOfChecklist(stateFolder, checklist ?? '').at(-1)
      : ids.findLast((id) => id === wanted || ordinalOf(id) === Number(wanted));
  if (found) return found;
  const which = wanted === undefined ? `of ${checklist}` : `"${wanted}"`;
  throw new UserError(`There is no run ${which}. "agy-runner status --all" lists them.`);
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
