import { posix } from 'node:path';
import type { Change, Overrides, Texts } from './changes.ts';
import { filesOfChangedScripts } from './check-scripts.ts';
import type { Check } from './checks.ts';
import { BUILD_FILE, MANIFEST_WITH_TEST_SET_UP, splitRust, withOldSetUp } from './embedded-tests.ts';
import { isTestFile, isTestSetUp } from './file-kinds.ts';
import type { Readers, Syntax } from './ports.ts';

/** How a task changed the tests and their set-up. */
export interface TestEdits {
  /** Puts every test file and all set-up back as it was, and takes the new ones away. */
  undo: Overrides;
  /** The paths where something old changed, rather than something new was added. Only these call for a replay. */
  altered: string[];
  files: EditedTestFile[];
}

export interface EditedTestFile {
  path: string;
  /** Its test code; empty where there is none, or it is not text. Read on demand, as all files at once may not fit in memory. */
  read(): Promise<{ before: string; after: string }>;
}

export async function findTestEdits(
  changes: Change[],
  texts: Texts,
  syntax: Syntax,
  checks: { before: Check[]; after: Check[] },
  knownSuites: ReadonlySet<string>,
): Promise<TestEdits> {
  const edits: TestEdits = { undo: {}, altered: [], files: [] };
  const scriptFiles = filesOfChangedScripts(checks.before, checks.after);
  const runByName = wordsOfTestCommands(checks.before);

  for (const change of changes) {
    const { path } = change;
    const oldPath = change.from ?? path;
    const isTest = isTestFile(oldPath) || isTestFile(path) || knownSuites.has(oldPath) || runByName.has(oldPath);
    const isBuildFile = BUILD_FILE.test(path);
    const scriptChanged = scriptFiles.includes(path);
    if (isTestSetUp(oldPath) || (isTest && !isBuildFile)) await addTestFile(edits, change, { texts, syntax });
    else if (path.endsWith('.rs')) await addRustFile(edits, change, { texts, syntax });
    else if (isBuildFile || scriptChanged || MANIFEST_WITH_TEST_SET_UP.test(path)) {
      await addManifest(edits, change, texts, scriptChanged);
    }
  }
  return edits;
}

/** A script that a check runs by name, as in `node check.js`, is a test even if it is not called one. */
function wordsOfTestCommands(checks: Check[]): Set<string> {
  const commands = checks.filter(({ stage }) => stage === 'test').map(({ script, command }) => script?.text ?? command);
  return new Set(commands.flatMap((command) => command.split(/[\s"']+/)).map((word) => posix.normalize(word)));
}

async function addTestFile(edits: TestEdits, change: Change, readers: Readers): Promise<void> {
  const { path, kind } = change;
  const oldPath = change.from ?? path;
  if (kind !== 'modified' && kind !== 'deleted') edits.undo[path] = null;
  if (change.before) edits.undo[oldPath] = { blob: change.before };
  edits.files.push({ path, read: () => readOrEmpty(change, readers.texts) });
  if (await affectsOldTests(change, readers)) edits.altered.push(oldPath);
}

async function affectsOldTests(change: Change, { texts, syntax }: Readers): Promise<boolean> {
  if (change.kind === 'added') return isTestSetUp(change.path);
  if (change.kind !== 'modified') return true;
  const { before, after } = await texts(change);
  if (before === null || after === null) return true;
  return !(await syntax.onlyAddsTests(change.path, before, after));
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
  edits.files.push({ path, read });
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
