import unicode from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import { AGENT_COLUMNS, type Pane } from '../../../live-output.ts';
import { withColours } from './colours.ts';

/**
 * The agent's terminal has one size, whatever the dashboard's is: where it wraps a reply, and what of its footer it
 * leaves out, decide how a turn is read. The dashboard reflows the rows to its pane.
 */
export const SCREEN = { cols: AGENT_COLUMNS, rows: 40 };
const SCROLLBACK_ROWS = 3000;
const MAX_HEAD_ROWS = 1000;
/** The escape sequence by which a program tells its terminal what it is doing. */
const STATUS_OSC = 7501;
const TURN_STATES = ['working', 'done', 'error'];

export interface Status {
  state: string;
  /** What a `blocked` program is waiting for. */
  kind: string;
  message: string;
}

export interface ScreenOptions {
  /** Sends the terminal's answer to a query back to the program. */
  reply(data: string): void;
  mask(text: string): string;
  onStatus(status: Status): void;
}

/** A terminal emulator. Agents draw by moving the cursor, so their output cannot be read any other way. */
export class Screen implements Pane {
  /** The last status code. */
  status: Status | null = null;
  /** How many status codes have told of a turn, be it under way or over. */
  turnReports = 0;
  private readonly terminal = new xterm.Terminal({
    ...SCREEN,
    scrollback: SCROLLBACK_ROWS,
    allowProposedApi: true,
    logLevel: 'off',
  });
  /** The first rows, saved before they scroll out. */
  private head: string[] | null = null;
  private scrolledRows = 0;

  constructor(private readonly options: ScreenOptions) {
    this.terminal.loadAddon(new unicode.Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.terminal.onData(options.reply);
    this.terminal.onScroll(() => {
      this.scrolledRows++;
      const isAboutToLoseRows = this.terminal.buffer.active.baseY >= SCROLLBACK_ROWS - 1;
      if (isAboutToLoseRows) this.head ??= this.lines(0, MAX_HEAD_ROWS);
    });
    this.terminal.parser.registerOscHandler(STATUS_OSC, (data) => {
      this.takeStatus(data);
      return true;
    });
  }

  write(data: Uint8Array | string, onParsed: () => void): void {
    this.terminal.write(data, onParsed);
  }

  /** Whether the program has asked for pastes to be marked, so that it can tell their line breaks from Enter. */
  get takesPastes(): boolean {
    return this.terminal.modes.bracketedPasteMode;
  }

  /** Up to the last row with anything on it. */
  get length(): number {
    const buffer = this.terminal.buffer.active;
    const isBlank = (index: number): boolean => buffer.getLine(index)?.translateToString(true).trim() === '';
    let length = buffer.length;
    while (length > buffer.baseY && isBlank(length - 1)) length--;
    return length;
  }

  /** In colour, unless it holds a secret. */
  line(index: number): string {
    const row = this.terminal.buffer.active.getLine(index);
    if (!row) return '';
    const text = row.translateToString(true);
    const masked = this.options.mask(text);
    return masked === text ? withColours(row) : masked;
  }

  visibleRows(): string[] {
    return this.rows(this.terminal.buffer.active.baseY);
  }

  /** Plain rows from `first` on, with those that the terminal itself wrapped joined again. */
  rows(first = 0): string[] {
    const buffer = this.terminal.buffer.active;
    const { length } = this;
    const rows: string[] = [];
    for (let index = first; index < length; index++) {
      const row = buffer.getLine(index);
      const endsHere = !buffer.getLine(index + 1)?.isWrapped;
      const text = row?.translateToString(endsHere) ?? '';
      if (row?.isWrapped && rows.length > 0) rows[rows.length - 1] += text;
      else rows.push(text);
    }
    return rows.map((row) => row.trimEnd());
  }

  /** All that can be saved, in colour: the start, and the last `maxRows` rows. */
  transcript(maxRows = SCROLLBACK_ROWS + SCREEN.rows): string {
    const { length } = this;
    const tailStart = Math.max(0, length - maxRows);
    const scrolledOut = this.head ? Math.max(0, this.scrolledRows - SCROLLBACK_ROWS) : 0;
    const rowsBeforeTail = scrolledOut + tailStart;
    const head = this.head?.slice(0, rowsBeforeTail) ?? this.lines(0, Math.min(tailStart, MAX_HEAD_ROWS));
    const gap = rowsBeforeTail > head.length ? ['[… the middle of this output was left out …]'] : [];
    return `${[...head, ...gap, ...this.lines(tailStart, length)].join('\n')}\n`;
  }

  private takeStatus(data: string): void {
    const field = (name: string): string => new RegExp(`(?:^|:)${name}=([^:]*)`).exec(data)?.[1] ?? '';
    const state = field('state');
    if (state === '') return;
    const status = { state, kind: field('kind'), message: Buffer.from(field('msg'), 'base64').toString() };
    const isChange = status.state !== this.status?.state || status.kind !== this.status.kind;
    this.status = status;
    if (TURN_STATES.includes(state)) this.turnReports++;
    if (isChange) this.options.onStatus(status);
  }

  private lines(from: number, to: number): string[] {
    return Array.from({ length: to - from }, (_, offset) => this.line(from + offset));
  }
}
