import type { Change, Overrides, Texts } from './changes.ts';
import { filesOfChangedScripts } from './check-scripts.ts';
import type { Check } from './checks.ts';
import { looksLikeProduct, pathsRunBy, scriptsAmong } from './command-files.ts';
import { BUILD_FILE, MANIFEST_WITH_TEST_SET_UP, splitRust, withOldSetUp } from './embedded-tests.ts';
import { isSourceFile, isTestFile, isTestSetUp } from './file-kinds.ts';
import { isolatesTestFiles, maySwayOldTests } from './new-test-files.ts';
import type { Readers } from './ports.ts';
import { findTestData } from './test-data.ts';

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
  checks: { before: Check[]; after: Check[] },
  knownSuites: ReadonlySet<string>,
): Promise<TestEdits> {
  const edits: TestEdits = { undo: {}, altered: [], files: [], renamed: new Map(), buildScripts: [] };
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

  for (const change of changes) {
    const { path } = change;
    const oldPath = change.from ?? path;
    const isTest =
      isTestFile(oldPath) || isTestFile(path) || [knownSuites, runByTests, testData].some((set) => set.has(oldPath));
    const isBuildFile = BUILD_FILE.test(path);
    const scriptChanged = scriptFiles.includes(path);
    if (isTestSetUp(oldPath) || (isTest && !isBuildFile && !scriptChanged)) {
      addTestFile(edits, change, readers.texts);
      if (await swaysOldTests(change)) edits.altered.push(oldPath);
    } else if (runByAny.has(oldPath)) await addBuildScript(edits, change, readers);
    else if (path.endsWith('.rs')) await addRustFile(edits, change, readers);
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

async function addRustFile(edits: TestEdits, change: Change, { texts, syntax }: Readers): Promise<void> {
  const { path } = change;
  const read = async (): Promise<{ before: string; after: string; newCode: string }> => {
    const whole = await readOrEmpty(change, texts);
    const now = splitRust(whole.after);
    return { before: splitRust(whole.before).tests, after: now.tests, newCode: now.code };
  };
  const { before, after, newCode } = await read();
  if (before === after) return;
  edits.undo[path] = change.kind === 'deleted' && change.before ? { blob: change.before } : { text: newCode + before };
  edits.files.push({ path, oldPath: path, read });
  if (before !== '' && !(await syntax.onlyAddsTests(path, before, after))) edits.altered.push(path);
}

async function addManifest(edits: TestEdits, change: Change, texts: Texts, scriptChanged: boolean): Promise<void> {
  const { before, after } = await texts(change);
  const text = before && after ? withOldSetUp(change.path, before, after, scriptChanged) : null;
  if (text === null) return;
  edits.undo[change.path] = { text };
  edits.altered.push(change.path);
}

async function readOrEmpty(change: Change, texts: Texts): Promise<{ before: string; after: string }> {
  const { before, after } = await texts(change);
  return { before: before ?? '', after: after ?? '' };
}
