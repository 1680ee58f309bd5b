import { isAbsolute, relative, sep } from 'node:path';

/** `path` from `folder`, with forward slashes. Null if it does not lie inside. */
export function relativeInside(folder: string, path: string): string | null {
  const from = relative(folder, path);
  return from === '..' || from.startsWith(`..${sep}`) || isAbsolute(from) ? null : from.replaceAll(sep, '/');
}

/** Whether a path from the workspace leads to another part of its repository. */
export const isOutside = (path: string): boolean => path.startsWith('../');
