import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Location } from './locate.ts';

/** Changes when one of the branches moves, and at some other times. It starts no process, so it can be asked for hours. */
export function stampOfBranches({ commonFolder }: Location, branches: string[]): string {
  const files = [...branches.map((branch) => `refs/heads/${branch}`), 'packed-refs', 'reftable/tables.list'];
  return files.map((file) => stampOf(join(commonFolder, file))).join();
}

function stampOf(file: string): string {
  try {
    // Git replaces such a file whole, so its inode tells even where the clock is coarse.
    const { ino, ctimeMs } = statSync(file);
    return `${ino} ${ctimeMs}`;
  } catch {
    // With a reftable, `refs/heads` is a file.
    return 'none';
  }
}
