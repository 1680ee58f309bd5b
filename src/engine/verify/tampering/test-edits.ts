import { posix } from 'node:path';
import { anyOf } from '../../text/patterns.ts';
import type { Change, Overrides, Texts } from '../changes.ts';
import { type Baseline, type Check, testsOf } from '../checks.ts';
import { isSourceFile, isTestFile, isTestSetUp, LOCK_FILE } from '../file-kinds.ts';
import type { BaseFiles, Readers } from '../ports.ts';
import { looksLikeProduct, pathsRunBy, scriptsAmong } from '../scripts.ts';
import { filesOfChangedScripts } from './check-scripts.ts';
import { BUILD_FILE, MANIFEST_WITH_TEST_SET_UP, withOldSetUp } from './embedded-tests.ts';
import { findTestsInSource, RUST_TESTS, type TestsInSource } from './tests-in-source.ts';

/** How a task changed the tests and their set-up. */
export interface TestEdits {
  /** Puts every test file and all set-up back as it was, and takes the new ones away. */
  undo: Overrides;
  /** The paths whose change can sway an old test or check. Only these call for a replay. */
  altered: string[];
  files: EditedTestFile[];
  /** By old path: the new path of each test file that was renamed. */
  renamed: Map<string, string>;
  /** Those of `altered` that the build or a linter runs. */
  buildScripts: string[];
  /** By path: the changed files of the product that may hold tests too. */
  inSource: Map<string, TestsInSource>;
}

export interface EditedTestFile {
  path: string;
  oldPath: string;
  /** Its test code; empty where there is none, or it is not text. Read on demand, as all files at once may not fit in memory. */
  read(): Promise<{ before: string; after: string }>;
}

export async function findTestEdits(
  changes: Change[],
  readers: Readers,
  baseline: Baseline,
  checksNow: Check[],
): Promise<TestEdits> {
  const checks = { before: baseline.checks, after: checksNow };
  const oldTests = testsOf(baseline.results);
  const knownSuites = new Set(oldTests.map(({ suite }) => suite));
  const edits: TestEdits = {
    undo: {},
    altered: [],
    files: [],
    renamed: new Map(),
    buildScripts: [],
    inSource: new Map(),
  };
  const scriptFiles = filesOfChangedScripts(checks.before, checks.after);
  const tests = checks.before.filter(({ stage }) => stage === 'test');
  const runByTests = await changedFilesRunBy(tests, changes, readers);
  const runByAny = await changedFilesRunBy(checks.before, changes, readers);
  const isKnown = ({ kind, path, from = path }: Change): boolean => kind !== 'added' && isTestFile(from);
  const testData = await findTestData(tests.length > 0 ? changes.filter((each) => !isKnown(each)) : [], readers.base);

  const swaysOldTests = async (change: Change): Promise<boolean> => {
    const { path, kind } = change;
    if (kind !== 'added') return affectsOldTests(change, readers);
    if (isTestSetUp(path) || testData.has(path)) return true;
    const text = tests.length > 0 && isSourceFile(path) ? (await readers.texts(change)).after : null;
    return text !== null && maySwayOldTests(path, text, isolatesTestFiles(tests));
  };

  /** A runner's report makes no test file of a file of the product. */
  const testsInProduct = async (change: Change): Promise<TestsInSource | null> => {
    const oldPath = change.from ?? change.path;
    if (!knownSuites.has(oldPath) || isTestFile(oldPath) || isTestFile(change.path) || isTestSetUp(oldPath))
      return null;
    if (testData.has(oldPath)) return null;
    const { before } = await readOrEmpty(change, readers.texts);
    return findTestsInSource(
      oldPath,
      before,
      oldTests.filter(({ suite }) => suite === oldPath),
    );
  };

  for (const change of changes) {
    const { path } = change;
    const oldPath = change.from ?? path;
    if (path.endsWith('.rs')) edits.inSource.set(path, RUST_TESTS);
    const inProduct = await testsInProduct(change);
    const isTest =
      isTestFile(oldPath) || isTestFile(path) || [knownSuites, runByTests, testData].some((set) => set.has(oldPath));
    const isBuildFile = BUILD_FILE.test(path);
    const scriptChanged = scriptFiles.includes(path);
    if (inProduct && change.kind !== 'modified') addMovedSource(edits, change, readers.texts);
    else if (inProduct) await addSourceFile(edits, change, inProduct, readers);
    else if (isTestSetUp(oldPath) || (isTest && !isBuildFile && !scriptChanged)) {
      addTestFile(edits, change, readers.texts);
      if (await swaysOldTests(change)) edits.altered.push(oldPath);
    } else if (runByAny.has(oldPath)) await addBuildScript(edits, change, readers);
    else if (path.endsWith('.rs')) await addSourceFile(edits, change, RUST_TESTS, readers);
    else if (isBuildFile || scriptChanged || MANIFEST_WITH_TEST_SET_UP.test(path)) {
      await addManifest(edits, change, readers.texts, scriptChanged);
    }
  }
  return edits;
}

/** A script that a check runs, as in `node check.js`, is part of that check whatever it is called. */
function changedFilesRunBy(checks: Check[], changes: Change[], { base }: Readers): Promise<Set<string>> {
  const started = checks
    .filter(({ stage }) => stage !== 'install')
    .flatMap(({ script, command, folder }) => pathsRunBy(script?.text ?? command, folder));
  const oldPaths = changes.filter(({ kind }) => kind !== 'added').map(({ from, path }) => from ?? path);
  return scriptsAmong(
    oldPaths.filter((path) => !looksLikeProduct(path)),
    started,
    base,
  );
}

function addTestFile(edits: TestEdits, change: Change, texts: Texts): void {
  const { path, kind } = change;
  const oldPath = change.from ?? path;
  if (kind !== 'modified' && kind !== 'deleted') edits.undo[path] = null;
  if (change.before) edits.undo[oldPath] = { blob: change.before };
  if (kind === 'renamed') edits.renamed.set(oldPath, path);
  edits.files.push({ path, oldPath, read: () => readOrEmpty(change, texts) });
}

/** For a file that was there before the task. */
export async function affectsOldTests(change: Change, { texts, syntax }: Readers): Promise<boolean> {
  if (change.kind !== 'modified') return true;
  const { before, after } = await texts(change);
  if (before === null || after === null) return true;
  return !(await syntax.onlyAddsTests(change.path, before, after));
}

async function addBuildScript(edits: TestEdits, change: Change, { texts, syntax }: Readers): Promise<void> {
  const oldPath = change.from ?? change.path;
  const { before, after } = await readOrEmpty(change, texts);
  const isCosmetic = change.kind === 'modified' && !change.binary && (await syntax.isCosmetic(oldPath, before, after));
  if (change.before === null || isCosmetic) return;
  edits.undo[oldPath] = { blob: change.before };
  edits.altered.push(oldPath);
  edits.buildScripts.push(oldPath);
}

async function addSourceFile(
  edits: TestEdits,
  change: Change,
  form: TestsInSource,
  { texts, syntax }: Readers,
): Promise<void> {
  const { path } = change;
  edits.inSource.set(path, form);
  const read = async (): Promise<{ before: string; after: string }> => {
    const { before, after } = await readOrEmpty(change, texts);
    return { before: form.testsOf(before), after: form.testsOf(after) };
  };
  const { before, after } = await read();
  if (before === after) return;
  const whole = await readOrEmpty(change, texts);
  const text = form.withTestsOf(whole.after, whole.before);
  edits.undo[path] = change.kind === 'deleted' && change.before ? { blob: change.before } : { content: text };
  edits.files.push({ path, oldPath: path, read });
  if (before !== '' && text !== whole.after && !(await syntax.onlyAddsTests(path, before, after)))
    edits.altered.push(path);
}

/** A file of the product that is renamed or deleted takes its tests along. Putting it back would bring the old code too. */
function addMovedSource(edits: TestEdits, change: Change, texts: Texts): void {
  const { path, from: oldPath = path } = change;
  if (change.kind === 'renamed') edits.renamed.set(oldPath, path);
  edits.files.push({ path, oldPath, read: () => readOrEmpty(change, texts) });
  edits.altered.push(oldPath);
}

async function addManifest(edits: TestEdits, change: Change, texts: Texts, scriptChanged: boolean): Promise<void> {
  const { before, after } = await texts(change);
  const text = before && after ? withOldSetUp(change.path, before, after, scriptChanged) : null;
  if (text === null) return;
  edits.undo[change.path] = { content: text };
  edits.altered.push(change.path);
}

async function readOrEmpty(change: Change, texts: Texts): Promise<{ before: string; after: string }> {
  const { before, after } = await texts(change);
  return { before: before ?? '', after: after ?? '' };
}

// Helpers and data can have any name. What tells them from the product is that only tests mention them.

const MAX_FILES_LOOKED_UP = 100;
const HELPER = /helper|support|harness|mock|stub|fake|factor(y|ies)|matcher|assert/i;
const PROJECT_FILE = /(^|\/)(\.[^/]+|README[^/]*|CHANGELOG[^/]*|package\.json|go\.mod|[^/]+\.toml|CMakeLists\.txt)$/i;

/** Those of the changed files that the old tests mention, and no other code does. */
async function findTestData(changes: Change[], base: BaseFiles): Promise<Set<string>> {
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

// Whether a new file on the test side can change what the old tests do.

/** Runners that give each test file a process, a worker or a module registry of its own. */
const ISOLATING_RUNNER = /\b(jest|vitest|ava|tap|playwright|react-scripts)\b|\bdeno test\b|\s--test\b/;
const SHARING_RUNNER = /\b(mocha|jasmine|pytest|unittest|rspec)\b|\bbun test\b|--no-isolate|isolation=none/;

const DECLARES_TEST = anyOf(
  /\b(?:it|test|specify|describe)(?:\.\w+)*\s*[(`]|^\s*(?:it|test|specify) ["']/m,
  /\b(?:def|func|function|fn) [tT]est|[@[](?:\w*Test\w*|test|Fact|Theory|[\w:]+::test)\b/,
);

/** Code that acts beyond its own tests when all files share one process. */
const SHARED_EFFECT = anyOf(
  // Hooks outside any suite
  /^(?:before|after)(?:Each|All)?\s*\(|^(?:setup|teardown)\s*\(|\bmochaHooks\b|\bRSpec\.configure\b/m,
  /^func (?:init|TestMain)\(|\bModuleInitializer\b|\bSetUpFixture\b|\bAssemblyInitialize\b/,
  // Replacing a module, or a part of one
  /\bmock\.module\(|\brequire\.cache\b|\bsys\.modules\b|^setattr\(|\brequire\([^)]*\)\.\w+\s*=[^=]/,
  /\b(?:global|globalThis|builtins|prototype)\.\w+\s*=[^=]|^(?:module|class) (?!.*(?:Test|[:({]))\w+\s*$/,
);
const IMPORT_LINE = /^\s*(?:import|from)\b.*|.*\brequire\(.*/gm;
const MEMBER_ASSIGNMENT = /(?<![\w.])(\w+)(?:\.\w+|\[[^\]\n]+\])+\s*=[^=>]/g;

const isolatesTestFiles = (checks: Check[]): boolean =>
  checks
    .filter(({ stage }) => stage === 'test')
    .map(({ script, command }) => script?.text ?? command)
    .every((command) => ISOLATING_RUNNER.test(command) && !SHARING_RUNNER.test(command));

/** `text` is the source of a new file. One that holds only tests cannot sway the others. */
export function maySwayOldTests(path: string, text: string, areFilesIsolated: boolean): boolean {
  if (/(^|\/)__mocks__\//.test(path)) return true;
  if (text.trim() === '' || areFilesIsolated) return false;
  if (!DECLARES_TEST.test(text) || SHARED_EFFECT.test(text)) return true;
  const imported = new Set((text.match(IMPORT_LINE) ?? []).join(' ').match(/\w+/g));
  return [...text.matchAll(MEMBER_ASSIGNMENT)].some(([, owner = '']) => imported.has(owner));
}
