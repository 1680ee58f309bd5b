import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MergeText } from '../../engine/checklist/copies.ts';
import { GitError } from '../../engine/errors.ts';
import { withTemporaryFolder } from '../store/folders.ts';
import type { Entry } from './entries.ts';
import { git } from './git.ts';

export interface ThreeVersions<Version> {
  ours: Version;
  base: Version;
  theirs: Version;
}

/** `ours` with the change from `base` to `theirs` applied. Null if they conflict, unless `theirs` is to win there. */
export function mergeThreeWay(versions: ThreeVersions<Buffer>, theirsWins = false): Promise<Buffer | null> {
  return withTemporaryFolder('merge', async (folder) => {
    for (const [name, content] of Object.entries(versions)) writeFileSync(join(folder, name), content);
    const options = theirsWins ? ['--stdout', '--theirs'] : ['--stdout'];
    try {
      return (await git(folder, ['merge-file', ...options, 'ours', 'base', 'theirs'])).bytes;
    } catch (error) {
      if (error instanceof GitError) return null;
      throw error;
    }
  });
}

export const mergedMode = ({ ours, base, theirs }: ThreeVersions<Entry>): string =>
  base.mode === theirs.mode ? ours.mode : theirs.mode;

/** Links and submodules have no lines to merge. */
export const areRegularFiles = (versions: ThreeVersions<Entry>): boolean =>
  Object.values(versions).every(({ mode }) => mode.startsWith('100'));

export const mergeText: MergeText = async ({ ours, base, theirs }) => {
  const merged = await mergeThreeWay({ ours: Buffer.from(ours), base: Buffer.from(base), theirs: Buffer.from(theirs) });
  return merged?.toString() ?? null;
};
