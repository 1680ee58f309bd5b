import QuickLRU from 'quick-lru';
import type { Pane } from '../../../live-output.ts';
import type { RunSource } from '../../source.ts';
import { paneOf } from './content.ts';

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
