import sliceAnsi from 'slice-ansi';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { plainText } from '../../engine/text/clean.ts';
import { isNarrow } from './narrow.ts';
import { withoutStyle } from './style.ts';

export function widthOf(text: string): number {
  const plain = withoutStyle(text);
  return isNarrow(plain) ? plain.length : stringWidth(plain);
}

/** One line of other people's text, keeping only its colours. Tabs and invisible marks would throw the columns out. */
export const printable = (line: string): string =>
  line
    .split(/(\x1b\[[\d;]*m)/)
    .map((part, index) =>
      index % 2 === 1
        ? part
        : plainText(part)
            .replace(/[\n\u200b\u200e\u200f\u2028\u2029\u2060\ufeff\xad]/g, '')
            .replaceAll('\t', '    '),
    )
    .join('');

export function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  if (width < 1) return '';
  let end = width - 1;
  while (widthOf(sliceAnsi(text, 0, end)) > width - 1) end--;
  return `${sliceAnsi(text, 0, end)}…`;
}

/** Exactly `width` cells. */
export function fit(text: string, width: number): string {
  const short = cut(text, width);
  return short + ' '.repeat(Math.max(0, width - widthOf(short)));
}

/** `left` and `right` at the two ends of a row. The left one gives way. */
export function spread(left: string, right: string, width: number): string {
  const end = cut(right, width);
  return end === ''
    ? fit(left, width)
    : `${fit(left, width - widthOf(end) - 1)}${width > widthOf(end) ? ' ' : ''}${end}`;
}

/** Rows of at most `width` cells. Later rows hang under the first one's text. */
export function wrap(line: string, width: number): string[] {
  if (widthOf(line) <= width) return [line];
  const plain = withoutStyle(line);
  // A label that two spaces set off, or else an indent and a bullet.
  const margins = [/^[ ✓✗–⚑] \S.{0,16}? {2,}(?=\S)/, /^\s*(?:[-*•●>✓✗⚑⚠!│] |\d+\. )?/].map(
    (pattern) => pattern.exec(plain)?.[0].length ?? width,
  );
  const hang = margins.find((margin) => margin < width / 2) ?? 0;
  // wrap-ansi carries only one style over a break, and an agent's screen has several.
  let styles = '';
  return wrapAnsi(sliceAnsi(line, hang), Math.max(1, width - hang), { hard: true })
    .split('\n')
    .map((row, index) => {
      const styled = styles + row;
      styles =
        styled
          .split('\x1b[0m')
          .at(-1)
          ?.match(/\x1b\[[\d;]*m/g)
          ?.slice(-12)
          .join('') ?? '';
      return (
        (index === 0 ? sliceAnsi(line, 0, hang) : ' '.repeat(hang)) +
        styled +
        (styled.includes('\x1b') ? '\x1b[0m' : '')
      );
    });
}
