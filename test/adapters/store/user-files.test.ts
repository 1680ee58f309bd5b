import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { decodeName, encodeName } from '../../../src/adapters/store/file-names.ts';
import { savedFolders, UserFiles } from '../../../src/adapters/store/user-files.ts';

function folderWith(files) {
  const home = mkdtempSync(join(tmpdir(), 'user-files-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const at = (name) => join(home, 'project', name);
  for (const [name, text] of Object.entries({ ...files, '../new': 'new' })) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text, { mode: 0o640 });
  }
  const state = join(home, 'state');
  const userFiles = new UserFiles(state, at('.'), 'rollback');
  const saved = (name) => readFileSync(join(userFiles.savedAt, name), 'utf8');
  return { at, state, userFiles, saved, source: at('../new'), read: (name) => readFileSync(at(name), 'utf8') };
}

test('what is overwritten or deleted is saved first, with its mode', () => {
  const { at, state, userFiles, saved, source, read } = folderWith({ a: 'old a', 'deep/b': 'old b' });
  userFiles.replace([
    { path: 'a', source },
    { path: 'deep/b', source: null },
  ]);
  expect(read('a')).toBe('new');
  expect(existsSync(at('deep'))).toBe(false);
  expect(saved('a')).toBe('old a');
  expect(saved('deep/b')).toBe('old b');
  expect(statSync(join(userFiles.savedAt, 'a')).mode & 0o777).toBe(0o640);
  expect(savedFolders(state).map(({ path }) => path)).toEqual([userFiles.savedAt]);
});

test('a new file needs no copy, and leaves no folder for one', () => {
  const { state, userFiles, source } = folderWith({ a: 'a' });
  userFiles.replace([{ path: 'b', source }]);
  expect(userFiles.savedAt).toBeNull();
  expect(savedFolders(state)).toEqual([]);
});

test('a folder in the way of a file is saved whole', () => {
  const { userFiles, saved, source, read } = folderWith({ 'tool/x.log': 'log' });
  userFiles.replace([{ path: 'tool', source }]);
  expect(read('tool')).toBe('new');
  expect(saved('tool/x.log')).toBe('log');
});

test('nothing is written or deleted through a link to a folder', () => {
  const { at, userFiles, source, read } = folderWith({ 'assets/a': 'kept a', 'assets/b': 'kept b' });
  symlinkSync('assets', at('public'));
  userFiles.replace([
    { path: 'public/a', source: null },
    { path: 'public/b', source },
  ]);
  expect(read('assets/a')).toBe('kept a');
  expect(read('assets/b')).toBe('kept b');
  expect(read('public/b')).toBe('new');
});

test('when one replacement fails, the earlier ones are taken back', () => {
  const { at, userFiles, source, read } = folderWith({ a: 'old a', b: 'old b' });
  const replacements = [
    { path: 'a', source },
    { path: 'b', source: null },
    { path: 'fresh/c', source },
    { path: 'd', source: at('missing') },
  ];
  expect(() => userFiles.replace(replacements)).toThrow(/d cannot be changed/);
  expect(read('a')).toBe('old a');
  expect(read('b')).toBe('old b');
  expect(existsSync(at('fresh'))).toBe(false);
});

test('a name that is not UTF-8 survives as a string', () => {
  const bytes = Buffer.concat([Buffer.from('prøject 🙂/caf'), Buffer.of(0xe9)]);
  const name = JSON.parse(JSON.stringify(decodeName(bytes)));
  expect(name).toMatch(/^prøject 🙂\/caf/);
  expect(encodeName(name)).toEqual(bytes);
});
