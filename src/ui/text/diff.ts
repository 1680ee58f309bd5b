import { oneLine } from '../../engine/text/clean.ts';
import { plural, sum } from '../../engine/text/format.ts';
import type { Change } from '../../engine/verify/changes.ts';
import { bold, cyan, dim, green, red } from './style.ts';

export function colourDiff(line: string): string {
  if (/^(diff --git|rename |new file|deleted file)/.test(line)) return bold(line);
  if (/^(--- |\+\+\+ |index )/.test(line)) return dim(line);
  if (line.startsWith('+')) return green(line);
  if (line.startsWith('-')) return red(line);
  if (line.startsWith('@')) return cyan(line);
  return line;
}

/** A line of a binary file's content in a patch: a letter for its length, and then groups of five characters. */
export const isBinaryData = (line: string): boolean => /^[A-Za-z](\S{5})+$/.test(line);

export interface FileCount {
  path: string;
  added: number;
  removed: number;
}

export function countByFile(changes: Change[]): FileCount[] {
  const files = new Map<string, FileCount>();
  for (const { path, added, removed } of changes) {
    const earlier = files.get(path) ?? { added: 0, removed: 0 };
    files.set(path, { path: oneLine(path, 1000), added: earlier.added + added, removed: earlier.removed + removed });
  }
  return [...files.values()].sort((one, other) => one.path.localeCompare(other.path));
}

export function statLines(files: FileCount[]): string[] {
  if (files.length === 0) return [];
  const width = files.reduce((widest, { path }) => Math.max(widest, path.length), 0);
  const lines = files.map(
    ({ path, added, removed }) => ` ${path.padEnd(width)} | ${green(`+${added}`)} ${red(`-${removed}`)}`,
  );
  const added = sum(files.map((file) => file.added));
  const removed = sum(files.map((file) => file.removed));
  return [...lines, ` ${plural(files.length, 'file')} changed, +${added} -${removed}`];
}
