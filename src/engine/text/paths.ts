import { isAbsolute, relative, sep } from 'node:path';

/** `path` from `folder`, with forward slashes. */
export const relativePath = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, '/');

/** The same, or null if it does not lie inside. */
export function relativeInside(folder: string, path: string): string | null {
  const from = relativePath(folder, path);
  return from === '..' || isOutside(from) || isAbsolute(from) ? null : from;
}

/** Whether a path from the workspace leads to another part of its repository. */
export const isOutside = (path: string): boolean => path.startsWith('../');
