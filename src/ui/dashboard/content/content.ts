import QuickLRU from 'quick-lru';
import type { Pane } from '../../../live-output.ts';
import type { RunSource } from '../../source.ts';
import { printable, wrap } from '../../text/fit.ts';

/** What the view pane shows: lines that are wrapped only when they are looked at. */
export interface Content {
  length: number;
  /** A line may give any number of rows, none included. */
  rowsAt(line: number, width: number): string[];
  /** Output is read from its end, documents from their start. */
  opensAt: 'start' | 'end';
  /** A line that is kept in view. */
  cursor?: number;
}

export const paneOf = (lines: readonly string[]): Pane => ({
  length: lines.length,
  line: (index) => lines[index] ?? '',
});

export const mapPane = (pane: Pane, change: (line: string) => string): Pane => ({
  length: pane.length,
  line: (index) => change(pane.line(index)),
});

export const joinPanes = (panes: Pane[]): Pane => ({
  length: panes.reduce((total, { length }) => total + length, 0),
  line(index) {
    let indexInPane = index;
    for (const pane of panes) {
      if (indexInPane < pane.length) return pane.line(indexInPane);
      indexInPane -= pane.length;
    }
    return '';
  },
});

export const wrapped = (pane: Pane, opensAt: Content['opensAt'] = 'start'): Content => ({
  length: pane.length,
  opensAt,
  rowsAt: (line, width) => wrap(printable(pane.line(line)), width),
});

const MAX_CACHED_FILES = 8;

/** The files of a run's folder as panes: live while they are being written, and otherwise read once. */
export class RunPanes {
  private readonly cache = new QuickLRU<string, { stamp: string; pane: Pane }>({ maxSize: MAX_CACHED_FILES });

  constructor(private readonly source: RunSource) {}

  get(name: string): Pane {
    const live = this.source.liveOutputs.find(({ file }) => file === name);
    if (live) return live.pane;
    const stamp = this.source.stamp(name);
    const cached = this.cache.get(name);
    if (cached?.stamp === stamp) return cached.pane;
    const text = (this.source.read(name) ?? '').replace(/\n$/, '');
    const pane = paneOf(text === '' ? [] : text.split('\n'));
    this.cache.set(name, { stamp, pane });
    return pane;
  }
}
