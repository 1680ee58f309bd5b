// Snapshots have SHA-1 ids, whatever the user's repository has. These carry content across to one with SHA-256, and back.

import { createHash } from 'node:crypto';
import { readTreeListing, SUBMODULE_MODE } from './entries.ts';
import { git } from './git.ts';
import type { Shadow } from './shadow.ts';

/** A copy of `snapshot` in which these paths are as the repository's tree `committed` has them. */
export async function withCommitted(
  shadow: Shadow,
  snapshot: string,
  paths: string[],
  { top, committed }: { top: string; committed: string },
): Promise<string> {
  const entries = await shadow.entries(snapshot);
  const inCommit = readTreeListing(await git(top, ['ls-tree', '-r', '-z', committed]));
  for (const path of paths) {
    const entry = inCommit.get(path);
    if (!entry || entry.mode === SUBMODULE_MODE) entries.delete(path);
    else
      entries.set(path, {
        mode: entry.mode,
        id: await shadow.store((await git(top, ['cat-file', 'blob', entry.id])).bytes),
      });
  }
  return shadow.withIndexOf(entries, (index) => shadow.writeTree(index));
}

/** Only a binary file's line has whole ids, and `git apply` checks those. */
const WHOLE_IDS = /(?<=^|\n)index ([0-9a-f]{40})\.\.([0-9a-f]{40})/g;

/** For whole lines of a patch. */
export async function withSha256Ids(shadow: Shadow, lines: Buffer): Promise<Buffer> {
  let text = lines.toString('latin1');
  for (const [line, before = '', after = ''] of [...text.matchAll(WHOLE_IDS)]) {
    const ids = await Promise.all([sha256Of(shadow, before), sha256Of(shadow, after)]);
    text = text.replace(line, `index ${ids.join('..')}`);
  }
  return Buffer.from(text, 'latin1');
}

async function sha256Of(shadow: Shadow, id: string): Promise<string> {
  if (/^0+$/.test(id)) return '0'.repeat(64);
  const hash = createHash('sha256').update(`blob ${(await shadow.sizes([id])).get(id)}\0`);
  for await (const chunk of shadow.stream(['cat-file', 'blob', id])) hash.update(chunk);
  return hash.digest('hex');
}
