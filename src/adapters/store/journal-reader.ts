import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import { FORMAT_VERSION, type RunEvent } from '../../engine/log/events.ts';
import { EVENTS_FILE } from '../../engine/log/file-names.ts';
import { applyEvent } from '../../engine/log/fold.ts';
import { HaltError, haltWithCommand } from '../../engine/log/halt.ts';
import { LogParser, NewerFormatError } from '../../engine/log/migrate/parser.ts';
import { emptyState, type RunState } from '../../engine/log/state.ts';

/** Folds a run's log, in whichever format it is stored, and can go on reading as it grows. */
export class JournalReader {
  readonly state: RunState = emptyState();
  readonly path: string;
  /** The bytes of whole lines read so far. What lies beyond is a torn line, or one being written. */
  length = 0;
  private parser = new LogParser();
  private linesParsed = 0;
  private eventsParsed = 0;
  private eventsFolded = 0;
  private inode: number | undefined;

  constructor(runFolder: string) {
    this.path = join(runFolder, EVENTS_FILE);
  }

  get storedVersion(): number | null {
    return this.parser.storedVersion;
  }

  get isOldFormat(): boolean {
    return this.storedVersion !== null && this.storedVersion < FORMAT_VERSION;
  }

  /** Returns the events that are new since the last call. `onEvent` sees each with the state that it led to. */
  read(onEvent?: (event: RunEvent) => void): RunEvent[] {
    const events: RunEvent[] = [];
    for (const line of this.newLines()) {
      this.linesParsed++;
      for (const event of this.atLine(() => this.parser.parse(line))) {
        // It may have been folded before the log was rewritten.
        if (++this.eventsParsed <= this.eventsFolded) continue;
        this.atLine(() => applyEvent(this.state, event));
        this.eventsFolded++;
        events.push(event);
        onEvent?.(event);
      }
    }
    return events;
  }

  private newLines(): string[] {
    if (!existsSync(this.path)) return [];
    const file = openSync(this.path, 'r');
    try {
      const { size, ino } = fstatSync(file);
      if (ino !== this.inode) this.startAgain(ino);
      const bytes = Buffer.alloc(Math.max(0, size - this.length));
      readSync(file, bytes, 0, bytes.length, this.length);
      const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
      this.length += whole.length;
      return whole.toString().split('\n').slice(0, -1);
    } finally {
      closeSync(file);
    }
  }

  /** A runner has rewritten the log in the current format. It holds the same events, and then new ones. */
  private startAgain(inode: number): void {
    this.inode = inode;
    this.parser = new LogParser();
    this.length = 0;
    this.linesParsed = 0;
    this.eventsParsed = 0;
  }

  /** Whatever `step` throws is put down to the line that was read last. */
  private atLine<T>(step: () => T): T {
    try {
      return step();
    } catch (error) {
      if (error instanceof NewerFormatError) throw this.tooNew(error.version);
      throw damagedLog(this.path, `is damaged at line ${this.linesParsed} (${messageOf(error)})`);
    }
  }

  private tooNew(version: number): HaltError {
    return new HaltError({
      kind: 'StateDamaged',
      reason: `The event log ${this.path} has format version ${version}, written by a newer agy-runner; this one reads up to ${FORMAT_VERSION}.`,
      nextAction: 'Upgrade agy-runner.',
      toType: [],
    });
  }
}

export function damagedLog(path: string, what: string): HaltError {
  const advice = 'Check the changes of any unfinished task, then drop the run:';
  const command = `agy-runner clean ${basename(dirname(path))} --force`;
  return new HaltError(haltWithCommand('StateDamaged', `The event log ${path} ${what}.`, advice, command));
}
