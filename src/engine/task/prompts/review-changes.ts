import { fenced, joined } from '../../text/clean.ts';
import type { Change } from '../../verify/changes.ts';
import { isGenerated } from '../../verify/file-kinds.ts';
import type { Snapshots } from '../ports.ts';

const MAX_DIFF_CHARACTERS = 100_000;
const MAX_GENERATED_CHARACTERS = 5000;
const MAX_FILES_LISTED = 300;

/** What a reviewer is shown of some changes between two trees. A lock file must not crowd out the source. */
export async function changesForReview(
  snapshots: Snapshots,
  { from, to }: { from: string; to: string },
  changes: Change[],
): Promise<string> {
  if (changes.length === 0) return '';
  const source = changes.filter(({ path }) => !isGenerated(path));
  const generated = changes.filter(({ path }) => isGenerated(path));
  const lines = [...source, ...generated].slice(0, MAX_FILES_LISTED).map(describeChange);
  if (changes.length > lines.length) lines.push(`- and ${changes.length - lines.length} more`);
  return joined([
    `## Changed files\n\n${lines.join('\n')}`,
    diffSection('Diff', await snapshots.patch(from, to, source), MAX_DIFF_CHARACTERS),
    diffSection('Diff of generated files', await snapshots.patch(from, to, generated), MAX_GENERATED_CHARACTERS),
  ]);
}

function describeChange({ path, from, kind, binary, added, removed }: Change): string {
  const facts = [from ? `renamed from ${from}` : kind, binary ? 'binary' : `+${added} -${removed}`];
  if (isGenerated(path)) facts.push('generated');
  return `- ${path} (${facts.join(', ')})`;
}

function diffSection(title: string, patch: string, maxCharacters: number): string {
  if (patch === '') return '';
  if (patch.length <= maxCharacters) return `## ${title}\n\n${fenced(patch, 'diff')}`;
  // At the end of a line, so that no half of a secret escapes the mask.
  const start = patch.slice(0, patch.lastIndexOf('\n', maxCharacters) + 1);
  return `## ${title}\n\n${fenced(start, 'diff')}\n\nThe diff is cut short here; read the files for the rest.`;
}
