import type { AgentKeyboard, LiveOutput, Pane } from '../../live-output.ts';
import type { Connection } from './connection.ts';
import type { OutputHeading, Page, RunnerMessage } from './protocol.ts';
import { MAX_WATCHED_PAGES, PAGE_ROWS } from './protocol.ts';

/** A client's copy of a runner's live outputs. It asks for the pages whose rows were read last. */
export class RemoteOutputs {
  current: readonly RemoteOutput[] = [];
  private beingRead: Map<string, Page> | null = null;
  private watched = '';

  constructor(private readonly connection: Connection) {}

  /** Returns whether rows have come that the screen is waiting for. */
  take({ outputs, pages }: Extract<RunnerMessage, { type: 'outputs' }>): boolean {
    // Each keeps its identity, by which the screen knows that it is still the same pane and keyboard.
    this.current = outputs.map((heading) => {
      const output = this.current.find(({ file }) => file === heading.file) ?? this.newOutput(heading);
      output.pane.length = heading.length;
      return Object.assign(output, { bytes: heading.bytes, lastOutputAt: heading.lastOutputAt });
    });
    let wereAwaited = false;
    for (const { file, page, rows } of pages) {
      const held = this.current.find((output) => output.file === file)?.pages;
      wereAwaited ||= held?.has(page) === false;
      held?.set(page, rows);
    }
    return wereAwaited;
  }

  private newOutput({ file, takesKeys }: OutputHeading): RemoteOutput {
    const { connection } = this;
    const pages = new Map<number, string[]>();
    const line = (index: number): string => {
      const page = Math.floor(Math.max(0, index) / PAGE_ROWS);
      this.noteRead({ file, page });
      return pages.get(page)?.[index % PAGE_ROWS] ?? '';
    };
    const keyboard: AgentKeyboard = {
      type: (keys) => connection.post({ type: 'keys', file, keys }),
      hold: (isHeld) => connection.post({ type: 'hold', file, isHeld }),
    };
    return { file, pane: { length: 0, line }, pages, bytes: 0, lastOutputAt: 0, ...(takesKeys && { keyboard }) };
  }

  /** What is read in one turn of the event loop is one frame. */
  private noteRead(page: Page): void {
    if (this.beingRead === null) setImmediate(() => this.watchWhatWasRead());
    this.beingRead ??= new Map();
    this.beingRead.set(`${page.page} ${page.file}`, page);
  }

  private watchWhatWasRead(): void {
    // The rows on screen are read last, after any search for the echo of a prompt.
    const pages = [...(this.beingRead?.values() ?? [])].slice(-MAX_WATCHED_PAGES);
    this.beingRead = null;
    const watched = JSON.stringify(pages);
    if (watched !== this.watched) this.connection.post({ type: 'watch', pages });
    this.watched = watched;
  }
}

interface RemoteOutput extends LiveOutput {
  pane: Pane & { length: number };
  pages: Map<number, string[]>;
}
