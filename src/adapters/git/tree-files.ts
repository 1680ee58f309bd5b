import { GitError } from '../../engine/errors.ts';
// Reads and searches the files of a snapshot that a task has not changed.

import { NO } from './git.ts';
import type { Shadow } from './shadow.ts';

const MAX_FILE_BYTES = 4 * 2 ** 20;

export async function readFromTree(shadow: Shadow, tree: string, path: string): Promise<string | null> {
  if (path.startsWith('../') || path.includes('\n')) return null;
  const listed = await shadow.run(['cat-file', '--batch-check'], `${tree}:${path}\n`);
  const [, id, size] = /^(\w+) blob (\d+)$/m.exec(listed.text) ?? [];
  return id === undefined || Number(size) > MAX_FILE_BYTES ? null : (await shadow.blob(id)).toString();
}

/** For each of `texts` that is found: the files that hold it. */
export async function searchTree(shadow: Shadow, tree: string, texts: string[]): Promise<Map<string, string[]>> {
  const patterns = [...new Set(texts)].filter((text) => !text.includes('\n'));
  const args = ['grep', '-I', '-z', '--only-matching', '--fixed-strings', '--full-name', '-f', '-', tree];
  const output = await shadow.run(args, `${patterns.join('\n')}\n`).catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === NO) return { text: '' };
    throw error;
  });
  const found = new Map<string, string[]>();
  for (const line of new Set(output.text.split('\n'))) {
    const [path, match] = line.slice(`${tree}:`.length).split('\0');
    if (path === undefined || match === undefined) continue;
    if (!found.get(match)?.push(path)) found.set(match, [path]);
  }
  return found;
}
