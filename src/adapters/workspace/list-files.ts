import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';

/** The files under `root`, less dependencies and caches. A run lists its snapshot, but a preview may not write one. */
export function listFiles(root: string, inner = ''): string[] {
  const skipped = ['.git', '.antigravity', ...ALWAYS_IGNORED];
  return readdirSync(join(root, inner), { withFileTypes: true })
    .filter(({ name }) => !skipped.includes(name))
    .flatMap((entry) => (entry.isDirectory() ? listFiles(root, `${inner}${entry.name}/`) : inner + entry.name));
}
