import { posix } from 'node:path';
import type { Change } from './changes.ts';
import { LOCK_FILE } from './file-kinds.ts';

export interface OutputClues {
  /** What is already known to be the checks' output. */
  known: ReadonlySet<string>;
  /** The paths in the tree that the checks were given. */
  given: string[];
  /** The run was the first on something that a session changed, so it may have generated source from that. */
  followsWork: boolean;
}

/**
 * Which of the files that appeared while the checks ran are their own output, such as reports. The others are source
 * that was generated from a task's work: a lock file, or a file in a folder that holds source and no output.
 */
export function newCheckOutput(added: Change[], { known, given, followsWork }: OutputClues): string[] {
  const outputFolders = new Set([...known].map((path) => posix.dirname(path)));
  const folders = new Set(given.map((path) => posix.dirname(path)));
  const isAmongSource = (path: string): boolean => {
    const folder = posix.dirname(path);
    // Reports are written to the top folder more often than source is.
    return folder !== '.' && folders.has(folder) && !outputFolders.has(folder);
  };
  const isSource = (path: string): boolean => LOCK_FILE.test(path) || (followsWork && isAmongSource(path));
  return added.map(({ path }) => path).filter((path) => !isSource(path));
}
