// Ink compares the styles of every two neighbouring cells by building three sets, which is half the cost of a frame.
// Joining each run of one style first gives the same string.
import { styledCharsToString as original } from '@alcalzone/ansi-tokenize';

export { styledCharsFromTokens, tokenize } from '@alcalzone/ansi-tokenize';

export function styledCharsToString(cells) {
  const runs = [];
  for (const { value, styles } of cells) {
    const last = runs.at(-1);
    if (last && areSameStyles(last.styles, styles)) last.value += value;
    else runs.push({ value, styles });
  }
  return original(runs);
}

const areSameStyles = (one, other) =>
  one.length === other.length && one.every(({ code }, index) => code === other[index].code);
