// The part of a task's work that a test should need, and the forms of it with that part taken out.
import type { Settings } from '../../config/schema.ts';
import type { Change, Overrides } from '../changes.ts';
import { isDocument, isGenerated, isSourceFile, isTestFile, isTestSetUp, LOCK_FILE } from '../file-kinds.ts';
import type { NewFunction, Readers, Syntax } from '../ports.ts';
import { isPrivate } from '../protected.ts';
import { BUILD_FILE, MANIFEST_WITH_TEST_SET_UP } from '../tampering/embedded-tests.ts';
import type { TestEdits } from '../tampering/test-edits.ts';

/** Code that only tools run, and declarations of types. */
const NOT_OF_PRODUCT = /(^|\/)(\.[^/]+\/|(\.[^/]+|[^/]+\.(config|conf|d)\.\w+|setup\.py|(docs?\/conf|noxfile)\.py)$)/;
/** The copy has the dependencies that the task has left, and runs its checks. */
const OF_INSTALL = /(^|\/)(go\.mod|go\.work|Gemfile|composer\.json|deno\.jsonc?|Makefile|requirements[\w.-]*\.txt)$/;

/** A changed file of the product's code. */
export interface SourceFile {
  path: string;
  before: string;
  after: string;
  newFunctions: NewFunction[];
}

/** The files in which more than comments, layout or tests has changed. */
export async function changedSource(
  changes: Change[],
  edits: TestEdits,
  { texts, syntax }: Omit<Readers, 'base'>,
): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  for (const change of changes.filter((each) => isSourceFile(each.path) && !isOnTestSide(each, edits))) {
    const { path } = change;
    const { before, after } = await texts(change);
    if (before === null || after === null || NOT_OF_PRODUCT.test(path.replace(/^(\.\.\/)+/, ''))) continue;
    const codeOf = (text: string): string => edits.inSource.get(path)?.codeOf(text) ?? text;
    if (await syntax.isCosmetic(path, codeOf(before), codeOf(after))) continue;
    files.push({ path, before, after, newFunctions: await syntax.newFunctions(path, before, after) });
  }
  return files;
}

const isOnTestSide = ({ path }: Change, { undo, inSource }: TestEdits): boolean =>
  isTestFile(path) || isTestSetUp(path) || (path in undo && !inSource.has(path));

/** The new functions that a person would call the task's own, by file. */
export const namedFunctionsOf = (source: SourceFile[]): (NewFunction & { file: SourceFile })[] =>
  source
    .filter(({ path }) => !isGenerated(path))
    .flatMap((file) => file.newFunctions.filter(({ name }) => name !== '').map((each) => ({ ...each, file })));

/** Takes back all of the work but its tests, their set-up, its documents and its dependencies. */
export function withoutSource(
  changes: Change[],
  source: SourceFile[],
  edits: TestEdits,
  settings: Settings['verification'],
): Overrides {
  const stays = ({ path }: Change): boolean =>
    isDocument(path, settings) ||
    isPrivate(path) ||
    [LOCK_FILE, BUILD_FILE, MANIFEST_WITH_TEST_SET_UP, OF_INSTALL].some((pattern) => pattern.test(path));
  const overrides: Overrides = {};
  for (const change of changes.filter((each) => !isOnTestSide(each, edits) && !stays(each))) {
    const { path, from = path, before } = change;
    const form = edits.inSource.get(path);
    if (form && change.kind === 'modified') {
      const file = source.find((each) => each.path === path);
      if (file) overrides[path] = { content: form.withTestsOf(file.before, file.after) };
      continue;
    }
    overrides[path] ??= null;
    if (before !== null) overrides[from] = { blob: before };
  }
  return overrides;
}

/** Keeps every declaration. Empty if there is no body to rewrite. */
export async function withoutBodies(
  source: SourceFile[],
  syntax: Syntax,
  which: (file: SourceFile) => Parameters<Syntax['rewriteBodies']>[3],
): Promise<Overrides> {
  const overrides: Overrides = {};
  for (const file of source) {
    const text = await syntax.rewriteBodies(file.path, file.before, file.after, which(file));
    if (text !== null) overrides[file.path] = { content: text };
  }
  return overrides;
}
