import unicode from '@xterm/addon-unicode11';
import xterm, { type IBufferCell, type IBufferLine } from '@xterm/headless';
import type { Pane } from '../../live-output.ts';

/**
 * The agent's terminal has one size, whatever the dashboard's is: where it wraps a reply, and what of its footer it
 * leaves out, decide how a turn is read. The dashboard reflows the rows to its pane.
 */
export const SCREEN = { cols: 120, rows: 40 };
const SCROLLBACK = 3000;

export interface Status {
  state: string;
  kind: string;
  message: string;
}

/** A terminal emulator. Agents draw by moving the cursor, so their output cannot be read any other way. */
export class Screen implements Pane {
  /** The last OSC 7501 report, and how many there have been of each state. */
  status: Status | null = null;
  readonly reports = new Map<string, number>();
  private readonly terminal = new xterm.Terminal({
    ...SCREEN,
    scrollback: SCROLLBACK,
    allowProposedApi: true,
    logLevel: 'off',
  });
  /** The first rows, saved before they scroll out. */
  private head: string[] | null = null;
  private scrolled = 0;

  constructor(
    reply: (data: string) => void,
    private readonly mask: (text: string) => string,
  ) {
    this.terminal.loadAddon(new unicode.Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.terminal.onData(reply);
    this.terminal.onScroll(() => {
      this.scrolled++;
      if (!this.head && this.terminal.buffer.active.baseY >= SCROLLBACK - 1) this.head = this.coloured(0, 1000);
    });
    this.terminal.parser.registerOscHandler(7501, (data) => {
      const field = (name: string): string => new RegExp(`(?:^|:)${name}=([^:]*)`).exec(data)?.[1] ?? '';
      if (field('state') === '') return true;
      this.status = {
        state: field('state'),
        kind: field('kind'),
        message: Buffer.from(field('msg'), 'base64').toString(),
      };
      this.reports.set(this.status.state, (this.reports.get(this.status.state) ?? 0) + 1);
      return true;
    });
  }

  write(data: Uint8Array | string, parsed: () => void): void {
    this.terminal.write(data, parsed);
  }

  /** Up to the last row with anything on it. */
  get length(): number {
    const buffer = this.terminal.buffer.active;
    let length = buffer.length;
    while (
      length > buffer.baseY &&
      buffer
        .getLine(length - 1)
        ?.translateToString(true)
        .trim() === ''
    )
      length--;
    return length;
  }

  line(index: number): string {
    const row = this.terminal.buffer.active.getLine(index);
    if (!row) return '';
    const text = row.translateToString(true);
    const masked = this.mask(text);
    return masked === text ? withColours(row) : masked;
  }

  visibleRows(): string[] {
    return this.rows(this.terminal.buffer.active.baseY);
  }

  /** Plain rows from `first` on, with those that the terminal itself wrapped joined again. */
  rows(first = 0): string[] {
    const buffer = this.terminal.buffer.active;
    const rows: string[] = [];
    for (let index = first, end = this.length; index < end; index++) {
      const row = buffer.getLine(index);
      const text = row?.translateToString(!buffer.getLine(index + 1)?.isWrapped) ?? '';
      rows.push(row?.isWrapped && rows.length > 0 ? rows.pop() + text : text);
    }
    return rows.map((row) => row.trimEnd());
  }

  /** All that can be saved, in colour: the start, and the last `most` rows. */
  transcript(most = SCROLLBACK + SCREEN.rows): string {
    const { length } = this;
    const lost = this.head ? Math.max(0, this.scrolled - SCROLLBACK) : 0;
    const first = Math.max(0, length - most);
    const head = (this.head ?? this.coloured(0, Math.min(first, 1000))).slice(0, lost + first);
    const gap = lost + first > head.length ? ['[… the middle of this output was left out …]'] : [];
    return `${[...head, ...gap, ...this.coloured(first, length)].join('\n')}\n`;
  }

  dispose(): void {
    this.terminal.dispose();
  }

  private coloured(from: number, to: number): string[] {
    return Array.from({ length: to - from }, (_, offset) => this.line(from + offset));
  }
}

function withColours(row: IBufferLine): string {
  let [text, blanks, current] = ['', '', ''];
  let cell: IBufferCell | undefined;
  for (let column = 0; column < row.length; column++) {
    cell = row.getCell(column, cell);
    if (!cell || cell.getWidth() === 0) continue;
    const characters = cell.getChars() || ' ';
    const style = cell.isAttributeDefault() ? '' : styleOf(cell);
    const change = style === current ? '' : `\x1b[0m${style && `\x1b[${style.slice(1)}m`}`;
    current = style;
    if (characters === ' ') blanks += `${change} `;
    else [text, blanks] = [text + blanks + change + characters, ''];
  }
  return text.includes('\x1b') ? `${text}\x1b[0m` : text;
}

function styleOf(cell: IBufferCell): string {
  const colour = (base: number, isRgb: boolean, isPalette: boolean, value: number): string => {
    if (isRgb) return `;${base + 8};2;${value >> 16};${(value >> 8) & 255};${value & 255}`;
    if (!isPalette) return '';
    return value < 16 ? `;${base + (value % 8) + (value < 8 ? 0 : 60)}` : `;${base + 8};5;${value}`;
  };
  const marks = [
    cell.isBold() && ';1',
    cell.isDim() && ';2',
    cell.isItalic() && ';3',
    cell.isUnderline() && ';4',
    cell.isInverse() && ';7',
  ];
  return (
    marks.filter(Boolean).join('') +
    colour(30, cell.isFgRGB(), cell.isFgPalette(), cell.getFgColor()) +
    colour(40, cell.isBgRGB(), cell.isBgPalette(), cell.getBgColor())
  );
}
