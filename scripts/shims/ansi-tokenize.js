// Ink compares the styles of every two neighbouring cells by building three sets, which is half the cost of a frame.
// Joining each run of one style first gives the same string.
import { styledCharsToString as original } from '../../node_modules/@alcalzone/ansi-tokenize/build/index.js';

export { styledCharsFromTokens, tokenize } from '../../node_modules/@alcalzone/ansi-tokenize/build/index.js';

export function styledCharsToString(cells) {
  const runs = [];
  for (const { value, styles } of cells) {
    const last = runs.at(-1);
    if (last?.styles.length === styles.length && styles.every(({ code }, index) => code === last.styles[index].code))
      last.value += value;
    else runs.push({ value, styles });
  }
  return original(runs);
}
