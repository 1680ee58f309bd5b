// A task's or an agent's words must not become a link, an image, HTML, a heading or a table cell of their own.

import { fenced, oneLine, plainText } from '../../engine/text/clean.ts';

const CODE_SPAN = /((?<![`\\])`[^`]+`(?!`))/;
const FENCE = /^\s*(?:```|~~~)/m;

export const escaped = (text: string): string => oneLine(text, 2000).replace(/[<|]|\](?=\()/g, '\\$&');

export const table = (columns: string[], rows: string[][]): string =>
  [columns, columns.map(() => '---'), ...rows.map((cells) => cells.map(escaped))]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');

/** Somebody's own paragraphs and lists, as a quotation. */
export function quoted(words: string): string {
  const text = plainText(words);
  if (FENCE.test(text)) return fenced(text);
  const lines = text.split('\n').map((line) => {
    const parts = line.split(CODE_SPAN).map((part, index) => (index % 2 === 1 ? part : escapedProse(part)));
    return `> ${parts.join('').replace(/^(\s*)(?=#|[-=]+\s*$)/, '$1\\')}`.trimEnd();
  });
  return lines.join('\n');
}

const escapedProse = (text: string): string => text.replace(/[<`\\]|\](?=[(:])/g, '\\$&');
