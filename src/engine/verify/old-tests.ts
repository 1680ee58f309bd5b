import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Change, Overrides, Texts } from './changes.ts';
import type { Check } from './checks.ts';
import { isTestFile, isTestSetUp } from './file-kinds.ts';
import type { Syntax } from './ports.ts';

/** How a task changed the tests and their set-up. */
export interface TestEdits {
  /** Puts every test file and all set-up back as it was, and takes the new ones away. */
  undo: Overrides;
  /** The paths where something old changed, rather than something new was added. Only these call for a replay. */
  altered: string[];
  files: { path: string; before: string; after: string; isSetUp: boolean }[];
}

const RUST_TESTS = /^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub )?mod \w+ \{/m;
const PYTEST_SECTION = /^\[(?:tool[.:])?pytest.*\]\s*$(?:(?!^\[)[\s\S])*/gm;
const BUILD_FILE = /^(pom\.xml|build\.gradle(\.kts)?|Cargo\.toml|.*\.(\w\wproj|props))$/;
const SILENCING =
  /skipTests|maven\.test\.|testFailureIgnore|<excludes?>|ignoreFailures|\bexclude(Tags)?\b[ (]["']|enabled\s*=\s*false|^\s*(auto|doc)?tests?\s*=\s*false|harness\s*=|IsTestProject|Compile Remove/gm;

export async function findTestEdits(
  changes: Change[],
  texts: Texts,
  syntax: Syntax,
  checks: { before: Check[]; after: Check[] },
  knownSuites: ReadonlySet<string>,
): Promise<TestEdits> {
  const edits: TestEdits = { undo: {}, altered: [], files: [] };
  const rewritten = checks.before.flatMap(({ name, script }) =>
    script && script.text !== checks.after.find((now) => now.name === name)?.script?.text ? [script.file] : [],
  );
  // A script that a check runs by name, such as `node check.js`, is a test even if it is not called one.
  const commands = checks.before.filter(({ stage }) => stage === 'test').map((it) => it.script?.text ?? it.command);
  const runDirectly = new Set(
    commands.flatMap((command) => command.split(/[\s"']+/).map((word) => posix.normalize(word))),
  );

  for (const change of changes) {
    const { path, kind } = change;
    const oldPath = change.from ?? path;
    const isSetUp = isTestSetUp(oldPath);
    const isTest = isTestFile(oldPath) || isTestFile(path) || knownSuites.has(oldPath) || runDirectly.has(oldPath);
    const isShared = /\.rs$|(^|\/)(package\.json|pyproject\.toml|setup\.cfg)$/.test(path) || isBuildFile(path);
    if (!isSetUp && !isTest && !isShared && !rewritten.includes(path)) continue;
    const { before, after } = await texts(change);

    if (isSetUp || (isTest && !isBuildFile(path))) {
      if (kind !== 'modified' && kind !== 'deleted') edits.undo[path] = null;
      if (change.before) edits.undo[oldPath] = { blob: change.before };
      edits.files.push({ path, before: before ?? '', after: after ?? '', isSetUp });
      const onlyGrew =
        kind === 'modified' && before !== null && after !== null && (await syntax.onlyAddsTests(path, before, after));
      if (kind === 'added' ? isSetUp : !onlyGrew) edits.altered.push(oldPath);
    } else if (path.endsWith('.rs')) {
      const [, oldTests] = splitRust(before ?? '');
      const [code, newTests] = splitRust(after ?? '');
      if (oldTests === newTests) continue;
      edits.undo[path] = kind === 'deleted' && change.before ? { blob: change.before } : { text: code + oldTests };
      edits.files.push({ path, before: oldTests, after: newTests, isSetUp: false });
      if (oldTests !== '' && !(await syntax.onlyAddsTests(path, oldTests, newTests))) edits.altered.push(path);
    } else if (before && after) {
      const text = withOldSetUp(path, before, after, rewritten.includes(path));
      if (text === null) continue;
      edits.undo[path] = { text };
      edits.altered.push(path);
    }
  }
  return edits;
}

const isBuildFile = (path: string): boolean => BUILD_FILE.test(posix.basename(path));

function splitRust(text: string): [code: string, tests: string] {
  const start = text.search(RUST_TESTS);
  if (start === -1) return [text, ''];
  const length = text.slice(start).search(/^\}/m);
  const end = length === -1 ? text.length : start + length + 1;
  return [text.slice(0, start) + text.slice(end), text.slice(start, end)];
}

/** A manifest as it is now, but with the test set-up that it had before. Null if that set-up did not change. */
function withOldSetUp(path: string, before: string, after: string, scriptChanged: boolean): string | null {
  if (path.endsWith('package.json')) {
    try {
      const [old, now] = [JSON.parse(before), JSON.parse(after)];
      const { jest, mocha, scripts } = old;
      if (!scriptChanged && isDeepStrictEqual([jest, mocha], [now.jest, now.mocha])) return null;
      return JSON.stringify({ ...now, jest, mocha, scripts: { ...now.scripts, ...scripts } });
    } catch {
      return null;
    }
  }
  if (scriptChanged) return before;
  if (isBuildFile(path)) return isDeepStrictEqual(before.match(SILENCING), after.match(SILENCING)) ? null : before;
  const section = (text: string): string => (text.match(PYTEST_SECTION) ?? []).join('\n').trim();
  return section(before) === section(after) ? null : `${after.replace(PYTEST_SECTION, '')}\n${section(before)}\n`;
}
