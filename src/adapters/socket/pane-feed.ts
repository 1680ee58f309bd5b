import type { Socket } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { LiveOutput } from '../../live-output.ts';
import type { OutputHeading, Page } from './protocol.ts';
import { PAGE_ROWS, sendOn } from './protocol.ts';

/** Output changes far more often than a person can read. */
const SEND_EVERY_MS = 125;

/** Bytes are counted as they arrive, and reach their pane a moment later. */
const SETTLES_WITHIN_MS = 1000;

const nameOf = ({ file, page }: Page): string => `${page} ${file}`;

/** Sends one dashboard what it shows of the live outputs. While it is behind, it gets nothing, and then the newest. */
export class PaneFeed {
  private watched: Page[] = [];
  /** By page: the rows that it has. */
  private sent = new Map<string, string>();
  private headings: OutputHeading[] = [];
  /** Names the outputs, if they had fallen silent when they were last looked at. */
  private still: string | null = null;
  private readonly timer = setInterval(() => this.sendIfChanged(), SEND_EVERY_MS);

  constructor(
    private readonly socket: Socket,
    private readonly outputs: () => readonly LiveOutput[],
  ) {
    this.sendIfChanged();
  }

  watch(pages: Page[]): void {
    this.watched = pages;
    this.still = null;
    if (!pages.every((page) => this.sent.has(nameOf(page)))) this.sendIfChanged();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private sendIfChanged(): void {
    const live = this.outputs();
    const isSettled = live.every(({ lastOutputAt }) => Date.now() - lastOutputAt > SETTLES_WITHIN_MS);
    const names = live.map(({ file, lastOutputAt }) => `${file} ${lastOutputAt}`).join();
    if ((isSettled && names === this.still) || this.socket.writableNeedDrain) return;
    this.still = isSettled ? names : null;
    const earlier = this.sent;
    const all = live.flatMap((output) => this.pagesOf(output));
    this.sent = new Map(all.map((page) => [nameOf(page), page.rows.join('\n')]));
    const pages = all.filter((page) => earlier.get(nameOf(page)) !== this.sent.get(nameOf(page)));
    const outputs = live.map(({ file, bytes, lastOutputAt, pane, keyboard }) => {
      return { file, bytes, lastOutputAt, length: pane.length, takesKeys: keyboard !== undefined };
    });
    if (pages.length > 0 || !isDeepStrictEqual(outputs, this.headings))
      sendOn(this.socket, { type: 'outputs', outputs, pages });
    this.headings = outputs;
  }

  private pagesOf({ file, pane }: LiveOutput): (Page & { rows: string[] })[] {
    const wanted = this.watched.filter((each) => each.file === file).map(({ page }) => page);
    if (wanted.length === 0) return [];
    const { length } = pane;
    const last = Math.floor(Math.max(0, length - 1) / PAGE_ROWS);
    return [...new Set([...wanted, Math.max(0, last - 1), last])].map((page) => {
      const first = page * PAGE_ROWS;
      const count = Math.max(0, Math.min(PAGE_ROWS, length - first));
      return { file, page, rows: Array.from({ length: count }, (_, offset) => pane.line(first + offset)) };
    });
  }
}
