import type { Pane } from '../../../live-output.ts';
import { colourDiff } from '../../text/diff.ts';
import { printable, wrap } from '../../text/fit.ts';
import { linesOf } from '../../text/lines.ts';
import { bold, dim } from '../../text/style.ts';
import { type Content, mapPane, wrapped } from './content.ts';

const START_OF_FILE = /^diff --git .* "?b\/(.*?)"?$/;
const HEADER_DETAIL = /^(index |--- |\+\+\+ |new file|deleted file|similarity)/;

/** A git patch in colour. The header lines of each file become one, since the pane is narrow. */
export function patchContent(patch: Pane): Content {
  const coloured = wrapped(mapPane(patch, (line) => colourDiff(linesOf(line)[0] ?? '')));
  return {
    ...coloured,
    rowsAt(index, width) {
      if (isHeaderDetail(patch, index)) return [];
      const path = START_OF_FILE.exec(patch.line(index))?.[1];
      if (path === undefined) return coloured.rowsAt(index, width);
      const change = /^(new|deleted) file/.exec(patch.line(index + 1))?.[1];
      const heading = wrap(bold(printable(path)) + (change ? dim(` (${change})`) : ''), width);
      return index === 0 ? heading : ['', ...heading];
    },
  };
}

/** A removed line can begin with `--- ` too, so the lines above must lead back to the start of a file. */
function isHeaderDetail(patch: Pane, index: number): boolean {
  if (!HEADER_DETAIL.test(patch.line(index))) return false;
  const above = patch.line(index - 1);
  return above.startsWith('diff --git ') || above.startsWith('rename ') || isHeaderDetail(patch, index - 1);
}
