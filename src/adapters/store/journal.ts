import { closeSync, fdatasyncSync, ftruncateSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type RunEvent, runEventSchema } from '../../engine/log/events.ts';
import { EVENTS_FILE } from '../../engine/log/file-names.ts';
import { HaltError } from '../../engine/log/halt.ts';
import { maskBySchema } from '../../engine/log/masking.ts';
import type { Journal } from '../../engine/log/ports.ts';
import { damagedLog, JournalReader } from './journal-reader.ts';
import { replaceFile } from './text-file.ts';

export const journalPath = (runFolder: string): string => join(runFolder, EVENTS_FILE);

/** Events that can be worked out again if they are lost. They reach the disk with the next one that cannot. */
const UNFLUSHED = /^(notice|check\.|checklist\.read|attempt\.(inspected|checked)|work\.seen|baseline\.)/;

/** Appends to a run's log, with secrets masked. The state, and all that is shown of it, comes from the masked events. Only the holder of the workspace's lock may have one. */
export class JournalWriter implements Journal {
  private readonly path: string;
  private readonly file: number;
  private readonly inode: number;
  /** Where the last whole line ends. */
  private length: number;

  /** `reader` has read the log to its end. A log of an older format is rewritten first, and a torn last line dropped. */
  constructor(
    reader: JournalReader,
    private readonly mask: (text: string) => string,
  ) {
    this.path = reader.path;
    this.length = reader.isOldFormat ? rewriteInCurrentFormat(reader) : reader.length;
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
function rewriteInCurrentFormat({ path, storedVersion }: JournalReader): number {
  const runFolder = dirname(path);
  const events = new JournalReader(runFolder).read();
  const text = events.map((event) => `${JSON.stringify(event)}\n`).join('');
  replaceFile(join(runFolder, `events.format-${storedVersion}.jsonl`), readFileSync(path), 0o600);
  replaceFile(path, text, 0o600);
  return Buffer.byteLength(text);
}
