import { html as diffToHtml } from 'diff2html';
import type { DiffBlock, DiffFile } from 'diff2html/lib/types';
import { sum } from '../../../engine/text/format.ts';
import type { Patch } from '../patch.ts';
import { describeFileChange, pathOfFile } from '../patch.ts';
import { Html, html } from './html.ts';

const MAX_LINES = 100_000;
/** A browser lays out only the parts that are open, so a long file is in several. */
const LINES_IN_PART = 1000;
const MAX_OPEN_LINES_OF_FILE = 200;
const MAX_OPEN_LINES = 3000;
const MAX_LINE_CHARACTERS = 2000;

/** The library's own take five times the bytes and the elements, and cannot wrap a line for a phone. */
const TEMPLATES = {
  'generic-wrapper': '{{{content}}}',
  'line-by-line-file-diff': '<div class="diff">{{{diffs}}}</div>',
  'generic-block-header': '<div class="hunk">{{{blockHeader}}}</div>',
  'line-by-line-numbers': '{{newNumber}}{{^newNumber}}{{oldNumber}}{{/newNumber}}',
  'generic-line': '<div class="{{type}}" data-at="{{lineNumber}} {{{prefix}}}">{{{content}}}</div>',
};

/** How many more lines the page may hold, and how many of them may be open. */
export interface DiffBudget {
  lines: number;
  openLines: number;
}

export const newDiffBudget = (): DiffBudget => ({ lines: MAX_LINES, openLines: MAX_OPEN_LINES });

/** `isInView`: the task is open when the page is. */
export function renderDiff({ files, remark }: Patch, taskId: string, isInView: boolean, budget: DiffBudget): Html {
  const rest = `The page is full. "agy-runner diff --task ${taskId}" prints this.`;
  const rendered = files.map((file) => {
    const parts = partsOf(file);
    const count = sum(file.blocks.map(({ lines }) => lines.length));
    const fits = count <= budget.lines;
    const isOpen = fits && count <= MAX_OPEN_LINES_OF_FILE && (!isInView || count <= budget.openLines);
    if (fits) budget.lines -= count;
    if (isOpen && isInView) budget.openLines -= count;
    const body = fits
      ? parts.map((blocks, index) => renderPart(file, blocks, index))
      : html`<p class="quiet">${rest}</p>`;
    return html`<details class="file"${isOpen && html` open`}><summary><code>${pathOfFile(file)}</code>
<span class="added">+${file.addedLines}</span> <span class="removed">-${file.deletedLines}</span>
<span class="quiet">${describeFileChange(file)}</span></summary>${body}</details>`;
  });
  return html`${rendered}${remark && html`<p class="quiet">${remark}</p>`}`;
}

/** The hunks of a file in groups, with the long ones split. */
function partsOf({ blocks }: DiffFile): DiffBlock[][] {
  const parts: DiffBlock[][] = [];
  let room = 0;
  for (const block of blocks) {
    for (let start = 0; start < block.lines.length; ) {
      if (room === 0) {
        parts.push([]);
        room = LINES_IN_PART;
      }
      const lines = block.lines
        .slice(start, start + room)
        .map((line) => ({ ...line, content: shortLine(line.content) }));
      parts.at(-1)?.push({ ...block, header: start === 0 ? block.header : '', lines });
      start += lines.length;
      room -= lines.length;
    }
  }
  return parts;
}

const shortLine = (text: string): string =>
  text.length > MAX_LINE_CHARACTERS ? `${text.slice(0, MAX_LINE_CHARACTERS)}…` : text;

function renderPart(file: DiffFile, blocks: DiffBlock[], index: number): Html {
  const diff = new Html(
    diffToHtml([{ ...file, blocks }], { drawFileList: false, rawTemplates: TEMPLATES, maxLineLengthHighlight: 300 }),
  );
  if (index === 0) return diff;
  const [first] = blocks[0]?.lines ?? [];
  return html`<details class="part"><summary>From line ${first?.newNumber ?? first?.oldNumber}</summary>${diff}</details>`;
}
