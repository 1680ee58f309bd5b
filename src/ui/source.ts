import type { Command } from '../engine/log/commands.ts';
import type { RunEvent } from '../engine/log/events.ts';
import type { RunState } from '../engine/log/state.ts';
import type { LiveOutput } from '../live-output.ts';

/** A run as the screens see it: the engine in this process, or a log that another process writes. */
export interface RunSource {
  /** It is changed in place, and each change is followed by an event. */
  readonly state: RunState;
  /** Where the run's folder is. */
  folder: string;
  /** Whether a runner is working on it. */
  readonly alive: boolean;
  /** The agents and checks that are producing output now. */
  readonly liveOutputs: readonly LiveOutput[];
  /** A file of the run's folder, or null. */
  read(name: string): string | null;
  /** Changes when that file does. */
  stamp(name: string): string;
  /** A reader of the run's log from its start. Each `read` goes on where the last one ended. */
  openLog(): LogReader;
  subscribe(listener: (event: RunEvent) => void): () => void;
  /** Absent when the run can only be watched, or has not started yet. */
  readonly send?: (command: Command) => void;
}

export interface LogReader {
  readonly state: RunState;
  /** `onEvent` sees each event with the `state` that it led to. */
  read(onEvent: (event: RunEvent) => void): unknown;
}

/** A task list with no run behind it yet. */
export const beforeAnyRun = (state: RunState): RunSource => ({
  state,
  folder: '',
  alive: true,
  liveOutputs: [],
  read: () => null,
  stamp: () => '',
  openLog: () => ({ state, read: () => {} }),
  subscribe: () => () => {},
});
