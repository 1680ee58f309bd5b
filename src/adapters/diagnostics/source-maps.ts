import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { fileURLToPath } from 'node:url';

const POSITION = /(file:\/\/\S+\.js):(\d+):(\d+)/g;

/**
 * Rewrites the positions in a stack trace from the bundle's to those of the source files. Node's own support would
 * read every map at start-up, and this reads one only when there is an error to log.
 */
export function withSourcePositions(stack: string): string {
  const maps = new Map<string, SourceMap | null>();
  return stack.replace(POSITION, (position, url: string, line: string, column: string) => {
    if (!maps.has(url)) maps.set(url, readMap(url));
    // A stack trace counts from 1, and a map from 0.
    const entry = maps.get(url)?.findEntry(Number(line) - 1, Number(column) - 1);
    if (!entry || !('originalSource' in entry)) return position;
    const file = entry.originalSource.replace(/^(\.\.\/)+/, '');
    return `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  });
}

function readMap(scriptUrl: string): SourceMap | null {
  try {
    return new SourceMap(JSON.parse(readFileSync(`${fileURLToPath(scriptUrl)}.map`, 'utf8')));
  } catch {
    // A file that is not part of the bundle has no map, and its positions are right as they are.
    return null;
  }
}
