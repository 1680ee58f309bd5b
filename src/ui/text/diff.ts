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

/** Sums changes that are in order of time. A file that ends as it began is left out. */
export function countByFile(changes: Change[]): FileCount[] {
  const files = new Map<string, FileCount & { atFirst: string; atLast: string }>();
  for (const change of changes) {
    const oldPath = change.from ?? change.path;
    const earlier = files.get(oldPath);
    files.delete(oldPath);
    files.set(change.path, {
      path: oneLine(change.path, 1000),
      added: (earlier?.added ?? 0) + change.added,
      removed: (earlier?.removed ?? 0) + change.removed,
      atFirst: earlier?.atFirst ?? versionOf(oldPath, change.modeBefore, change.before),
      atLast: versionOf(change.path, change.modeAfter, change.after),
    });
  }
  const changed = [...files.values()].filter(({ atFirst, atLast }) => atFirst !== atLast);
  return changed.sort((one, other) => one.path.localeCompare(other.path));
}

const versionOf = (path: string, mode: string, id: string | null): string =>
  id === null ? '' : `${mode} ${id} ${path}`;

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
