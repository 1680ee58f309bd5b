import { closeSync, fdatasyncSync, ftruncateSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { HaltError, messageOf } from '../../engine/errors.ts';
import type { Journal } from '../../engine/ports.ts';
import { FORMAT_VERSION, type NewEvent, type RunEvent, runEvent } from '../../engine/run/events.ts';
import { apply } from '../../engine/run/fold.ts';
import { emptyState, type RunState } from '../../engine/run/state.ts';
import { isoTime } from '../../engine/text/format.ts';

export const journalPath = (runFolder: string): string => join(runFolder, 'events.jsonl');

/** Events that can be worked out again if they are lost. They reach the disk with the next one that cannot. */
const UNFLUSHED = /^(notice|check\.|checklist\.read|attempt\.(inspected|checked)|work\.seen|baseline\.)/;
/** Only words are masked: a secret that happens to read "completed" must not alter the log's own vocabulary. */
const WORDS = new Set(['message', 'text', 'output', 'reason', 'detail', 'heading']);

const damaged = (path: string, what: string): HaltError =>
  new HaltError({
    kind: 'StateDamaged',
    reason: `The event log ${path} ${what}.`,
    nextAction: `Check the changes of any unfinished task, then drop the run: agy-runner clean ${basename(dirname(path))} --force`,
  });

/** Folds a run's log, and can go on reading as it grows. */
export class JournalReader {
  readonly state: RunState = emptyState();
  /** The bytes of whole lines read so far. What lies beyond is a torn line, or one being written. */
  length = 0;
  private lines = 0;
  private readonly path: string;

  constructor(runFolder: string) {
    this.path = journalPath(runFolder);
  }

  /** Returns the events that are new since the last call. */
  read(): RunEvent[] {
    const size = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= this.length) return [];
    const bytes = Buffer.alloc(size - this.length);
    const file = openSync(this.path, 'r');
    readSync(file, bytes, 0, bytes.length, this.length);
    closeSync(file);
    const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
    this.length += whole.length;
    return whole
      .toString()
      .split('\n')
      .slice(0, -1)
      .map((line) => this.take(line));
  }

  private take(line: string): RunEvent {
    this.lines++;
    try {
      const written = JSON.parse(line);
      if (this.lines === 1 && written.version > FORMAT_VERSION) {
        throw new HaltError({
          kind: 'StateDamaged',
          reason: `The event log ${this.path} has format version ${written.version}, written by a newer agy-runner; this one reads up to ${FORMAT_VERSION}.`,
          nextAction: 'Upgrade agy-runner.',
        });
      }
      const { data: event } = runEvent.safeParse(written);
      if (!event || (event.type === 'run.started') !== (this.lines === 1))
        throw new Error('not an event that belongs there');
      apply(this.state, event);
      return event;
    } catch (error) {
      throw error instanceof HaltError
        ? error
        : damaged(this.path, `is damaged at line ${this.lines} (${messageOf(error)})`);
    }
  }
}

export class JournalWriter implements Journal {
  private readonly path: string;
  private readonly file: number;
  private readonly inode: number;

  /** `length` is where the last whole line ends; a torn one after it is dropped. */
  constructor(
    runFolder: string,
    private length: number,
    private readonly mask: (text: string) => string,
  ) {
    this.path = journalPath(runFolder);
    this.file = openSync(this.path, 'a', 0o600);
    const stats = statSync(this.path);
    this.inode = stats.ino;
    if (stats.size > length) this.dropTornLine();
  }

  append(event: NewEvent): RunEvent {
    this.verify();
    const { type, ...rest } = event;
    const masked = (key: string, value: unknown): unknown =>
      typeof value === 'string' && WORDS.has(key) && !(key === 'reason' && type === 'wait.started')
        ? this.mask(value)
        : value;
    const line = `${JSON.stringify({ type, at: isoTime(Date.now()), ...rest }, masked)}\n`;
    try {
      writeFileSync(this.file, line);
      if (!UNFLUSHED.test(type)) fdatasyncSync(this.file);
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
    if (stats) throw damaged(this.path, 'was changed by another program during the run');
    throw new HaltError({
      kind: 'StateDamaged',
      reason: `The run's folder ${dirname(this.path)} was deleted during the run, and the task's baselines with it.`,
      nextAction:
        "Check the unfinished task's changes: a new run takes them as its starting point. Then run the command again.",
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
