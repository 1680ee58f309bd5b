import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checklistFile } from '../../src/adapters/store/checklist-file.ts';
import { temporaryFolder, writeFiles } from '../rig/files.ts';

test('a write replaces the file whole, through a symlink, and keeps its mode', () => {
  const folder = writeFiles(temporaryFolder(), { 'real.md': 'old' });
  const real = join(folder, 'real.md');
  const link = join(folder, 'tasks.md');
  chmodSync(real, 0o640);
  symlinkSync('real.md', link);
  const { ino } = statSync(real);
  checklistFile(link, { stateFolder: folder, runFolder: temporaryFolder() }).write('new');
  expect(readFileSync(real, 'utf8')).toBe('new');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
  expect(statSync(real).ino, 'a new file was renamed into place').not.toBe(ino);
  expect(readdirSync(folder).sort()).toEqual(['real.md', 'tasks.md']);
});

test('a design beside the checklist is its companion', () => {
  const folder = writeFiles(temporaryFolder(), { 'tasks.md': '', 'design.md': '', 'other.md': '' });
  expect(checklistFile(join(folder, 'tasks.md')).companions()).toEqual([join(folder, 'design.md')]);
});
