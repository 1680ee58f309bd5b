import picomatch from 'picomatch';
import { isOutside } from '../text/paths.ts';
import { limitedGlobs } from '../text/time-limit.ts';

/** Globs as users write them: a bare name matches at any depth, and a folder matches all that is in it. */
export function globMatcher(patterns: readonly string[]): (path: string) => boolean {
  const globs = patterns.flatMap((pattern) => {
    const bare = pattern.replace(/^\.?\//, '').replace(/\/$/, '');
    const glob = pattern.replace(/\/$/, '').includes('/') ? bare : `**/${bare}`;
    return [glob, `${glob}/**`];
  });
  return limitedGlobs(patterns, () => {
    const matches = picomatch(globs, { dot: true });
    // A wildcard never matches the two dots with which a path outside the workspace starts.
    const matchesAnywhere = picomatch(
      globs.filter((glob) => glob.startsWith('**/')),
      { dot: true },
    );
    return (path) => matches(path) || (isOutside(path) && matchesAnywhere(path.replace(/^(\.\.\/)+/, '')));
  });
}

/** Whether `path` is one of `entries`, or lies in one that ends with a slash. */
export function isAmong(path: string, entries: ReadonlySet<string>): boolean {
  for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1)) {
    if (entries.has(path.slice(0, end + 1))) return true;
  }
  return entries.has(path);
}
