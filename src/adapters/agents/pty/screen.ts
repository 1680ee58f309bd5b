import unicode from '@xterm/addon-unicode11';
import type { IBufferCell, IBufferLine } from '@xterm/headless';
import xterm from '@xterm/headless';
import { AGENT_COLUMNS, type Pane } from '../../../live-output.ts';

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

const RESET = '\x1b[0m';
/** The first of each range of SGR codes. */
const FOREGROUND = 30;
const BACKGROUND = 40;

/**
 * A row as text with colour codes and nothing else, less its trailing blanks. @xterm/addon-serialize would also move
 * the cursor and erase cells, which must reach neither the dashboard nor a saved log.
 */
function withColours(row: IBufferLine): string {
  let text = '';
  /** Kept only if a character follows. */
  let blanks = '';
  let style = '';
  let cell: IBufferCell | undefined;
  for (let column = 0; column < row.length; column++) {
    cell = row.getCell(column, cell);
    if (!cell || cell.getWidth() === 0) continue;
    const characters = cell.getChars() || ' ';
    const cellStyle = styleOf(cell);
    const styled = cellStyle === style ? characters : RESET + cellStyle + characters;
    style = cellStyle;
    if (characters === ' ') blanks += styled;
    else {
      text += blanks + styled;
      blanks = '';
    }
  }
  return text.includes('\x1b') ? text + RESET : text;
}

function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return '';
  const codes: number[] = [];
  if (cell.isBold()) codes.push(1);
  if (cell.isDim()) codes.push(2);
  if (cell.isItalic()) codes.push(3);
  if (cell.isUnderline()) codes.push(4);
  if (cell.isInverse()) codes.push(7);
  if (!cell.isFgDefault()) codes.push(...colourCodes(FOREGROUND, cell.getFgColor(), cell.isFgRGB()));
  if (!cell.isBgDefault()) codes.push(...colourCodes(BACKGROUND, cell.getBgColor(), cell.isBgRGB()));
  return codes.length > 0 ? `\x1b[${codes.join(';')}m` : '';
}

function colourCodes(base: number, colour: number, isRgb: boolean): number[] {
  const extended = base + 8;
  const bright = base + 60;
  if (isRgb) return [extended, 2, colour >> 16, (colour >> 8) & 255, colour & 255];
  if (colour < 8) return [base + colour];
  if (colour < 16) return [bright + colour - 8];
  return [extended, 5, colour];
}
