import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MergeText } from '../../engine/checklist/copies.ts';
import { GitError } from '../../engine/errors.ts';
import { withTemporaryFolder } from '../store/folders.ts';
import type { Entry } from './entries.ts';
import { git, NO } from './git.ts';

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

/** Longer than any line of such signs that a document has. */
const MARKER_SIZE = 61;
const CONFLICT = new RegExp(
  `^<{${MARKER_SIZE}}.*\\r?\\n([^]*?)^\\|{${MARKER_SIZE}}.*\\r?\\n([^]*?)^={${MARKER_SIZE}}\\r?\\n([^]*?)^>{${MARKER_SIZE}}.*\\r?\\n`,
  'gm',
);
/** Git's exit code is the number of conflicts, up to this. */
const CONFLICT_COUNTS = Array.from({ length: 127 }, (_, index) => index + 1);

/** For plans, to which both sides often add at the same place. Both additions are kept, with ours first. */
export const mergeText: MergeText = (versions) =>
  withTemporaryFolder('merge', async (folder) => {
    const lineEnd = versions.ours.includes('\r\n') ? '\r\n' : '\n';
    for (const [name, text] of Object.entries(versions))
      writeFileSync(join(folder, name), text === '' || text.endsWith('\n') ? text : text + lineEnd);
    const args = ['merge-file', '--stdout', '--diff3', `--marker-size=${MARKER_SIZE}`, 'ours', 'base', 'theirs'];
    const { bytes } = await git(folder, args, { allow: CONFLICT_COUNTS });
    let isMerged = true;
    const merged = bytes.toString().replace(CONFLICT, (_, ours: string, base: string, theirs: string) => {
      const both = withAdditions({ ours, base, theirs });
      isMerged &&= both !== null;
      return both ?? '';
    });
    return isMerged ? merged : null;
  });

/** Null unless one side has only added lines before or after those that the other has changed. */
function withAdditions({ ours, base, theirs }: ThreeVersions<string>): string | null {
  const addTo = (text: string, addition: string): string => (text.includes(addition) ? text : text + addition);
  if (theirs.startsWith(base))
    return theirs.includes(ours) && ours.startsWith(base) ? theirs : addTo(ours, theirs.slice(base.length));
  if (ours.startsWith(base)) return addTo(theirs, ours.slice(base.length));
  if (theirs.endsWith(base)) return theirs.slice(0, -base.length) + ours;
  return ours.endsWith(base) ? ours.slice(0, -base.length) + theirs : null;
}

/** The hunks of a unified diff, for a person to read. */
export const diffText = (before: string, after: string): Promise<string> =>
  withTemporaryFolder('diff', async (folder) => {
    writeFileSync(join(folder, 'before'), before);
    writeFileSync(join(folder, 'after'), after);
    const args = [
      'diff',
      '--no-index',
      '--no-color',
      '--no-ext-diff',
      '--no-textconv',
      '--text',
      '-U1',
      'before',
      'after',
    ];
    return (await git(folder, args, { allow: [NO] })).text.replace(/^.*?^(?=@@ )/ms, '');
  });
