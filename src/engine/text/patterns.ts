/** One pattern from several, so that each alternative can have a line and a comment. It has the flags of the first. */
export const anyOf = (first: RegExp, ...others: RegExp[]): RegExp =>
  new RegExp([first, ...others].map(({ source }) => source).join('|'), first.flags);

/** `pattern` must have the `g` flag. The matches are not kept, as a large file may have millions. */
export function countMatches(text: string, pattern: RegExp): number {
  let count = 0;
  for (const _ of text.matchAll(pattern)) count++;
  return count;
}
