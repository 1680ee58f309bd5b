import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { BaseComparison, RunEvent } from '../../engine/log/events.ts';
import { outputFile, runFolder } from '../../engine/log/file-names.ts';
import { applyEvent } from '../../engine/log/fold.ts';
import { HaltError } from '../../engine/log/halt.ts';
import { activeTasks, allActivities, lastSession } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import type { LiveOutput, Pane } from '../../live-output.ts';
import type { JournalReader } from '../store/journal.ts';
import type { RunFolderView } from '../store/run-files.ts';
import { viewRunFolder } from '../store/run-files.ts';
import { readIfThere } from '../store/text-file.ts';

type Presence = Pick<FollowedRun, 'alive' | 'isConnected' | 'whyWatchOnly' | 'liveOutputs'>;

/** A run that another process may be writing. It only reads. */
export class FollowedRun {
  readonly folder: string;
  readonly read: RunFolderView['read'];
  readonly stamp: RunFolderView['stamp'];
  readonly openLog: RunFolderView['openLog'];
  alive = false;
  isConnected = false;
  /** Why its runner takes nothing from here. */
  whyWatchOnly: string | null = null;
  liveOutputs: readonly LiveOutput[] = [];
  /** Its state may then hold an end that could not be logged. */
  hasHeardEvents = false;
  private readonly reader: JournalReader;
  private readonly emitter = new EventEmitter<{ event: [RunEvent]; change: [isUrgent: boolean] }>();

  constructor(
    stateFolder: string,
    readonly runId: string,
  ) {
    const view = viewRunFolder(runFolder(stateFolder, runId));
    ({ folder: this.folder, read: this.read, stamp: this.stamp, openLog: this.openLog } = view);
    this.reader = view.openLog();
  }

  get state(): RunState {
    return this.reader.state;
  }

  subscribe(listener: (event: RunEvent) => void): () => void {
    this.emitter.on('event', listener);
    return () => this.emitter.off('event', listener);
  }

  onChange(listener: (isUrgent: boolean) => void): () => void {
    this.emitter.on('change', listener);
    return () => this.emitter.off('change', listener);
  }

  change(changes: Partial<Presence>, isUrgent = false): void {
    const isSame = Object.entries(changes).every(([name, value]) => this[name as keyof Presence] === value);
    Object.assign(this, changes);
    if (!isSame) this.emitter.emit('change', isUrgent);
  }

  /** How the base branch stands now, which may be later than what the log says. */
  noteBase(base: BaseComparison | null): void {
    this.state.base = base;
    this.emitter.emit('change', false);
  }

  /** An event from the runner. Those before it that were missed are read from the log. */
  hear(event: RunEvent, number: number): void {
    if (number > this.state.eventCount + 1) this.catchUp((missed) => this.announce(missed));
    if (number !== this.state.eventCount + 1) return;
    this.hasHeardEvents = true;
    applyEvent(this.state, event);
    this.announce(event);
  }

  /** Reads the log, and calls `onReached` when the state has this many events, so that it can listen to the rest. */
  takeUpAt(eventCount: number, onReached: () => void): void {
    if (this.state.eventCount >= eventCount) onReached();
    this.catchUp((event) => {
      if (this.state.eventCount === eventCount) onReached();
      else this.announce(event);
    });
  }

  /** For when no runner can be reached. The outputs are then as they were last saved. */
  readLog(alive: boolean): void {
    if (this.hasHeardEvents) this.catchUp((event) => this.announce(event));
    else this.reader.read((event) => this.announce(event));
    const outputs = alive ? filesBeingWritten(this.state).flatMap((file) => this.outputOf(file) ?? []) : [];
    const areSame =
      outputs.length === this.liveOutputs.length && outputs.every((each) => this.liveOutputs.includes(each));
    this.change({ alive, liveOutputs: areSame ? this.liveOutputs : outputs });
  }

  /** If the log is damaged, it is for the runner to say so. */
  private catchUp(onEvent: (event: RunEvent) => void): void {
    try {
      this.reader.read(onEvent);
    } catch (error) {
      if (!(error instanceof HaltError)) throw error;
    }
  }

  private announce(event: RunEvent): void {
    this.emitter.emit('event', event);
    this.emitter.emit('change', false);
  }

  private outputOf(file: string): LiveOutput | null {
    const path = join(this.folder, file);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return null;
    const known = this.liveOutputs.find((output) => output.file === file);
    if (known?.lastOutputAt === stats.mtimeMs) return known;
    const lines = (readIfThere(path) ?? '').trimEnd().split('\n');
    const pane: Pane = { length: lines.length, line: (index) => lines[index] ?? '' };
    return { file, pane, bytes: stats.size, lastOutputAt: stats.mtimeMs };
  }
}

function filesBeingWritten(state: RunState): string[] {
  const ofChecks = allActivities(state).flatMap(({ check }) => (check?.running ? check.file : []));
  const sessions = activeTasks(state).flatMap((task) => lastSession(task) ?? []);
  return [...ofChecks, ...sessions.filter(({ end }) => end === null).map(outputFile)];
}
