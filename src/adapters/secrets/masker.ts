import { escapeRegExp } from '../../engine/text/clean.ts';
import { base64Forms, MIN_SECRET_CHARACTERS } from './environment.ts';
import { findShapes, type Span } from './shapes.ts';

const MASK = '[secret]';
/** What marks the place where the runner has shortened a text. */
const ELLIPSIS = '…';

interface KnownValue {
  /** The variable that holds it. Null for one that was found by its form or by a scan. */
  variable: string | null;
  /** What stands for it in sealed text. Null if a later launch could not learn it again. */
  placeholder: string | null;
  /**
   * `afterItsName`: it is a word that the user's own text or paths also use, and a mask in its place would give it away.
   * `byShape`: its form is masked anyway, and it is listed only to be sealed. `encoded`: only where it stands whole.
   */
  masked: 'everywhere' | 'afterItsName' | 'byShape' | 'encoded';
}

type Occurrence = Span & { known: KnownValue | null };

/** Finds secrets in text and covers them, except inside the user's own words and paths. */
export class Masker {
  private readonly values = new Map<string, KnownValue>();
  private readonly valuesByPlaceholder = new Map<string, string>();
  /** Lines of the user's that hold a secret. Wherever one of them stands whole, it is left as it is. */
  private readonly sparedLines = new Set<string>();

  /** `source` says where the value can be read again. Without one it is masked, but not sealed. */
  add(value: string, variable: string | null, source: string | null): void {
    for (const spelling of spellingsOf(value)) {
      const placeholder = source === null ? null : this.placeholderFor(source, spelling);
      if (!this.values.has(spelling)) this.values.set(spelling, { variable, placeholder, masked: 'everywhere' });
    }
    for (const form of base64Forms(value))
      this.values.set(form, { variable: null, placeholder: null, masked: 'encoded' });
  }

  /** For a value that `findShapes` finds. */
  addShaped(value: string, source: string): void {
    const placeholder = this.placeholderFor(source, value);
    if (!this.values.has(value)) this.values.set(value, { variable: null, placeholder, masked: 'byShape' });
  }

  known(): number {
    return this.values.size;
  }

  /** Each line of `text` is a path or something that the user wrote, and is never rewritten. */
  readonly spare = (text: string): void => {
    for (const { start, end, known } of this.occurrencesIn(text)) {
      const isWord = /^\p{L}+$/u.test(text.slice(start, end));
      if (known?.variable && isWord) known.masked = 'afterItsName';
      const lineEnd = text.indexOf('\n', end);
      const line = text.slice(text.lastIndexOf('\n', start) + 1, lineEnd === -1 ? undefined : lineEnd).trim();
      if (this.mask(line) !== line) this.sparedLines.add(line);
    }
  };

  readonly mask = (text: string): string => {
    let masked = '';
    let position = 0;
    for (const { start, end, known } of this.occurrencesIn(text)) {
      if (known?.masked === 'byShape') continue;
      // Secrets that overlap get one mask between them.
      if (start >= position) masked += text.slice(position, start) + MASK;
      position = Math.max(position, end);
    }
    return masked + text.slice(position);
  };

  /** For text that the runner needs back exactly: each value gives way to the name of its source. */
  readonly seal = (text: string): string => {
    let sealed = '';
    let position = 0;
    for (const { start, end, known } of this.occurrencesIn(text)) {
      if (!known?.placeholder || start < position) continue;
      sealed += text.slice(position, start) + known.placeholder;
      position = end;
    }
    return sealed + text.slice(position);
  };

  /** Puts in what each source holds now. So a test that is named after a token is still itself once that is rotated. */
  readonly unseal = (text: string): string =>
    text.replace(/\[secret:[^\]]*\]/g, (placeholder) => this.valuesByPlaceholder.get(placeholder) ?? placeholder);

  private placeholderFor(source: string, value: string): string {
    const name = source.replaceAll(']', ')');
    for (let count = 1; ; count++) {
      const placeholder = count === 1 ? `[secret:${name}]` : `[secret:${name}:${count}]`;
      if (!this.valuesByPlaceholder.has(placeholder)) this.valuesByPlaceholder.set(placeholder, value);
      if (this.valuesByPlaceholder.get(placeholder) === value) return placeholder;
    }
  }

  /** In order, and of two that start together the longer first. */
  private occurrencesIn(text: string): Occurrence[] {
    const found: Occurrence[] = [];
    for (const [value, known] of this.values) {
      for (const span of spansOf(value, text)) {
        if (known.masked !== 'afterItsName' || followsVariable(text, span, known)) found.push({ ...span, known });
      }
      if (known.masked !== 'everywhere') continue;
      for (const span of cutOffSpansOf(value, text)) found.push({ ...span, known: null });
    }
    for (const span of findShapes(text)) found.push({ ...span, known: null });
    if (found.length === 0) return found;
    const spared = [...this.sparedLines].flatMap((line) => spansOf(line, text));
    return found
      .filter(({ start, end }) => !spared.some((line) => line.start <= start && end <= line.end))
      .sort((one, other) => one.start - other.start || other.end - one.end);
  }
}

/** As it is, and as JSON, a URL or a shell's quotes would have it. Output is masked by lines, so each line counts too. */
function spellingsOf(value: string): Set<string> {
  const lines = value.split(/\r?\n|\\n/).map((line) => line.trim());
  return new Set([
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(Buffer.from(value).toString()),
    value.replaceAll("'", `'\\''`),
    ...lines.filter((line) => line.length >= MIN_SECRET_CHARACTERS && !line.startsWith('-----')),
  ]);
}

function spansOf(needle: string, text: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(needle); start !== -1; start = text.indexOf(needle, start + needle.length)) {
    spans.push({ start, end: start + needle.length });
  }
  return spans;
}

/** The characters that may lie between a piece of a value and the edge of a screen: indentation, and a box's border. */
const MARGIN = 16;
const AT_ROW_END = /^[\t │┃]*(\r|\n|$)/;
const AT_ROW_START = /(^|\n)[\t │┃]*$/;

/** A message may be shortened, and a screen may break a value over two rows. Then its start or its end stands alone. */
function cutOffSpansOf(value: string, text: string): Span[] {
  // A word at the edge of a row must not be taken for a piece of a password that is made of words.
  const isLong = value.length >= 2 * MIN_SECRET_CHARACTERS && /\d\D+\d/.test(value);
  const starts = spansOf(value.slice(0, MIN_SECRET_CHARACTERS), text).map(({ start, end }) => {
    while (end - start < value.length && text[end] === value[end - start]) end++;
    return { start, end };
  });
  const ends = spansOf(value.slice(-MIN_SECRET_CHARACTERS), text).map(({ start, end }) => {
    while (end - start < value.length && text[start - 1] === value.at(start - end - 1)) start--;
    return { start, end };
  });
  const precedesCut = ({ end }: Span): boolean =>
    text[end] === ELLIPSIS || (isLong && AT_ROW_END.test(text.slice(end, end + MARGIN)));
  const followsCut = ({ start }: Span): boolean => {
    const before = text.slice(Math.max(0, start - MARGIN), start);
    return before.endsWith(ELLIPSIS) || before.endsWith(`${ELLIPSIS}\n`) || (isLong && AT_ROW_START.test(before));
  };
  const isPart = ({ start, end }: Span): boolean => end - start < value.length;
  return [...starts.filter(precedesCut), ...ends.filter(followsCut)].filter(isPart);
}

/** As in `NAME=value` and `"NAME": "value"`. */
function followsVariable(text: string, { start }: Span, { variable }: KnownValue): boolean {
  if (variable === null) return false;
  const before = text.slice(Math.max(0, start - variable.length - 10), start);
  return new RegExp(`${escapeRegExp(variable)}[\\s"'\\\\]*[=:][\\s"'\\\\]*$`, 'i').test(before);
}
