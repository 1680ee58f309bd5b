const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;
// C0 and C1 controls other than tab and line feed, and the marks that override the direction of text.
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Other people's text, with nothing left in it that a terminal would act on. */
export const plainText = (text: string): string =>
  text
    .replace(ESCAPE_SEQUENCE, '')
    .replace(/\r+\n?/g, '\n')
    .replace(CONTROL, '');

/** A file's text with no byte order mark, and with line feeds whichever line ends it was saved with. */
export const withLineFeeds = (text: string): string => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');

/** Plain text on one line of at most `max` characters. */
export function oneLine(text: string, max = 300): string {
  // Only the start is cleaned, with room for the escape sequences and spaces that will be taken out.
  const start = plainText(text.slice(0, max * 8));
  const characters = [...start.replace(/\s+/g, ' ').trim()];
  return characters.length > max ? `${characters.slice(0, max - 1).join('')}…` : characters.join('');
}

/** The last `max` characters, from the start of a line where there is one. */
export function tailOf(text: string, max: number): string {
  if (text.length <= max) return text;
  const brokenLineOrCharacter = /^[^\n]{0,200}\n|^[\udc00-\udfff]/;
  return `…\n${text.slice(-max).replace(brokenLineOrCharacter, '')}`;
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A Markdown code block that nothing inside it can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** The parts that are there, as paragraphs. */
export const joined = (parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join('\n\n');

/** The end of what a program has printed, to quote in a sentence. */
export const endInOneLine = (printed: string): string => oneLine(tailOf(printed, 600), 600);
