import { common, createEmphasize } from 'emphasize';
import { blue, bold, cyan, dim, magenta, yellow } from '../../text/style.ts';

/** A grammar may take very long over a line of a minified file. */
const MAX_LINE_CHARACTERS = 1000;

/** Red and green are left to what the diff removes and adds. */
const SHEET = {
  comment: dim,
  quote: dim,
  keyword: magenta,
  meta: magenta,
  'selector-tag': magenta,
  string: cyan,
  regexp: cyan,
  link: cyan,
  number: yellow,
  literal: yellow,
  type: yellow,
  built_in: yellow,
  attr: yellow,
  attribute: yellow,
  title: blue,
  name: blue,
  section: bold,
};

let highlighter: ReturnType<typeof createEmphasize> | undefined;

/** Consecutive lines of a file in the colours of its language, or as they are if that is not known. */
export function highlight(path: string, lines: string[]): string[] {
  highlighter ??= createEmphasize(common);
  const language = /[^./]*$/.exec(path)?.[0].toLowerCase() ?? '';
  if (!highlighter.registered(language)) return lines;
  const isShort = (line: string): boolean => line.length <= MAX_LINE_CHARACTERS;
  const code = lines.map((line) => (isShort(line) ? line : '')).join('\n');
  const coloured = highlighter.highlight(language, code, SHEET).value.split('\n');
  return lines.map((line, index) => (isShort(line) ? (coloured[index] ?? line) : line));
}
