import { join } from 'node:path';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { haltLines, linesOf, summaryLines } from '../text/outcome.ts';
import { overviewLines } from '../text/preview.ts';
import { bold, cyan, dim } from '../text/style.ts';
import { BINDINGS } from './keys.ts';
import type { Model } from './model.ts';
import { paneOf, wrapped } from './reflow.ts';
import type { Content } from './scroll.ts';

/** Reports are of things that no longer change, and can be long. */
const reports = new WeakMap<object, { width: number; content: Content }>();

function remembered(about: object, width: number, lines: () => string[]): Content {
  const known = reports.get(about);
  const content = known?.width === width ? known.content : wrapped(paneOf(lines()));
  reports.set(about, { width, content });
  return content;
}

/** What the view pane shows. */
export function contentOf(model: Model): Content {
  const { preview, tab, source } = model;
  const width = model.layout.viewWidth;
  if (model.helping)
    return wrapped(paneOf(BINDINGS.map(({ label, help }) => `${bold(cyan(label.padEnd(10)))} ${help}`)));
  if (preview && tab === 'Overview') return remembered(preview, 0, () => overviewLines(preview.data));
  if (preview)
    return wrapped(paneOf(linesOf(preview.promptOf(model.selected)).map((line) => line.replace(/^## .*/, bold))));
  if (tab !== 'Report' && tab !== 'Overview') return model.views.content(tab, model.task, model.attempt);
  return remembered(source.state.ended ?? source.state, width, () => {
    const halt = haltLines(source.state, width, true);
    return [
      ...halt,
      ...(halt.length > 0 ? [''] : []),
      ...summaryLines(source.state, width),
      dim(`Report: ${join(source.folder, REPORT_FILE)}`),
    ];
  });
}
