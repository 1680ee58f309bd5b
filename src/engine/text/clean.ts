const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;
// C0 and C1 controls other than tab and line feed, and the marks that override the direction of text.
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Other people's text, with nothing left in it that a terminal would act on. */
export const plainText = (text: string): string =>
  text
    .replace(ESCAPE_SEQUENCE, '')
    .replace(/\r+\n?/g, '\n')
    .replace(CONTROL, '');

/** Plain text on one line of at most `most` characters. */
export function oneLine(text: string, most = 300): string {
  const characters = [
    ...plainText(text.slice(0, most * 8))
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

/** The last `most` characters, from the start of a line where there is one. */
export function tailOf(text: string, most: number): string {
  if (text.length <= most) return text;
  return `…\n${text.slice(-most).replace(/^[^\n]{0,200}\n|^[\udc00-\udfff]/, '')}`;
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A Markdown code block that nothing inside it can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
