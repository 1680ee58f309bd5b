import type { RunEvent } from './events.ts';
import type { RunState } from './state.ts';

/** The run's `events.jsonl`. */
export interface Journal {
  /** Returns the event as it was stored, once it is on disk. */
  append(event: RunEvent): RunEvent;
  /** Throws the cause if the log is gone or was altered. */
  verify(): void;
}

/** The runs in a state folder. Lists have the oldest first. */
export interface RunStore {
  runIds(stateFolder: string): string[];
  /** A runner that died before its first event left no run. */
  headings(stateFolder: string): RunHeading[];
  /** `checklist` is as a log names it. */
  runsOfChecklist(stateFolder: string, checklist: string): string[];
  /** The newest run of each checklist, with the one that ran last at the front. */
  latestRuns(stateFolder: string): RunHeading[];
  /** Those that living runners are working on. */
  liveRunIds(stateFolder: string): Promise<Set<string>>;
  /** Throws a `HaltError` if the log is damaged. */
  readRun(stateFolder: string, runId: string): RunState;
  /** As `readRun`, but `state` is as far as the log could be read. */
  salvageRun(stateFolder: string, runId: string): { state: RunState; isLogDamaged: boolean; lastActiveAt: number };
  newRunId(stateFolder: string): string;
  /** Makes a run's folder, with these files in it. */
  create(runFolder: string, files: Record<string, string>): void;
  remove(runFolder: string): void;
}

/** A run as the first line of its log describes it. */
export interface RunHeading {
  runId: string;
  /** As the log names it. Null if the line cannot be read, so that the run might be about any checklist. */
  checklist: string | null;
  hasWorktree: boolean;
}

/** The run's folder. Names are relative to it. */
export interface RunFiles {
  locate(name: string): string;
  read(name: string): string | null;
  /** For people to read: known secrets are masked. */
  writeMasked(name: string, text: string): void;
  /** For a copy of the user's own text: exact, atomic and flushed. */
  writeDurable(name: string, text: string): void;
  /** For the runner to rely on: JSON, atomic and flushed, with the name of each secret in place of its value. Returns its digest. */
  writeSealed(name: string, value: object): string;
  /** With the values back in place. Throws if the file is missing, is not JSON, or has another digest. */
  readSealed(name: string, digest?: string): Record<string, unknown>;
  /** Masks a folder's files again, after new secrets have become known. */
  maskAgain(folder: string): void;
  /** What the watchdog noted when this launch was killed. */
  crashNote(launch: string | null): CrashNote | null;
}

export interface CrashNote {
  /** The text of the checklist at that moment. */
  checklist: string | null;
  /** By path: each workspace once the launch's processes were dead. */
  workspaces?: Record<string, { tree: string; outsideFiles: Record<string, string>; ignoredChanged?: string[] }>;
}

/** The engine's only source of time and chance. The machines' timers run on it too. */
export interface Clock {
  now(): number;
  setTimeout(callback: () => void, milliseconds: number): unknown;
  clearTimeout(timer: unknown): void;
  /** From 0 up to, but not including, 1. */
  random(): number;
}
