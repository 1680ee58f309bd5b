import { HALT_KINDS } from '../log/halt.ts';

/** The margin, the blockquote bars, and one or more bullets or numbers. */
const LIST_ITEM =
  /^([\s\u200b]*)((?:>[ \t]*)*)((?:(?:[-*+•–]|\d{1,9}(?:\.\d{1,9})+\.?|\d{1,9}[.)])(?:\s+|(?=\[))){1,8})/;
/** An optional backtick, the mark between brackets, and an optional star. A letter or digit other than x is no mark. */
const BOX = /^(`?)\[(\s{0,3}(?:[xX]|[^\p{L}\p{N}\s[\]]\ufe0f?)?\s{0,3})\]\1(\\?\*(?=\s|$))?/u;
/** `2.1`, `T014`, `T014-A` or `7.`, perhaps in bold or after "Task". A bare number, as in "3 retries", is none. */
const NUMBER =
  /^[*_[]*(?:Task )?(\d+(?:\.\d+)+[a-z]?|[A-Z]{1,6}[-.]?\d{2,}(?:-?[A-Za-z])?|[A-Z]{0,6}[-.]?\d+(?:\.\d+)*(?=[.:)\]]))[.:)\]*_]*(?:\s|$)/;

/** What the runner adds to a `[!]` line. The failure kind tells it from a reason that the user wrote. */
export const OUR_REASON = new RegExp(` \\(Reason: (?:${HALT_KINDS.join('|')})(?:: [^()]*)?\\)`);

/** Something that looks like a box, wherever it stands. */
export const STRAY_BOX = /(?:^[\s>#]*|\|\s*|(?:^|[\s>])(?:[-*+]|\d+[.)])\s+)\\?\[[ xX/~!-]\\?\](?!\()/;

/** A word or a letter in brackets, as in `[o]` or `[WIP]`. spec-kit's tags and links are none. */
const WORD_MARK = /^(?!\[(?:P|Story|ID)\])\[(?:\p{L}{1,11}|in[ -]progress|to do|on hold)\](?=\s)/iu;
/** A box that is drawn, or made of other brackets. */
const DRAWN_BOX = /^(?:[☐☑☒□▢◻◽⬜❏❑🔲🔳]|[［【〔[][\s\u3000xX×✓]?[］】〕]|[［【〔][\s\u3000xX×✓]?\]|\([ xX]\)(?=\s))/u;

export interface Checkbox {
  mark: string;
  markColumn: number;
  starred: boolean;
  /** What follows it on its line. */
  rest: string;
}

export interface ListLine {
  indent: number;
  quoteDepth: number;
  /** What follows its bullet or number. */
  text: string;
  box: Checkbox | null;
}

/** Reads one line as a list item. Null if it is none. */
export function readListLine(line: string): ListLine | null {
  const item = LIST_ITEM.exec(line);
  if (!item) return null;
  const [prefix, margin = '', quotes = ''] = item;
  const indent = widthOf(margin) + widthOf(quotes.replace(/^.*> ?/, ''));
  const position = { indent, quoteDepth: quotes.split('>').length - 1, text: line.slice(prefix.length) };
  const found = BOX.exec(line.slice(prefix.length));
  if (!found) return { ...position, box: null };
  const [whole, backtick = '', mark = '', star] = found;
  const rest = line.slice(prefix.length + whole.length);
  const isLink = /^\([^\s)]*\)/.test(rest) && mark.trim() !== '';
  const isLegend = backtick !== '' && /^\s*[-–—:=]/.test(rest);
  if (isLink || isLegend) return { ...position, box: null };
  const markColumn = prefix.length + backtick.length + '['.length;
  return { ...position, box: { mark, markColumn, starred: Boolean(star), rest } };
}

/** What a line that has no box has in the place of one. */
export function lookalikeIn(line: string): string | undefined {
  const bullet = LIST_ITEM.exec(line)?.[0];
  const start = bullet === undefined ? line.replace(/^[\s>#・－-]*/, '') : line.slice(bullet.length);
  return (DRAWN_BOX.exec(start) ?? (bullet === undefined ? null : WORD_MARK.exec(start)))?.[0];
}

/** `2.1` or `T014` at the start of a task's text. */
export const ownNumber = (text: string): string | undefined => NUMBER.exec(text)?.[1];

const widthOf = (blanks: string): number => blanks.replaceAll('\t', '    ').length;
