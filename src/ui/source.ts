import type { RunEvent } from '../engine/log/events.ts';
import type { RunState } from '../engine/log/state.ts';
import type { LiveOutput } from '../live-output.ts';

/** A run as the screens see it. Another process writes it. */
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
  /** For any change, be it an event or not. `isUrgent`: rows have come that the screen has asked for. */
  onChange(listener: (isUrgent: boolean) => void): () => void;
  /** Whether its runner is connected. */
  readonly isConnected: boolean;
  /** Why its runner takes nothing from here. */
  readonly whyWatchOnly: string | null;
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
  onChange: () => () => {},
  isConnected: false,
  whyWatchOnly: null,
});
