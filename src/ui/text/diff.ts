import { bold, cyan, dim, green, red } from './style.ts';

export function colourDiff(line: string): string {
  if (/^(diff --git|rename |new file|deleted file)/.test(line)) return bold(line);
  if (/^(--- |\+\+\+ |index )/.test(line)) return dim(line);
  if (line.startsWith('+')) return green(line);
  if (line.startsWith('-')) return red(line);
  if (line.startsWith('@')) return cyan(line);
  return line;
}
