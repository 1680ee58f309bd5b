import {
  closeSync,
  existsSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import { FORMAT_VERSION, type RunEvent, runEventSchema } from '../../engine/log/events.ts';
import { EVENTS_FILE } from '../../engine/log/file-names.ts';
import { applyEvent } from '../../engine/log/fold.ts';
import { HaltError, haltWithCommand } from '../../engine/log/halt.ts';
import { maskBySchema } from '../../engine/log/masking.ts';
import { LogParser, NewerFormatError } from '../../engine/log/migrate/parser.ts';
import type { Journal } from '../../engine/log/ports.ts';
import { emptyState, type RunState } from '../../engine/log/state.ts';
import { replaceFile } from './text-file.ts';

/** Folds a run's log, in whichever format it is stored, and can go on reading as it grows. */
export class JournalReader {
  readonly state: RunState = emptyState();
  readonly path: string;
  /** The bytes of whole lines read so far. What lies beyond is a torn line, or one being written. */
  length = 0;
  private parser = new LogParser();
  private linesParsed = 0;
  private eventsParsed = 0;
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
        // It may have been folded before the log was rewritten, or as its runner sent it.
        if (++this.eventsParsed <= this.state.eventCount) continue;
        this.atLine(() => applyEvent(this.state, event));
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

function damagedLog(path: string, what: string): HaltError {
  const advice = 'Check the changes of any unfinished task, then drop the run:';
  const command = `agy-runner clean ${basename(dirname(path))} --force`;
  return new HaltError(haltWithCommand('StateDamaged', `The event log ${path} ${what}.`, advice, command));
}

export const journalPath = (runFolder: string): string => join(runFolder, EVENTS_FILE);

/** Events that can be worked out again if they are lost. They reach the disk with the next one that cannot. */
const UNFLUSHED = /^(notice|check\.|checklist\.read|attempt\.(inspected|checked)|baseline\.)/;

/** Appends to a run's log, with secrets masked. The state, and all that is shown of it, comes from the masked events. Only the holder of the workspace's lock may have one. */
export class JournalWriter implements Journal {
  private readonly path: string;
  private readonly file: number;
  private readonly inode: number;
  /** Where the last whole line ends. */
  private length: number;

  /** A log that had to be upgraded is rewritten first, and a torn last line dropped. */
  constructor(
    runFolder: string,
    private readonly mask: (text: string) => string,
  ) {
    const reader = new JournalReader(runFolder);
    const events = reader.read();
    this.path = reader.path;
    this.length = reader.isOldFormat ? rewriteInCurrentFormat(reader, events) : reader.length;
    this.file = openSync(this.path, 'a', 0o600);
    const stats = statSync(this.path);
    this.inode = stats.ino;
    if (stats.size > this.length) this.dropTornLine();
  }

  append(event: RunEvent): RunEvent {
    this.verify();
    const line = `${JSON.stringify(maskBySchema(runEventSchema, event, this.mask))}\n`;
    try {
      writeFileSync(this.file, line);
      if (!UNFLUSHED.test(event.type)) fdatasyncSync(this.file);
    } catch (error) {
      this.dropTornLine();
      throw error;
    }
    this.length += Buffer.byteLength(line);
    return JSON.parse(line) as RunEvent;
  }

  verify(): void {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    if (stats?.ino === this.inode && stats.size === this.length) return;
    if (stats) throw damagedLog(this.path, 'was changed by another program during the run');
    throw new HaltError({
      kind: 'StateDamaged',
      reason: `The run's folder ${dirname(this.path)} was deleted during the run, and the task's baselines with it.`,
      nextAction:
        "Check the unfinished task's changes: a new run takes them as its starting point. Then run the command again.",
      toType: [],
    });
  }

  close(): void {
    closeSync(this.file);
  }

  private dropTornLine(): void {
    // Windows does not truncate through a handle that was opened to append.
    const file = openSync(this.path, 'r+');
    ftruncateSync(file, this.length);
    closeSync(file);
  }
}

/** The old file is kept beside the new one. A crash at any point leaves one whole log. Returns the new length. */
function rewriteInCurrentFormat({ path, storedVersion }: JournalReader, events: RunEvent[]): number {
  const runFolder = dirname(path);
  const text = events.map((event) => `${JSON.stringify(event)}\n`).join('');
  replaceFile(join(runFolder, `events.format-${storedVersion}.jsonl`), readFileSync(path), 0o600);
  replaceFile(path, text, 0o600);
  return Buffer.byteLength(text);
}
