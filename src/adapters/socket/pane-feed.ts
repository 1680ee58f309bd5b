import type { Socket } from 'node:net';
import type { LiveOutput } from '../../live-output.ts';
import type { Page } from './protocol.ts';
import { PAGE_ROWS, sendOn } from './protocol.ts';

/** Output changes far more often than a person can read. */
const SEND_EVERY_MS = 125;

const nameOf = ({ file, page }: Page): string => `${page} ${file}`;

/** Sends one dashboard what it shows of the live outputs. While it is behind, it gets nothing, and then the newest. */
export class PaneFeed {
  private watched: Page[] = [];
  /** By page: the rows that it has. */
  private sent = new Map<string, string>();
  private version = '';
  private readonly timer = setInterval(() => this.sendIfChanged(), SEND_EVERY_MS);

  constructor(
    private readonly socket: Socket,
    private readonly outputs: () => readonly LiveOutput[],
  ) {
    this.sendIfChanged();
  }

  watch(pages: Page[]): void {
    this.watched = pages;
    this.version = 'unsent';
    const hasAll = pages.every((page) => this.sent.has(nameOf(page)));
    if (!hasAll) this.sendIfChanged();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private sendIfChanged(): void {
    const live = this.outputs();
    const version = live.map(versionOf).join();
    if (version === this.version || this.socket.writableNeedDrain) return;
    this.version = version;
    const earlier = this.sent;
    const pages = live.flatMap((output) => this.pagesOf(output));
    this.sent = new Map(pages.map((page) => [nameOf(page), page.rows.join('\n')]));
    sendOn(this.socket, {
      type: 'outputs',
      outputs: live.map(({ file, bytes, lastOutputAt, pane, keyboard }) => {
        return { file, bytes, lastOutputAt, length: pane.length, takesKeys: keyboard !== undefined };
      }),
      pages: pages.filter((page) => earlier.get(nameOf(page)) !== this.sent.get(nameOf(page))),
    });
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

function versionOf({ file, bytes, pane, lastOutputAt }: LiveOutput): string {
  // Bytes are counted as they arrive and reach the pane a moment later, so the end of a burst is a change too.
  const isSettling = Date.now() - lastOutputAt < 2 * SEND_EVERY_MS;
  return `${file} ${bytes} ${pane.length} ${isSettling}`;
}
