import type { Live } from '../engine/ports.ts';
import type { Command } from '../engine/run/engine.ts';
import type { RunEvent } from '../engine/run/events.ts';
import type { RunState } from '../engine/run/state.ts';

/** A run as the screens see it: the engine in this process, or a log that another process writes. */
export interface RunSource {
  readonly state: RunState;
  /** Where the run's folder is. */
  folder: string;
  /** Whether a runner is working on it. */
  readonly alive: boolean;
  readonly live: Live | null;
  readonly pauseRequested: boolean;
  /** A file of the run's folder, or null. */
  read(name: string): string | null;
  /** Changes when that file does. */
  stamp(name: string): string;
  subscribe(listener: (event: RunEvent) => void): () => void;
  /** Absent when the run can only be watched. */
  send?(command: Command): void;
}

/** A task list with no run behind it yet. */
export const beforeAnyRun = (state: RunState): RunSource => ({
  ...{ state, folder: '', alive: true, live: null, pauseRequested: false },
  ...{ read: () => null, stamp: () => '', subscribe: () => () => {}, send: () => {} },
});
