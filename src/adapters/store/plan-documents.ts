import { dirname, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import type { PlanDocument } from '../../engine/checklist/ports.ts';
import { UserError } from '../../engine/errors.ts';
import { readUserFile } from './text-file.ts';
import { statsOf } from './user-files.ts';

/** The files that a glob finds from `folder`, by name. A link is not followed, since it may lead to a file that is private. */
export const filesMatching = (glob: string | string[], folder: string): string[] =>
  globSync(glob, { cwd: folder, followSymbolicLinks: false, expandDirectories: false })
    .sort()
    .map((name) => resolve(folder, name));

/** The documents that go with the plan at `plan`, in the order of the globs. */
export function planDocuments(plan: string, globs: string[], workspace: string): PlanDocument[] {
  const found = globs.flatMap((glob) =>
    filesMatching(glob.replace(/^\//, ''), glob.startsWith('/') ? workspace : dirname(plan)),
  );
  return [...new Set(found)]
    .filter((path) => path !== plan)
    .map((path) => ({ path, read: (maxBytes) => textWithin(path, maxBytes) }));
}

export function textWithin(path: string, maxBytes: number): string | null {
  const stats = statsOf(path);
  if (!stats?.isFile() || stats.size > maxBytes) return null;
  try {
    return readUserFile(path, 'document', 1, '').text.replace(/^\ufeff/, '');
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
