import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { plainText } from '../../engine/text/clean.ts';
import type { LiveOutput, Monitor, Pane } from '../../live-output.ts';
import { ensureParentDir } from './folders.ts';

/** A saved output keeps this much of its start, and between this much and twice as much of its end. */
const KEPT_BYTES = 2_000_000;
const MAX_PANE_LINES = 2000;
const MAX_LINE_CHARACTERS = 8000;
const MAX_UNSAVED_CHARACTERS = 30_000;
const FLUSH_DELAY_MS = 50;
/** How much of an existing file is shown when more is added to it. */
const MAX_RELOADED_BYTES = 200_000;
const MAX_BYTES_PER_CHARACTER = 4;

export interface OutputOptions {
  folder: string;
  mask(text: string): string;
  monitor: Monitor;
}

/** Readable output on its way to a file, the dashboard and `--verbose`, in bounded memory and bounded space. */
export class OutputFeed implements Pane {
  readonly live: LiveOutput;
  private lines: string[];
  private partial = '';
  private unsaved = '';
  private readonly file: number;
  private size: number;
  /** All that was ever written. It is more than `size` once the middle has been cut. */
  private bytesWritten = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly options: OutputOptions,
    name: string,
  ) {
    const path = ensureParentDir(options.folder, name);
    closeSync(openSync(path, 'a', 0o600));
    this.file = openSync(path, 'r+');
    this.size = fstatSync(this.file).size;
    this.lines = this.readEnd(Math.min(this.size, MAX_RELOADED_BYTES)).toString().split('\n').slice(0, -1);
    this.live = { file: name, pane: this, bytes: 0, lastOutputAt: Date.now() };
    options.monitor.show(this.live);
  }

  get length(): number {
    return this.lines.length + (this.partial === '' ? 0 : 1);
  }

  line(index: number): string {
    return this.lines[index] ?? this.options.mask(plainText(this.partial));
  }

  /** Counts raw output, whether or not any of it is worth showing. */
  heard(text: string): void {
    this.live.bytes += Buffer.byteLength(text);
    this.live.lastOutputAt = Date.now();
  }

  write(text: string): void {
    this.live.lastOutputAt = Date.now();
    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) {
      this.unsaved += this.partial + text.slice(0, end);
      this.partial = '';
    }
    if (this.partial.length < MAX_LINE_CHARACTERS) this.partial += text.slice(end, end + MAX_LINE_CHARACTERS);
    if (this.unsaved.length > MAX_UNSAVED_CHARACTERS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), FLUSH_DELAY_MS);
  }

  /** Starts a new line unless one has just been started. */
  writeLine(text: string): void {
    this.write(`${this.partial === '' ? '' : '\n'}${text}\n`);
  }

  /** Marks the present end of the output, for `tail`. */
  position(): number {
    this.flush();
    return this.bytesWritten;
  }

  /** At least the last `characters` of the output, masked, but nothing from before the position `since`. */
  tail(characters: number, since?: number): string {
    this.flush();
    const available = since === undefined ? this.size : Math.min(this.size, this.bytesWritten - since);
    return this.readEnd(Math.min(available, characters * MAX_BYTES_PER_CHARACTER)).toString();
  }

  close(): void {
    if (this.partial !== '') this.write('\n');
    this.flush();
    closeSync(this.file);
    this.options.monitor.hide(this.live);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.unsaved === '') return;
    const lines = this.options.mask(plainText(this.unsaved)).split('\n').slice(0, -1);
    const bytes = Buffer.from(`${lines.map(shortened).join('\n')}\n`);
    this.unsaved = '';
    // Decoded anew, so that the kept lines do not hold on to the large strings that they were cut from.
    const text = bytes.toString();
    this.lines = [...this.lines, ...text.split('\n').slice(-MAX_PANE_LINES, -1)].slice(-MAX_PANE_LINES);
    this.options.monitor.print(text, this.live.file);
    try {
      const written = writeSync(this.file, bytes, 0, bytes.length, this.size);
      this.size += written;
      this.bytesWritten += written;
      if (this.size > 3 * KEPT_BYTES) this.cutMiddle();
    } catch {
      // A full disk is the event log's to report.
    }
  }

  private cutMiddle(): void {
    const kept = Buffer.concat([
      Buffer.from('\n[… the middle of this output was left out …]\n'),
      this.readEnd(KEPT_BYTES),
    ]);
    this.size = KEPT_BYTES + writeSync(this.file, kept, 0, kept.length, KEPT_BYTES);
    ftruncateSync(this.file, this.size);
  }

  private readEnd(length: number): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.file, bytes, 0, length, this.size - length);
    return bytes;
  }
}

const shortened = (line: string): string =>
  line.length > MAX_LINE_CHARACTERS ? `${line.slice(0, MAX_LINE_CHARACTERS)}…` : line;

/** Holds the outputs that are live, for a screen to read, and passes their lines on to `--verbose`. */
export class LiveOutputs implements Monitor {
  current: readonly LiveOutput[] = [];

  constructor(private readonly printer: Monitor['print'] | null = null) {}

  get isPrinting(): boolean {
    return this.printer !== null;
  }

  show(output: LiveOutput): void {
    this.current = [...this.current, output];
  }

  hide(output: LiveOutput): void {
    this.current = this.current.filter((other) => other !== output);
  }

  print(text: string, file: string): void {
    this.printer?.(text, file);
  }
}
