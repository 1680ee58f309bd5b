import { bold, cyan, dim, green, red } from './style.ts';

export function colourDiff(line: string): string {
  if (/^(diff --git|rename |new file|deleted file)/.test(line)) return bold(line);
  if (/^(--- |\+\+\+ |index )/.test(line)) return dim(line);
  return ({ '+': green, '-': red, '@': cyan }[line.charAt(0)] ?? String)(line);
}
