// Helpers and data can have any name. What tells them from the product is that only tests mention them.

import { posix } from 'node:path';
import type { Change } from './changes.ts';
import { isSourceFile, isTestFile, LOCK_FILE } from './file-kinds.ts';
import type { BaseFiles } from './ports.ts';

const MAX_FILES_LOOKED_UP = 100;
const HELPER = /helper|support|harness|mock|stub|fake|factor(y|ies)|matcher|assert/i;
const PROJECT_FILE = /(^|\/)(\.[^/]+|README[^/]*|CHANGELOG[^/]*|package\.json|go\.mod|[^/]+\.toml|CMakeLists\.txt)$/i;

/** Those of the changed files that the old tests mention, and no other code does. */
export async function findTestData(changes: Change[], base: BaseFiles): Promise<Set<string>> {
  const candidates = changes
    .filter(({ kind, path }) => kind !== 'added' || isTestFile(path))
    .map(({ from, path }) => from ?? path)
    .filter((path) => (isSourceFile(path) ? HELPER.test(path) : !PROJECT_FILE.test(path) && !LOCK_FILE.test(path)))
    .slice(0, MAX_FILES_LOOKED_UP);
  if (candidates.length === 0) return new Set();
  const found = await base.search(candidates.flatMap((path) => [...namesOfFile(path), ...namesOfFolder(path)]));

  return new Set(
    candidates.filter((path) => {
      const codeWith = (names: string[]): string[] =>
        names.flatMap((name) => found.get(name) ?? []).filter((other) => other !== path && isSourceFile(other));
      const byName = codeWith(namesOfFile(path));
      // A test may read all that is in a folder.
      const readers = byName.length > 0 || isTestFile(path) ? byName : codeWith(namesOfFolder(path));
      return readers.length > 0 && readers.every((reader) => isTestFile(reader) || HELPER.test(reader));
    }),
  );
}

/** The ways in which a string or an import ends with this name. */
const endingWith = (name: string): string[] => [`/${name}'`, `/${name}"`, `'${name}'`, `"${name}"`];

function namesOfFile(path: string): string[] {
  const { base, name, ext } = posix.parse(path);
  if (ext === '.py') return [`${name} import`, `import ${name}`];
  return isSourceFile(path) || ext === '.json' ? [base, `/${name}'`, `/${name}"`] : [base];
}

function namesOfFolder(path: string): string[] {
  const folder = posix.basename(posix.dirname(path));
  return folder === '.' || isSourceFile(path) ? [] : [`${folder}/`, ...endingWith(folder)];
}
